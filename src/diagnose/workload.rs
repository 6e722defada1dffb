//! Finds the one symptom that tells most about a Deployment's Pods, among statuses and Events.

use jiff::{SignedDuration, Timestamp};

use super::cause::{Cause, Id, Standing, Step};
use super::endpoints::selector_text;
use super::scope::{Found, Scope};
use super::symptom::Symptom;
use crate::document::Field;
use crate::document::syntax::{Quoted, names};
use crate::knative::Kind;
use crate::knative::condition::{Condition, READY, State};
use crate::world::model::SIDECAR;
use crate::world::{Cached, Deployment, Event, Filter, Meta, Pod, ReplicaSet};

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
    deployment: Option<&'a Cached<Deployment>>,
    /// The ReplicaSets, and then the Deployment.
    makers: Vec<Found<'a>>,
    /// Those that are not ready.
    pods: Vec<Found<'a>>,
    has_pods: bool,
    /// About its Pods and ReplicaSets, newest first.
    events: Vec<&'a Cached<Event>>,
    now: Timestamp,
}

impl<'a> Scope<'a> {
    pub fn look_below_revision(self, revision: &Found, step: &mut Step) {
        let name = deployment_name(revision);
        let deployment = self.cluster.get::<Deployment>(self.namespace, &name).found();
        let deployment = deployment.filter(|it| revision.controls(&it.meta));
        let has_pods = deployment.is_some_and(|it| it.available_pods > 0);
        let is_idle = deployment.is_some_and(|it| it.wanted_pods == 0);
        let is_ready = revision.is_ready();
        if is_ready && (deployment.is_none() || is_idle || has_pods) {
            step.state.extend(is_idle.then_some(", scaled to zero"));
            return;
        }
        let mut workload = self.workload(revision.meta, &name, deployment);
        // A ready Revision without a Pod is in a cold start, unless a live Pod has a fault. Probes fail in every start.
        workload.pods.retain(|pod| !is_ready || !has_ended(pod));
        let symptom = workload.present_symptom().filter(|it| !is_ready || (it.is_known() && !it.is_unreadiness()));
        let symptom = symptom.or_else(|| workload.lasting_unreadiness());
        let symptom = symptom.or_else(|| if is_ready { None } else { workload.past_symptom(revision) });
        let symptom = symptom.map(|symptom| workload.complete(symptom, Some(revision)));
        step.below.extend(deployment.map(|it| step_of(it).above(workload.way_to(symptom.as_ref()))));
        step.causes.extend(symptom.map(|symptom| symptom.cause(Some(revision))));
        if step.causes.is_empty() && !is_ready {
            // Its own conditions only repeat the Deployment's, unless the Pods are well or it has never been seen.
            let autoscaler = self.child(revision, Kind::PodAutoscaler, &revision.meta.name);
            step.below.extend(autoscaler.filter(|it| it.is_stale() || has_pods).map(|it| self.trace(&it)));
        }
    }

    /// One of a KnativeServing's Deployments.
    pub fn trace_component(self, summary: &'a Cached<Deployment>) -> Step {
        if summary.rolled_out {
            return step_of(summary);
        }
        let (id, name) = (Id::of(&summary.meta), &*summary.meta.name);
        let workload = self.workload(&summary.meta, name, Some(summary));
        let has_failed = summary.ready.state == State::False;
        // While older Pods serve, a new one may take its time.
        let is_patient = summary.available && !has_failed;
        let symptom = workload.present_symptom().filter(|it| !(is_patient && it.is_unreadiness()));
        let symptom = symptom.map(|symptom| workload.complete(symptom, None));
        let mut step = step_of(summary).above(workload.way_to(symptom.as_ref()));
        step.causes.push(match symptom.map(|symptom| symptom.cause(None)) {
            Some(cause) => Cause { message: format!("in the Deployment {} {}", Quoted(name), cause.message), ..cause },
            None if has_failed => Cause::unknown(id, &summary.ready.reason, &summary.ready.message),
            None if is_patient => return step,
            None => {
                let message = format!("the Deployment {} is still starting", Quoted(name));
                Cause::new(Standing::Starting, id, "Starting", message, "Wait, and ask again")
            }
        });
        step
    }

    fn workload(self, owner: &Meta, name: &str, deployment: Option<&'a Cached<Deployment>>) -> Workload<'a> {
        let whole = deployment.map(Found::of);
        let selector = match &whole {
            Some(deployment) => selector_text(deployment.spec().get("selector").get("matchLabels")),
            None => format!("serving.knative.dev/revision={}", owner.name),
        };
        let (filter, kind, namespace) = (Filter::Labels(selector), Kind::Deployment, self.namespace);
        let selected = self.cluster.selected::<ReplicaSet>(filter.clone(), kind, namespace, name);
        let makers = Vec::from_iter(selected.map(Found::of).chain(whole));
        let selected = self.cluster.selected::<Pod>(filter, kind, namespace, name);
        let mut pods = Vec::from_iter(selected.filter(|pod| !pod.meta.terminating).map(Found::of));
        let has_pods = !pods.is_empty();
        pods.retain(|pod| !pod.is_true(READY));
        pods.sort_by_key(has_ended);
        let mut events = self.warnings(owner, |kind, other| is_made_by(name, kind, other));
        events.retain(|event| !HARMLESS.contains(&&*event.reason));
        let is_long_past = |event: &Cached<Event>| {
            let pod = pods.iter().find(|pod| event.about == Some((Kind::Pod, pod.meta.name.as_str().into())));
            let statuses = pod.map(containers).unwrap_or_default();
            let container = statuses.into_iter().find(|it| *it.get("name").text() == *event.container);
            container.and_then(|it| stable_since(it, self.now)).is_some_and(|since| event.last_seen <= Some(since))
        };
        events.retain(|event| !is_long_past(event));
        Workload { deployment, makers, pods, has_pods, events, now: self.now }
    }
}

pub fn deployment_name(revision: &Found) -> String {
    names::child(&revision.meta.name, "-deployment")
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
    matches!(pod.status().get("phase").text(), "Failed" | "Succeeded")
}

pub fn step_of(deployment: &Cached<Deployment>) -> Step {
    let id = Id::of(&deployment.meta);
    match deployment.wanted_pods {
        0 => Step::new(id, "scaled to zero"),
        wanted => Step::new(id, format_args!("{} of {wanted} available", deployment.available_pods)),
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
    let status = pod.status();
    let mut all =
        Vec::from_iter(status.get("initContainerStatuses").items().chain(status.get("containerStatuses").items()));
    all.sort_by_key(|container| container.get("name").text() == SIDECAR);
    all
}

fn unready_containers<'f>(pod: &'f Found) -> impl Iterator<Item = Field<'f>> {
    containers(pod).into_iter().filter(|container| !container.get("ready").is_true())
}

