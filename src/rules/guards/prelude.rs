//! What nearly every guard names.

pub use super::Subject;
pub use super::key_walk::State;
pub use crate::document::Field;
pub use crate::document::syntax::{Listed, Quoted};
pub use crate::finding::Certainty::{self, *};
pub use crate::finding::{Message, Report};
pub use crate::knative::config::annotation::{Place, Reader};
use crate::knative::config::network::HttpProtocol;
pub use crate::knative::config::{Annotation, ConfigMap, Key, Settings};
pub use crate::knative::ingress_class::Plugin;
pub use crate::knative::release::Release;
pub use crate::knative::{Kind, Object, keys};
pub use crate::rules::{Operation, Origin};
pub use crate::world::model::*;
pub use crate::world::{Coverage, Entry};

/// The advice on a name that matches nothing.
pub fn or_did_you_mean(nearest: Option<impl std::fmt::Display>, otherwise: impl std::fmt::Display) -> String {
    nearest.map_or_else(|| otherwise.to_string(), |meant| format!("Did you mean {meant}?"))
}

/// The items of a list that most objects lack.
pub fn items<'a>(parent: Field<'a>, list: &str) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
    parent.find(list).into_iter().flat_map(Field::items)
}

/// For `http-protocol`, as a key or as an annotation.
pub fn is_redirect(field: &Field) -> bool {
    HttpProtocol::parse(field.text().trim()) == Some(HttpProtocol::Redirected)
}
