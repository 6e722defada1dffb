//! What a row of the table of keys can say of a label or an annotation.

use std::ops::Deref;

use super::network::HttpProtocol;
use super::{Key, table};
use crate::document::syntax::boolean;
use crate::knative::ingress_class::Plugin;
use crate::knative::keys::Spellings;

pub struct Annotation {
    /// The winner first.
    pub spellings: Spellings,
    pub reader: Reader,
    pub form: Form,
    /// What is in effect without it.
    pub setting: Option<&'static Key>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// What makes a Route's hosts. It reads a label.
    Visibility,
    /// The Route and DomainMapping controllers.
    Routing,
    Plugin(Plugin),
    /// The Revision controller.
    Revision,
    /// Both built-in autoscalers.
    Autoscaler,
    /// Knative's own autoscaler, and not the HPA.
    Kpa,
}

/// The four maps of a Service. Knative reads each key from one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Labels,
    Annotations,
    TemplateLabels,
    TemplateAnnotations,
}

#[derive(Clone, Copy)]
pub enum Form {
    /// Knative's webhook validates it, or it takes any text.
    Other,
    /// This word, in any letter case, means on. All else means off.
    Switch(&'static str),
    Bool,
    Protocol,
    /// Any other text is read as the first.
    Word(&'static [&'static str]),
}

impl Annotation {
    pub fn all() -> impl Iterator<Item = &'static Self> + Clone {
        table::annotations::TABLE.iter().copied()
    }

    pub fn spelt(key: &str) -> Option<&'static Self> {
        Self::all().find(|row| row.spellings.contains(&key))
    }

    /// The spelling to recommend.
    pub fn name(&self) -> &'static str {
        self.spellings.iter().rfind(|key| !key.contains(char::is_uppercase)).unwrap_or(&self.spellings[0])
    }

    pub fn place(&self) -> Place {
        match self.reader {
            Reader::Visibility => Place::Labels,
            Reader::Routing | Reader::Plugin(_) => Place::Annotations,
            Reader::Revision | Reader::Autoscaler | Reader::Kpa => Place::TemplateAnnotations,
        }
    }

    pub fn is_for_autoscaling(&self) -> bool {
        matches!(self.reader, Reader::Autoscaler | Reader::Kpa)
    }

    /// Whether Knative would take the text for something else than it says.
    pub fn misreads(&self, text: &str) -> bool {
        match self.form {
            Form::Other => false,
            Form::Switch(word) => boolean::as_meant(text) == Some(true) && !text.eq_ignore_ascii_case(word),
            // Knative takes an empty value as none.
            Form::Bool => !text.is_empty() && boolean::parse(text).is_none(),
            Form::Protocol => !text.is_empty() && HttpProtocol::of_annotation(text).is_none(),
            Form::Word(words) => !words.contains(&text),
        }
    }
}

impl Deref for Annotation {
    type Target = [&'static str];

    fn deref(&self) -> &Self::Target {
        self.spellings
    }
}

impl PartialEq for Annotation {
    fn eq(&self, other: &Self) -> bool {
        self.spellings[0] == other.spellings[0]
    }
}
