//! Finds the one symptom that tells most about a Deployment's Pods, among statuses and Events.

use jiff::{SignedDuration, Timestamp};

use super::cause::{Cause, Id, Standing, Step};
use super::scope::{Found, Scope};
use super::symptom::Symptom;
use crate::document::Field;
use crate::document::syntax::{Quoted, names};
use crate::knative::condition::{Condition, READY, State};
use crate::knative::{Kind, Object};
use crate::world::model::SIDECAR;
use crate::world::{Cached, Deployment, Event, Filter, Pod, ReplicaSet, Summary};

/// How much of its ReplicaSet's name a Pod's name keeps, before five random letters.
const MAX_STEM: usize = 58;

/// Warnings that keep no Pod from starting.
const HARMLESS: [&str; 5] =
    ["DNSConfigForming", "FailedToRetrieveImagePullSecret", "FailedKillPod", "FailedPreStopHook", "ProbeWarning"];

/// A Pod whose containers have started fails its readiness probe for a moment. Past this, it is no cold start.
const USUAL_START: SignedDuration = SignedDuration::from_mins(2);
/// The kubelet forgets a container's crashes once it has run for this long, and so do we.
const STABLE_RUN: SignedDuration = SignedDuration::from_mins(10);

/// How far a Pod has come. An Event from an earlier stage is about trouble that has passed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Scheduling,
    Mounting,
    Containers,
}

struct Workload<'a> {
    deployment: Option<Found<'a>>,
    replica_sets: Vec<Found<'a>>,
    /// Those that are not ready.
    pods: Vec<Found<'a>>,
    has_pods: bool,
    /// About its Pods and ReplicaSets, newest first.
    events: Vec<&'a Cached<Event>>,
    now: Timestamp,
}

impl<'a> Scope<'a> {
    pub fn look_below_revision(self, revision: &Found, step: &mut Step) {
        let name = names::child(&revision.meta.name, "-deployment");
        let deployment = self.child(revision, Kind::Deployment, &name);
        let counts =
            deployment.as_ref().map(|it| Deployment::read(it.root())).map(|it| (it.wanted_pods, it.available_pods));
        let is_ready = revision.is_ready();
        if is_ready && counts.is_none_or(|(wanted, available)| wanted == 0 || available > 0) {
            step.state.extend(counts.filter(|(wanted, _)| *wanted == 0).map(|_| ", scaled to zero"));
            return;
        }
        let mut workload = self.workload(revision, &name, deployment);
        let symptom = if is_ready {
            // A cold start, unless a Pod that is there has a fault. Its probes fail for a moment every time.
            workload.pods.retain(|pod| !has_ended(pod));
            let fault = workload.present_symptom().filter(|it| it.is_known() && !it.is_unreadiness());
            fault.or_else(|| workload.lasting_unreadiness())
        } else {
            workload
                .present_symptom()
                .or_else(|| workload.lasting_unreadiness())
                .or_else(|| workload.past_symptom(revision))
        };
        let symptom = symptom.map(|symptom| workload.complete(symptom, Some(revision)));
        step.below.extend(workload.step(symptom.as_ref()));
        step.causes.extend(symptom.map(|symptom| symptom.cause(Some(revision))));
        if step.causes.is_empty() && !is_ready {
            // Its own conditions only repeat the Deployment's, unless the Pods are well or it has never been seen.
            let autoscaler = self.child(revision, Kind::PodAutoscaler, &revision.meta.name);
            let is_suspect = |it: &Found| it.is_stale() || counts.is_some_and(|(_, available)| available > 0);
            step.below.extend(autoscaler.filter(is_suspect).map(|autoscaler| self.trace(&autoscaler)));
        }
    }

