//! Who wrote a field, by the records that kubectl and the API server keep on an object.

use crate::document::{Document, Field};

pub struct Authorship {
    last_applied: Document<'static>,
    managers: Document<'static>,
}

impl Authorship {
    /// Of an object that was decoded as a review's. Any other has no records.
    pub fn of(object: Field) -> Self {
        let records = object.set_aside();
        let last_applied: String = serde_json::from_str(records.last_applied).unwrap_or_default();
        Self { last_applied: owned(&last_applied), managers: owned(records.managed_fields) }
    }

    /// The manifest of the last `kubectl apply`.
    pub fn last_applied(&self) -> Field<'_> {
        self.last_applied.root()
    }

    /// Whether a manifest that was applied, client-side or server-side, has the field.
    pub fn is_applied(&self, path: &[String]) -> bool {
        let applies = |manager: &Field| manager.get("operation").text() == "Apply";
        path.iter().try_fold(self.last_applied.root(), |field, key| field.find(key)).is_some()
            || self.managers.root().items().filter(applies).any(|manager| manages(manager, path))
    }

    /// Whether a mutating webhook wrote the field. The API server gives every other field a manager.
    pub fn is_from_a_webhook(&self, path: &[String]) -> bool {
        let mut managers = self.managers.root().items();
        managers.clone().next().is_some() && !managers.any(|manager| manages(manager, path))
    }

    /// Whether its manifests are merged into it, so that a field which they never had stays.
    pub fn is_merged_into(&self) -> bool {
        let merges = |it: Field| it.get("operation").text() == "Apply" || it.get("manager").text() == "helm";
        self.last_applied.root().exists() || self.managers.root().items().any(merges)
    }
}

fn manages(manager: Field, path: &[String]) -> bool {
    path.iter().try_fold(manager.get("fieldsV1"), |fields, key| fields.find(&format!("f:{key}"))).is_some()
}

fn owned(json: &str) -> Document<'static> {
    Document::parse(json).unwrap_or_default().into_owned()
}
