//! Why an object does not work, who can reach it, what settings it has, and why its Revisions are kept.
//!
//! ```text
//! World ──▶ trace ──▶ workload, components, gateway, certificates ──▶ the path and its causes
//!    ▲  ├────▶ doctor: the same steps, with no Service
//!    │  └────▶ reach, retention, settings, the guards
//!    └──────── what the Lister missed, which the shell fetches before it asks again
//! ```

mod cause;
mod certificates;
mod components;
mod conditions;
mod doctor;
mod endpoints;
mod gateway;
mod ingress;
mod hosts;
pub mod plan;
mod reach;
mod resolve;
mod retention;
mod scope;
mod settings;
mod symptom;
mod trace;
mod workload;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;

pub use self::cause::{Cause, Id, Standing, Step};
pub use self::conditions::ROLLING_OUT;
pub use self::doctor::{Examination, Status, doctor};
use self::reach::{Host, Reach};
pub use self::resolve::resolve;
use self::retention::Retention;
use self::scope::{Found, Scope};
use self::settings::InEffect;
use crate::finding::Finding;
use crate::knative::Kind;
use crate::rules::guards::Policy;
use crate::rules::{Request, Stage, judge};
use crate::world::Lister;

/// Its fields are the JSON format.
#[derive(Serialize)]
pub struct Explanation {
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    pub hosts: Vec<Host>,
    pub revisions: Vec<Retention>,
    pub settings: Vec<InEffect>,
    /// The object whose settings those are.
    #[serde(rename = "settingsOf", skip_serializing_if = "Option::is_none")]
    pub settings_of: Option<Id>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

impl From<Diagnosis> for Explanation {
    fn from(diagnosis: Diagnosis) -> Self {
        let (hosts, revisions, settings, settings_of, findings) = Default::default();
        Self { diagnosis, hosts, revisions, settings, settings_of, findings }
    }
}

#[derive(Serialize)]
pub struct Diagnosis {
    pub object: Id,
    pub ready: bool,
    /// The answer, in one sentence with no full stop.
    pub summary: String,
    /// The gravest first.
    pub causes: Vec<Cause>,
    #[serde(skip)]
    pub path: Step,
}

/// `None` if the world does not hold the object. The world must keep whole objects.
pub fn diagnose(object: &Id, cluster: Lister, now: Timestamp) -> Option<Diagnosis> {
    let scope = Scope { cluster, namespace: &object.namespace, now };
    Some(diagnosis_of(&scope.find(object.kind, &object.name)?, scope))
}

fn diagnosis_of(found: &Found, scope: Scope) -> Diagnosis {
    let mut path = scope.trace(found);
    path.drop_repeats();
    let mut causes = path.all_causes();
    // The plugin's probe takes the same path as a request, so a closed connection accounts for its failure.
    if causes.iter().any(|cause| cause.reason == "ConnectionClosed") {
        causes.retain(|cause| cause.reason != "Uninitialized");
    }
    let serving = scope.serving(found);
    causes.iter_mut().for_each(|cause| cause.set_against(&serving));
    Diagnosis { object: found.id(), ready: causes.is_empty(), summary: summary(&path, &causes), causes, path }
}

fn summary(path: &Step, causes: &[Cause]) -> String {
    let (object, unseen) = (&path.object, BTreeSet::from_iter(path.all().into_iter().filter_map(|step| step.unseen)));
    match causes.first() {
        None if unseen.is_empty() => format!("{object} is ready"),
        None => format!("{object} is ready, but {} could not be seen", Vec::from_iter(unseen).join(" and ")),
        Some(cause) if cause.standing == Standing::Starting => format!("{object} is not ready yet: {}", cause.message),
        Some(cause) => format!("{object} is not ready: {}", cause.message),
    }
}

impl Explanation {
    /// Answers for one of its hosts, and not for all.
    pub fn narrow_to(&mut self, host: &str, is_https: bool) {
        let (diagnosis, public) = (&mut self.diagnosis, self.hosts.iter().find(|it| it.public && it.host == host));
        diagnosis.causes.retain(|cause| public.is_some() || !cause.is_outside);
        (diagnosis.ready, diagnosis.summary) =
            (diagnosis.causes.is_empty(), summary(&diagnosis.path, &diagnosis.causes));
        if diagnosis.ready && is_https && public.is_some_and(|it| !it.tls) {
            diagnosis.summary +=
                ". Knative gives that host no TLS, so HTTPS works only if the gateway has a certificate of its own";
        }
    }
}

impl Diagnosis {
    /// Turns "still starting" causes into "not known" if Revisions, Deployments or Pods could not be read.
    pub fn allow_for(&mut self, unread: &[Kind]) {
        let telling = [Kind::Revision, Kind::Deployment, Kind::Pod].into_iter().filter(|kind| unread.contains(kind));
        let telling = Vec::from_iter(telling.map(Kind::plural));
        if !telling.is_empty() {
            self.causes.iter_mut().for_each(|cause| conditions::doubt(cause, &telling));
            self.causes.sort_by_key(|cause| cause.standing);
            self.summary = summary(&self.path, &self.causes);
        }
    }
}

/// As [`diagnose`], with all else that there is to say.
pub fn explain(object: &Id, cluster: Lister, policy: &Policy, now: Timestamp) -> Option<Explanation> {
    let scope = Scope { cluster, namespace: &object.namespace, now };
    let found = scope.find(object.kind, &object.name)?;
    let (diagnosis, reach) = (diagnosis_of(&found, scope), Reach::of(&found, scope));
    let revisions = retention::of(&reach);

    let busiest = revisions.iter().filter(|it| it.percent > Some(0)).max_by_key(|it| it.percent).or(revisions.last());
    let revision = busiest.and_then(|it| scope.find(Kind::Revision, &it.name));
    let workload = revision.as_ref().or((object.kind == Kind::Service).then_some(&found));
    let request = Request::stored(object.kind, &object.namespace, found.root());
    Some(Explanation {
        diagnosis,
        hosts: reach.hosts(),
        revisions,
        settings: settings::of(&found, workload, cluster.settings()),
        settings_of: workload.map(|workload| workload.id()),
        findings: judge(cluster, policy, &request, Stage::GUARDS).report.findings,
    })
}