    /// One of a KnativeServing's Deployments.
    pub fn trace_component(self, summary: &'a Cached<Deployment>) -> Step {
        let (owner, name) = (Found::new(summary.entry()), &*summary.meta.name);
        let mut step = Step::new(owner.id(), pod_count(summary), Vec::new());
        if summary.rolled_out {
            return step;
        }
        let workload = self.workload(&owner, name, Some(Found::new(summary.entry())));
        let has_failed = summary.ready.state == State::False;
        // While older Pods serve, a new one may take its time.
        let is_patient = summary.available && !has_failed;
        let symptom = workload.present_symptom().filter(|it| !(is_patient && it.is_unreadiness()));
        let symptom = symptom.map(|symptom| workload.complete(symptom, None));
        step = workload.step(symptom.as_ref()).unwrap_or(step);
        step.causes.push(match symptom.map(|symptom| symptom.cause(None)) {
            Some(cause) => Cause { message: format!("in the Deployment {} {}", Quoted(name), cause.message), ..cause },
            None if has_failed => Cause::unknown(owner.id(), &summary.ready.reason, &summary.ready.message),
            None if is_patient => return step,
            None => {
                let message = format!("the Deployment {} is still starting", Quoted(name));
                Cause::new(Standing::Starting, owner.id(), "Starting", message, "Wait, and ask again")
            }
        });
        step
    }

    fn workload(self, owner: &Found, name: &str, deployment: Option<Found<'a>>) -> Workload<'a> {
        let selector = match &deployment {
            Some(deployment) => {
                let labels = deployment.root().spec().get("selector").get("matchLabels").members();
                Vec::from_iter(labels.map(|(key, value)| format!("{key}={}", value.text()))).join(",")
            }
            None => format!("serving.knative.dev/revision={}", owner.meta.name),
        };
        let (filter, kind, namespace) = (Filter::Labels(selector), Kind::Deployment, self.namespace);
        let selected = self.cluster.selected::<ReplicaSet>(filter.clone(), kind, namespace, name);
        let replica_sets = Vec::from_iter(selected.map(|it| Found::new(it.entry())));
        let selected = self.cluster.selected::<Pod>(filter, kind, namespace, name);
        let mut pods = Vec::from_iter(selected.filter(|pod| !pod.meta.terminating).map(|pod| Found::new(pod.entry())));
        let has_pods = !pods.is_empty();
        pods.retain(|pod| !pod.is_true(READY));
        pods.sort_by_key(has_ended);
        let mut events = self.warnings(owner.meta, |kind, other| is_made_by(name, kind, other));
        events.retain(|event| !HARMLESS.contains(&&*event.reason));
        let is_long_past = |event: &Cached<Event>| {
            let pod = pods.iter().find(|pod| event.about == Some((Kind::Pod, pod.meta.name.as_str().into())));
            let statuses = pod.map(containers).unwrap_or_default();
            let container = statuses.into_iter().find(|it| *it.get("name").text() == *event.container);
            container.and_then(|it| stable_since(it, self.now)).is_some_and(|since| event.last_seen <= Some(since))
        };
        events.retain(|event| !is_long_past(event));
        Workload { deployment, replica_sets, pods, has_pods, events, now: self.now }
    }
}

/// A ReplicaSet is named `DEPLOYMENT-HASH`, and a Pod `DEPLOYMENT-HASH-RANDOM`, cut to fit.
fn is_made_by(deployment: &str, kind: Kind, name: &str) -> bool {
    let dashes = |rest: &str| rest.strip_prefix('-').map(|rest| rest.matches('-').count());
    match (kind, name.strip_prefix(deployment).and_then(dashes)) {
        (Kind::ReplicaSet, Some(0)) | (Kind::Pod, Some(0 | 1)) => true,
        (Kind::Pod, _) => deployment.get(..MAX_STEM).is_some_and(|stem| name.starts_with(stem)),
        _ => false,
    }
}

fn has_ended(pod: &Found) -> bool {
    matches!(pod.root().status().get("phase").text(), "Failed" | "Succeeded")
}

fn pod_count(deployment: &Deployment) -> String {
    match deployment.wanted_pods {
        0 => "scaled to zero".into(),
        wanted => format!("{} of {wanted} available", deployment.available_pods),
    }
}

fn stage_of(event: &Event) -> Option<Stage> {
    match &*event.reason {
        "FailedScheduling" => Some(Stage::Scheduling),
        "FailedMount" | "FailedAttachVolume" | "FailedCreatePodSandBox" | "NetworkNotReady" => Some(Stage::Mounting),
        _ => (!event.container.is_empty()).then_some(Stage::Containers),
    }
}

/// Init containers first, and Knative's sidecar last: it is unready whenever the application is.
fn containers<'f>(pod: &'f Found) -> Vec<Field<'f>> {
    let status = pod.root().status();
    let mut all =
        Vec::from_iter(status.get("initContainerStatuses").items().chain(status.get("containerStatuses").items()));
    all.sort_by_key(|container| container.get("name").text() == SIDECAR);
    all
}

