//! A cause, and the path that leads to it.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use crate::document::syntax::{Listed, OneLine, Quoted};
use crate::knative::Kind;
use crate::world::Meta;

/// Of a message from the cluster. A container's last words can be 80 lines of its log.
const MAX_CHARS: usize = 600;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Id {
    #[serde(serialize_with = "kind_name")]
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

fn kind_name<S: Serializer>(kind: &Kind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.name())
}

impl Id {
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    pub fn of(meta: &Meta) -> Self {
        Self::new(meta.kind, &meta.namespace, &meta.name)
    }
}

impl Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, OneLine(&self.namespace), OneLine(&self.name))
    }
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// The status is older than the spec, so any other cause may have been mended.
    Stale,
    Known,
    /// Only the deepest sign of trouble.
    Unknown,
    Starting,
}

#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    pub object: Id,
    pub reason: String,
    pub standing: Standing,
    /// Ends the sentence "It is not ready: ".
    pub message: String,
    pub fix: String,
    /// The cluster's own words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub evidence: String,
    /// The command that shows the log of the container at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logs: Option<String>,
    /// The Revision that it keeps from working.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Whether it lies in Knative or around it, and so is shared with other Services.
    pub platform: bool,
    /// Whether it may well end by itself.
    #[serde(skip)]
    pub is_passing: bool,
    /// Whether only a request from outside the cluster meets it.
    #[serde(skip)]
    pub is_outside: bool,
}

impl Cause {
    pub(super) fn new(standing: Standing, object: Id, reason: &str, message: impl Display, fix: impl Display) -> Self {
        let [reason, message, fix] =
            [reason.to_owned(), message.to_string(), fix.to_string()].map(|text| OneLine(&text).to_string());
        let (evidence, logs, revision, platform, is_passing, is_outside) = Default::default();
        Self { object, reason, standing, message, fix, evidence, logs, revision, platform, is_passing, is_outside }
    }

    /// For trouble of no kind that we know.
    pub(super) fn unknown(object: Id, reason: &str, text: &str) -> Self {
        let words = Vec::from_iter([reason, text].into_iter().filter(|part| !part.is_empty())).join(": ");
        let (kind, name) = (object.kind, Quoted(&object.name));
        let message = format!("the cause is not known, and the deepest sign is on the {kind} {name}: {}", gist(&words));
        let fix = format!(
            "That may be only an effect. See kubectl describe -n {} {}, and the log of its controller",
            object.namespace,
            [kind.plural(), ".", kind.group()].concat().trim_end_matches('.').to_owned() + "/" + &object.name,
        );
        Self::new(Standing::Unknown, object, reason, message, fix).citing(text)
    }

    /// Whether waiting longer would not help.
    pub fn is_certain(&self) -> bool {
        self.standing == Standing::Known && !self.is_passing
    }

    pub(super) fn citing(self, text: &str) -> Self {
        Self { evidence: gist(text), ..self }
    }

    /// Says which Revision has failed, where others serve in its place.
    pub(super) fn set_against(&mut self, serving: &[String]) {
        let Some(failed) = self.revision.as_ref() else { return };
        let others = Vec::from_iter(serving.iter().filter(|name| *name != failed).map(|name| Quoted(name)));
        if !others.is_empty() {
            let (verb, failed) = (if others.len() == 1 { "serves" } else { "serve" }, Quoted(failed));
            self.message = format!("{} still {verb}, but in the Revision {failed} {}", Listed(&others), self.message);
        }
    }
}

/// A message from the cluster, on one line and with no full stop. A long one loses its middle, as Go names the fault
/// before its stack trace, and Python after it.
pub(super) fn gist(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    let letters = Vec::from_iter(line.trim_end_matches(['.', ' ']).chars());
    let kept = match letters.len() {
        0..=MAX_CHARS => String::from_iter(letters),
        all => [&letters[..MAX_CHARS / 2], &letters[all - MAX_CHARS / 2..]].map(String::from_iter).join(" [...] "),
    };
    OneLine(&kept).to_string()
}

/// One object on the way down.
pub struct Step {
    pub object: Id,
    /// A word or two, such as the reason of its Ready condition.
    pub state: String,
    pub(super) causes: Vec<Cause>,
    pub below: Vec<Step>,
    /// What lies beyond it and could not be read, such as "its gateway".
    pub(super) unseen: Option<&'static str>,
}

impl Step {
    pub(super) fn new(object: Id, state: impl Display) -> Self {
        Self { object, state: state.to_string(), causes: Vec::new(), below: Vec::new(), unseen: None }
    }

    pub(super) fn above(self, below: impl IntoIterator<Item = Self>) -> Self {
        Self { below: below.into_iter().collect(), ..self }
    }

    /// With one cause, which is known and lies in the platform.
    pub(super) fn failing(object: Id, reason: &str, message: impl Display, fix: impl Display) -> Self {
        let cause = Cause { platform: true, ..Cause::new(Standing::Known, object.clone(), reason, message, fix) };
        Self { causes: vec![cause], ..Self::new(object, reason) }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_a_cause(|_| true)
    }

    pub(super) fn with_causes(mut self, change: impl Fn(&mut Cause)) -> Self {
        self.causes.iter_mut().for_each(change);
        self
    }

    /// Marks its causes as mere signs of trouble, unless they are proven.
    pub(super) fn known_if(self, is_proven: bool) -> Self {
        self.with_causes(|cause| cause.standing = if is_proven { Standing::Known } else { Standing::Unknown })
    }

    /// The gravest first.
    pub(super) fn all_causes(&self) -> Vec<Cause> {
        let mut causes = Vec::from_iter(self.all().into_iter().flat_map(|step| &step.causes).cloned());
        causes.sort_by_key(|cause| cause.standing);
        causes
    }

    /// This one and all below it, from top to bottom.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.below.iter().flat_map(Self::all)).collect()
    }

    pub(super) fn has_a_cause(&self, wanted: impl Fn(&Cause) -> bool) -> bool {
        self.all().into_iter().flat_map(|step| &step.causes).any(wanted)
    }

    /// A Route leads to the same Revisions as its Configuration.
    pub(super) fn drop_repeats(&mut self) {
        fn visit(step: &mut Step, seen: &mut BTreeSet<Id>) {
            step.below.retain_mut(|next| {
                let is_new = seen.insert(next.object.clone());
                if is_new {
                    visit(next, seen);
                }
                is_new
            });
        }
        visit(self, &mut BTreeSet::new());
    }
}
