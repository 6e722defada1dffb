//! The name on a finding, and the levels at which a guard can run.

use std::fmt;
use std::str::FromStr;

use crate::document::syntax::Quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Rule {
    /// Promised to users: never renamed, never reused.
    pub id: &'static str,
    pub summary: &'static str,
}

impl Rule {
    pub const YAML: Self = Self { id: "yaml", summary: "kubectl cannot read the document" };
    pub const API_VERSION: Self = Self { id: "api-version", summary: "Knative does not serve this version or kind" };
    pub const SCHEMA: Self = Self { id: "schema", summary: "The API server refuses a field" };
    pub const KNATIVE: Self = Self { id: "knative", summary: "Knative's own validation objects" };
    pub const POD: Self = Self { id: "pod", summary: "Kubernetes refuses the Pod that Knative would make" };
    pub const MIGRATION: Self =
        Self { id: "migration", summary: "The object needs a person's attention to reach the current version" };

    pub fn is_a_guards(self) -> bool {
        ![Self::KNATIVE, Self::SCHEMA, Self::POD, Self::YAML, Self::API_VERSION, Self::MIGRATION].contains(&self)
    }

    /// The reason of a condition or an Event: the id in CamelCase, and so promised with it.
    pub fn reason(self) -> String {
        self.id.split('-').flat_map(|word| [word[..1].to_ascii_uppercase(), word[1..].to_owned()]).collect()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Off,
    Warn,
    Deny,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Off => "off",
            Self::Warn => "warn",
            Self::Deny => "deny",
        })
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "off" => Ok(Self::Off),
            "warn" => Ok(Self::Warn),
            "deny" => Ok(Self::Deny),
            _ => Err(format!("{} is not a level. Use off, warn or deny", Quoted(text))),
        }
    }
}