/// When a container that has been running for long was started.
fn stable_since(container: Field, now: Timestamp) -> Option<Timestamp> {
    let started = container.get("state").get("running").get("startedAt").text().parse().ok();
    started.filter(|started| now.duration_since(*started) > STABLE_RUN)
}

fn symptom_in_status(pod: &Found, now: Timestamp) -> Option<Symptom> {
    let status = pod.root().status();
    if let Some(scheduled) = pod.condition("PodScheduled").filter(|it| it.state == State::False) {
        return Some(Symptom::of(pod.id(), scheduled));
    }
    if let Some(reason) = status.get("reason").as_str() {
        return Some(Symptom::new(pod.id(), reason, status.get("message").text()));
    }
    containers(pod).into_iter().filter(|it| !it.get("ready").is_true() && stable_since(*it, now).is_none()).find_map(
        |container| {
            let (state, last) = (container.get("state"), container.get("lastState").get("terminated"));
            let ended = state.get("terminated").present();
            let telling = match state.get("waiting").get("reason").text() {
                "ContainerCreating" | "PodInitializing" => return None,
                "" | "CrashLoopBackOff" if ended.is_some() || last.exists() => ended.unwrap_or(last),
                "" => return None,
                _ => state.get("waiting"),
            };
            let (name, exit_code) = (container.get("name").text(), telling.get("exitCode").as_i64());
            if exit_code == Some(0) && container.parent().is_some_and(|list| list.key() == "initContainerStatuses") {
                return None;
            }
            let symptom = Symptom::new(pod.id(), telling.get("reason").text(), telling.get("message").text());
            Some(Symptom {
                container: name.into(),
                exit_code,
                is_restarted: ended.is_none() && last.exists(),
                ..symptom
            })
        },
    )
}

