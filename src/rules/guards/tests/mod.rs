//! The guards, tested through the two functions that every caller uses.

mod defaults;
mod examples;
mod mistakes;
mod deployed;
mod world;
mod upgrade;
mod policy;
mod routing;
mod surroundings;
mod serving;

use serde_json::{Value, json};

use super::Policy;
use crate::document::Document;
use crate::finding::Report;
use crate::knative::config::Settings;
use crate::knative::{Kind, Object};
use crate::rules::{Endpoint, Operation, Origin, Request, Stage, Verdict, judge};
use crate::testing::object;
use crate::world::World;

const ISTIO: &str = "istio.ingress.networking.knative.dev";
const KOURIER: &str = "kourier.ingress.networking.knative.dev";
const CONTOUR: &str = "contour.ingress.networking.knative.dev";
const CLASS: &str = "networking.knative.dev/ingress-class";

/// A write and its surroundings. With `old` it is an update, and without `new` a delete.
#[derive(Clone)]
struct Case {
    new: Value,
    old: Value,
    origin: Option<Origin>,
    user: &'static str,
    subresource: &'static str,
    policy: Policy,
    settings: Settings,
    world: World,
}

impl Default for Case {
    fn default() -> Self {
        let ((new, old, origin, user, subresource, settings), world) = (Default::default(), World::new("shop", None));
        Self { new, old, origin, user, subresource, policy: with_levels(""), settings, world }
    }
}

fn among(objects: &[Value], case: Case) -> Case {
    Case { world: crate::testing::world(objects), ..case }
}

/// Knative is in `shop`, with everything else, which Kourier would not allow.
fn with_levels(levels: &str) -> Policy {
    let pairs = levels.split(',').chain(["ingress-namespace=off"]).filter_map(|pair| pair.split_once('='));
    Policy {
        levels: pairs.map(|(name, level)| (name.parse().unwrap(), level.parse().unwrap())).collect(),
        ..Policy::default()
    }
}

fn create(new: Value) -> Case {
    Case { new, ..Case::default() }
}

fn update(old: Value, new: Value) -> Case {
    Case { new, old, ..Case::default() }
}

fn serving(spec: Value) -> Value {
    object(Kind::KnativeServing, "main", json!({"spec": spec}))
}

fn on_openshift(serving: Value) -> Value {
    crate::testing::merged(serving, json!({"metadata": {"finalizers": ["knative-serving-openshift"]}}))
}

fn network(class: &str) -> Value {
    object(Kind::ConfigMap, "config-network", json!({"data": {"ingress-class": class}}))
}

fn annotated(kind: Kind, annotations: Value) -> Value {
    object(kind, "cart", json!({"metadata": {"annotations": annotations}}))
}

impl Case {
    fn checked(&self) -> Report {
        self.run(Endpoint::Validate).report
    }

    fn run(&self, endpoint: Endpoint) -> Verdict {
        let (new, old) = (Document::of(&self.new).unwrap(), Document::of(&self.old).unwrap());
        let (object, old) = (new.root(), old.root());
        let operation = match (object.exists(), old.exists()) {
            (true, false) => Operation::Create,
            (true, true) => Operation::Update,
            _ => Operation::Delete,
        };
        let kind = object.kind().or(old.kind()).unwrap();
        let namespace = [object.namespace(), old.namespace()].into_iter().find(|it| !it.is_empty());
        let request = Request {
            origin: self.origin.unwrap_or(Origin::Review),
            operation,
            old,
            user: self.user,
            subresource: self.subresource,
            ..Request::create(kind, namespace.unwrap_or("shop"), object)
        };
        let mut world = self.world.clone();
        world.settings = self.settings.clone().into();
        judge(world.lister(), &self.policy, &request, &[Stage::Webhook(endpoint)])
    }

    /// The object after `/mutate`, and whether that said anything.
    fn defaulted(&self) -> (Value, bool) {
        let (Verdict { report, edits }, mut object) = (self.run(Endpoint::Mutate), self.new.clone());
        assert!(!report.has_errors());
        json_patch::patch(&mut object, &edits.to_patch()).unwrap();
        (object, !report.findings.is_empty())
    }

    #[track_caller]
    fn passes(&self) {
        assert_eq!(self.checked().findings, []);
    }

    #[track_caller]
    fn is_denied(&self, id: &str, words: &str) {
        self.has_one_finding(true, id, words);
    }

    #[track_caller]
    fn is_warned(&self, id: &str, words: &str) {
        self.has_one_finding(false, id, words);
    }

    #[track_caller]
    fn has_one_finding(&self, is_error: bool, id: &str, words: &str) {
        let findings = self.checked().findings;
        let [finding] = &findings[..] else { panic!("expected one finding for {}, got {findings:#?}", self.new) };
        let text = finding.to_string();
        assert!(text.ends_with(&format!("[{id}]")) && text.contains(words), "{text}");
        assert_eq!(finding.is_error(), is_error, "{text}");
    }
}
