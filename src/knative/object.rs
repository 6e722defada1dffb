//! The parts that every Kubernetes object has.

use super::Kind;
use crate::document::Field;

/// Read from an object, or from a template, which has the same shape.
pub trait Object<'a>: Copy {
    fn metadata(self) -> Field<'a>;
    fn spec(self) -> Field<'a>;
    fn status(self) -> Field<'a>;
    fn kind(self) -> Option<Kind>;

    fn name(self) -> &'a str {
        self.metadata().get("name").text()
    }

    fn namespace(self) -> &'a str {
        self.metadata().get("namespace").text()
    }

    fn labels(self) -> Field<'a> {
        self.metadata().get("labels")
    }

    fn annotations(self) -> Field<'a> {
        self.metadata().get("annotations")
    }

    fn is_terminating(self) -> bool {
        self.metadata().get("deletionTimestamp").exists()
    }

    /// The owner reference that is marked as the controller.
    fn controller(self) -> Option<Field<'a>> {
        self.metadata().get("ownerReferences").items().find(|owner| owner.get("controller").is_true())
    }

    /// The controller's name, if it is of that kind.
    fn controlled_by(self, kind: Kind) -> Option<&'a str> {
        self.controller().filter(|owner| owner.kind() == Some(kind)).map(|owner| owner.get("name").text())
    }
}

impl<'a> Object<'a> for Field<'a> {
    fn metadata(self) -> Field<'a> {
        self.get("metadata")
    }

    fn spec(self) -> Field<'a> {
        self.get("spec")
    }

    fn status(self) -> Field<'a> {
        self.get("status")
    }

    fn kind(self) -> Option<Kind> {
        Kind::named(self.get("apiVersion").text(), self.get("kind").text())
    }
}