impl Workload<'_> {
    /// Where a symptom is on the objects that are there.
    fn present_symptom(&self) -> Option<Symptom> {
        let refusal = |owner: &Found| {
            owner.condition("ReplicaFailure").filter(|it| it.is_true()).map(|failure| Symptom::of(owner.id(), failure))
        };
        let mut of_pods =
            self.pods.iter().filter_map(|pod| symptom_in_status(pod, self.now).or_else(|| self.warning_on(pod)));
        of_pods.next().or_else(|| self.replica_sets.iter().chain(&self.deployment).find_map(refusal))
    }

    /// Knative does not take back a Revision's Ready when its Pods stop passing their readiness probe.
    fn lasting_unreadiness(&self) -> Option<Symptom> {
        self.pods.iter().find_map(|pod| {
            let unready = Vec::from_iter(containers(pod).into_iter().filter(|it| !it.get("ready").is_true()));
            let running = unready.iter().filter(|it| it.get("state").get("running").exists());
            // A startup probe may take as long as it was given.
            let container = running
                .clone()
                .next()
                .filter(|_| running.clone().all(|it| it.get("started").as_bool() != Some(false)))?;
            let started: Option<Timestamp> = container.get("state").get("running").get("startedAt").text().parse().ok();
            let since = pod.condition(READY)?.last_transition_time.max(started)?;
            (self.now.duration_since(started.unwrap_or(since)) > USUAL_START).then(|| {
                let probed = self.warning_on(pod).filter(Symptom::is_unreadiness).unwrap_or_else(|| Symptom {
                    container: container.get("name").text().into(),
                    ..Symptom::new(pod.id(), "Unhealthy", "Readiness probe failed")
                });
                Symptom { since: Some(since), ..probed }
            })
        })
    }

    fn warning_on(&self, pod: &Found) -> Option<Symptom> {
        let runs = containers(pod).iter().any(|container| container.get("state").get("running").exists());
        let reached = match runs {
            true => Stage::Containers,
            false if pod.is_true("PodScheduled") => Stage::Mounting,
            false => Stage::Scheduling,
        };
        // `Failed` and `BackOff` Events are skipped, as the Pod's status would show those faults if they still held.
        let is_current = |event: &&Cached<Event>| !matches!(&*event.reason, "Failed" | "BackOff");
        self.most_telling(self.events_about(Kind::Pod, &pod.meta.name).filter(is_current).collect(), reached)
    }

    /// Where the Pods are gone or cannot be read: what the Revision has kept, or else Events.
    fn past_symptom(&self, revision: &Found) -> Option<Symptom> {
        if self.has_pods {
            return None;
        }
        let kept = |condition: &Condition| {
            let symptom = Symptom::of(revision.id(), condition);
            (condition.state == State::False && symptom.is_known()).then_some(symptom)
        };
        let from_events = || {
            let (kind, name) = self.events.first()?.about.as_ref()?;
            self.most_telling(self.events_about(*kind, name).collect(), Stage::Scheduling)
        };
        let symptom = revision.failing().into_iter().find_map(kept).or_else(from_events);
        let symptom = symptom.or_else(|| revision.condition("DeploymentHealthy").and_then(kept))?;
        let is_past = self.deployment.as_ref().is_none_or(|it| Deployment::read(it.root()).wanted_pods == 0);
        Some(Symptom { is_past, ..symptom })
    }

    fn events_about(&self, kind: Kind, name: &str) -> impl Iterator<Item = &Cached<Event>> {
        let about = Some((kind, name.into()));
        self.events.iter().copied().filter(move |event| event.about == about)
    }

    /// The most specific symptom in one object's Events. Events from a stage that the Pod has passed are ignored.
    fn most_telling(&self, events: Vec<&Cached<Event>>, reached: Stage) -> Option<Symptom> {
        let reached = events.iter().filter_map(|event| stage_of(event)).fold(reached, Stage::max);
        let current = events.into_iter().filter(|event| stage_of(event).is_none_or(|stage| stage == reached));
        current.filter_map(Symptom::of_event).min_by_key(Symptom::vagueness)
    }

    /// Fills in what only Events, or the Revision's spec, can tell.
    fn complete(&self, mut symptom: Symptom, revision: Option<&Found>) -> Symptom {
        let is_on_a_pod = symptom.object.kind == Kind::Pod;
        let mut others = Vec::from_iter(self.events.iter().filter_map(|event| Symptom::of_event(event)));
        others.retain(|other| !is_on_a_pod || other.object == symptom.object);
        if symptom.container.is_empty() && symptom.exit_code.is_some() {
            let restarted =
                others.iter().find(|other| other.reason == "CrashLoopBackOff" && other.container != SIDECAR);
            let only = revision.map(|it| Vec::from_iter(it.root().spec().get("containers").items()));
            let only = only.filter(|all| all.len() == 1).map(|all| all[0].get("name").text().to_owned());
            symptom.container = restarted.map(|other| other.container.clone()).or(only).unwrap_or_default();
        }
        others.retain(|other| other.container == symptom.container);
        match others.into_iter().find(|other| symptom.is_explained_by(other)) {
            Some(better) => Symptom { reason: better.reason, message: better.message, exit_code: None, ..symptom },
            None => symptom,
        }
    }

    /// The Deployment, and below it the way to the symptom, or to a Pod that is starting.
    fn step(&self, symptom: Option<&Symptom>) -> Option<Step> {
        let deployment = self.deployment.as_ref()?;
        let at = symptom.map(|it| it.object.clone()).or_else(|| self.pods.first().map(Found::id));
        let at = at.filter(|id| matches!(id.kind, Kind::Pod | Kind::ReplicaSet));
        let below = at.map(|id| {
            let pod = self.pods.iter().find(|pod| pod.id() == id);
            let state = match symptom {
                Some(symptom) if symptom.is_past && id.kind == Kind::Pod => {
                    format!("{}, and now gone", symptom.label())
                }
                Some(symptom) => symptom.label(),
                None => "starting".into(),
            };
            let owner = pod.and_then(|pod| pod.meta.controlled_by(Kind::ReplicaSet));
            match owner.map(|name| Id::new(Kind::ReplicaSet, &id.namespace, name)) {
                Some(replica_set) => Step::new(replica_set, "", vec![Step::new(id, state, Vec::new())]),
                None => Step::new(id, state, Vec::new()),
            }
        });
        Some(Step::new(deployment.id(), pod_count(&Deployment::read(deployment.root())), Vec::from_iter(below)))
    }
}
