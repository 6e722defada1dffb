//! What a change does: the model before it and after it, compared. `plan` and the guards on updates share this.
//!
//! ```text
//! an object and the settings, before and after ──▶ hosts, traffic, revisions ──┐
//! the settings, before and after ────────────────▶ settings ───────────────────┴─▶ effects, each with its edit
//! ```

mod edit;
mod hosts;
mod revisions;
mod settings;
mod traffic;

use serde::Serialize;
use serde_json::Value;

pub use self::edit::{Edit, Site};
pub use self::settings::{of_settings, reach_objects};
pub use self::traffic::targets_of;
use crate::document::Field;
use crate::finding::Related;
use crate::knative::config::Settings;
use crate::knative::{Kind, Object};
use crate::world::Lister;

/// The kinds that a change has effects on.
pub const KINDS: [Kind; 4] = [Kind::Service, Kind::Route, Kind::Configuration, Kind::DomainMapping];

/// The risky ones first. Their names in JSON are promised to users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum What {
    BecomesPublic,
    HostLost,
    HostChangesHands,
    TlsLost,
    RedirectLost,
    ClassChanges,
    TargetLost,
    RevisionFailed,
    RevisionAbsent,
    UpdateRefused,
    PodsRestart,
    RevisionsCollected,
    Created,
    HostAdded,
    BecomesPrivate,
    NewRevision,
    TrafficMoves,
    SettingChanges,
}

impl What {
    pub fn is_risky(self) -> bool {
        self < Self::Created
    }

    /// What follows "3 Services", or "1 Service would".
    pub fn in_short(self) -> &'static str {
        match self {
            Self::BecomesPublic => "become public",
            Self::HostLost => "lose a host",
            Self::HostChangesHands => "hand a host over",
            Self::TlsLost => "lose TLS",
            Self::RedirectLost => "stop redirecting to HTTPS",
            Self::ClassChanges => "get another ingress class",
            Self::TargetLost => "lose a target",
            Self::RevisionFailed => "send traffic to a Revision that has failed",
            Self::RevisionAbsent => "send traffic to a Revision that does not exist",
            Self::UpdateRefused => "get refused on the next update",
            Self::PodsRestart => "restart Pods",
            Self::RevisionsCollected => "have Revisions collected",
            Self::Created => "get created",
            Self::HostAdded => "get a new host",
            Self::BecomesPrivate => "become private",
            Self::NewRevision => "get a new Revision",
            Self::TrafficMoves => "move traffic",
            Self::SettingChanges => "change a setting",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub what: What,
    pub object: Related,
    pub before: Value,
    pub after: Value,
    /// What follows the object's name in a sentence.
    pub consequence: String,
    /// For a setting, how many Services it reaches.
    pub reach: Option<usize>,
    pub edit: Edit,
}

/// One object, before or after a change.
#[derive(Clone, Copy)]
pub struct State<'a> {
    /// Absent if it does not exist then.
    pub object: Field<'a>,
    pub settings: &'a Settings,
    pub world: Lister<'a>,
}

#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub kind: Kind,
    pub namespace: &'a str,
    pub old: State<'a>,
    pub new: State<'a>,
}

impl Change<'_> {
    pub fn effects(self) -> Vec<Effect> {
        let mut effects = self.of_routing();
        if self.is_update() {
            effects.extend(self.of_template());
            effects.extend(self.refusal());
        }
        effects
    }

    /// The part that needs none of Knative's defaulting or validation, and so is cheap enough for every update.
    pub fn of_routing(self) -> Vec<Effect> {
        let mut effects = Vec::new();
        if self.kind != Kind::Configuration {
            self.of_hosts(&mut effects);
            self.of_traffic(&mut effects);
        }
        effects
    }

    fn is_update(self) -> bool {
        self.old.object.exists() && self.new.object.exists()
    }

    fn id(self) -> Related {
        let name = self.new.object.present().unwrap_or(self.old.object).name();
        Related { kind: self.kind.name(), namespace: self.namespace.into(), name: name.into() }
    }

    fn effect(self, what: What, [before, after]: [impl Into<Value>; 2], consequence: String, edit: Edit) -> Effect {
        Effect { what, object: self.id(), before: before.into(), after: after.into(), consequence, reach: None, edit }
    }
}