fn running_since(container: Field) -> Option<Timestamp> {
    container.get("state").get("running").get("startedAt").text().parse().ok()
}

fn is_running(container: &Field) -> bool {
    container.get("state").get("running").exists()
}

/// When a container that has been running for long was started.
fn stable_since(container: Field, now: Timestamp) -> Option<Timestamp> {
    running_since(container).filter(|started| now.duration_since(*started) > STABLE_RUN)
}

fn symptom_in_status(pod: &Found, now: Timestamp) -> Option<Symptom> {
    let status = pod.status();
    if let Some(scheduled) = pod.condition("PodScheduled").filter(|it| it.state == State::False) {
        return Some(Symptom::of(pod.id(), scheduled));
    }
    if let Some(reason) = status.get("reason").as_str() {
        return Some(Symptom::new(pod.id(), reason, status.get("message").text()));
    }
    unready_containers(pod).filter(|it| stable_since(*it, now).is_none()).find_map(|container| {
        let (state, last) = (container.get("state"), container.get("lastState").get("terminated"));
        let ended = state.get("terminated").present();
        let telling = match state.get("waiting").get("reason").text() {
            "ContainerCreating" | "PodInitializing" => return None,
            "" | "CrashLoopBackOff" if ended.is_some() || last.exists() => ended.unwrap_or(last),
            "" => return None,
            _ => state.get("waiting"),
        };
        let (exit_code, is_restarted) = (telling.get("exitCode").as_i64(), ended.is_none() && last.exists());
        if exit_code == Some(0) && container.is_inside(status.get("initContainerStatuses")) {
            return None;
        }
        let symptom = Symptom::new(pod.id(), telling.get("reason").text(), telling.get("message").text());
        Some(Symptom { container: container.get("name").text().into(), exit_code, is_restarted, ..symptom })
    })
}

impl Workload<'_> {
    /// Where a symptom is on the objects that are there.
    fn present_symptom(&self) -> Option<Symptom> {
        let refusal = |owner: &Found| {
            owner.condition("ReplicaFailure").filter(|it| it.is_true()).map(|failure| Symptom::of(owner.id(), failure))
        };
        let mut of_pods =
            self.pods.iter().filter_map(|pod| symptom_in_status(pod, self.now).or_else(|| self.warning_on(pod)));
        of_pods.next().or_else(|| self.makers.iter().find_map(refusal))
    }

    /// Knative does not take back a Revision's Ready when its Pods stop passing their readiness probe.
    fn lasting_unreadiness(&self) -> Option<Symptom> {
        self.pods.iter().find_map(|pod| {
            let running = Vec::from_iter(unready_containers(pod).filter(is_running));
            // A startup probe may take as long as it was given.
            let has_started = running.iter().all(|it| it.get("started").as_bool() != Some(false));
            let container = *running.first().filter(|_| has_started)?;
            let started = running_since(container);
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
        let reached = match containers(pod).iter().any(is_running) {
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
        Some(Symptom { is_past: self.deployment.is_none_or(|it| it.wanted_pods == 0), ..symptom })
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
            let only = revision.map(|it| Vec::from_iter(it.spec().get("containers").items()));
            let only = only.filter(|all| all.len() == 1).map(|all| all[0].get("name").text().to_owned());
            symptom.container = restarted.map(|other| other.container.clone()).or(only).unwrap_or_default();
        }
        others.retain(|other| other.container == symptom.container);
        match others.into_iter().find(|other| symptom.is_explained_by(other)) {
            Some(better) => Symptom { reason: better.reason, message: better.message, exit_code: None, ..symptom },
            None => symptom,
        }
    }

    /// The steps below the Deployment: to the symptom, or else to a Pod that is starting.
    fn way_to(&self, symptom: Option<&Symptom>) -> Option<Step> {
        let step = match symptom {
            Some(it) if !matches!(it.object.kind, Kind::Pod | Kind::ReplicaSet) => return None,
            Some(it) if it.is_past && it.object.kind == Kind::Pod => {
                Step::new(it.object.clone(), format_args!("{}, and now gone", it.label()))
            }
            Some(it) => Step::new(it.object.clone(), it.label()),
            None => Step::new(self.pods.first()?.id(), "starting"),
        };
        let pod = self.pods.iter().find(|pod| pod.id() == step.object);
        Some(match pod.and_then(|pod| pod.meta.controlled_by(Kind::ReplicaSet)) {
            Some(owner) => Step::new(Id::new(Kind::ReplicaSet, &step.object.namespace, owner), "").above([step]),
            None => step,
        })
    }
}
