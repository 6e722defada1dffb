//! What Kubernetes' reasons mean. A Pod's status, an Event and a Revision's condition all use the same few.

use std::sync::LazyLock;

use jiff::Timestamp;

use super::cause::{Cause, Id, Standing, gist};
use super::scope::Found;
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::knative::Kind;
use crate::knative::condition::{Condition, READY, State};
use crate::knative::config::Settings;
use crate::world::model::{SIDECAR, Template};
use crate::world::{Cached, Event};

const SIGKILL: i64 = 137;
const SIGTERM: i64 = 143;

/// The reasons of a container that never ran.
const FAILED_STARTS: [&str; 5] =
    ["CreateContainerConfigError", "CreateContainerError", "RunContainerError", "StartError", "ContainerCannotRun"];

/// Words in a refusal of a Pod, and the fix. The first that match count.
const REFUSALS: &[(&str, &str)] = &[
    ("exceeded quota", "Raise the quota, or ask for less. Knative's sidecar counts too"),
    ("must specify", "Set those resources on each container. For Knative's sidecar, set them in config-deployment"),
    ("service account", "Create the ServiceAccount, or correct serviceAccountName"),
    (
        "violates PodSecurity",
        "Set the securityContext that it asks for. For all Services, see secure-pod-defaults in config-features",
    ),
    (" per Container", "Keep the resources within the namespace's LimitRange. Knative's sidecar must fit it too"),
    (" per Pod", "Keep the resources within the namespace's LimitRange. Knative's sidecar counts too"),
    ("PriorityClass", "Create the PriorityClass, or correct priorityClassName"),
    ("RuntimeClass", "Create the RuntimeClass, or correct runtimeClassName"),
    ("failed calling webhook", "Fix that webhook, or remove its registration"),
    ("", "Change the template, or the policy that refuses it"),
];

/// Likewise for the scheduler's verdict.
const MISFITS: &[(&str, &str)] = &[
    ("Insufficient", "Lower resources.requests, or add a node that is large enough"),
    ("ersistentVolumeClaim", "See why the PersistentVolumeClaim is not bound"),
    ("persistentvolumeclaim", "Create the PersistentVolumeClaim, or correct its name"),
    ("", "Match the nodeSelector, the affinity and the tolerations to a node, or add one that fits"),
];

pub struct Symptom {
    pub object: Id,
    pub reason: String,
    pub message: String,
    /// Empty if it is not known, or the trouble is the whole Pod's.
    pub container: String,
    pub exit_code: Option<i64>,
    /// Whether the log that matters is the previous one.
    pub is_restarted: bool,
    /// Whether there is no Pod left to look at.
    pub is_past: bool,
    /// Set if it has lasted too long to be part of a start.
    pub since: Option<Timestamp>,
}

impl Symptom {
    pub fn new(object: Id, reason: &str, message: &str) -> Self {
        let (reason, message, container) = (reason.into(), message.into(), String::new());
        Self { object, reason, message, container, exit_code: None, is_restarted: false, is_past: false, since: None }
    }

    pub fn of(object: Id, condition: &Condition) -> Self {
        let exit_code = condition.reason.strip_prefix("ExitCode").and_then(|code| code.parse().ok());
        let message = condition.message.strip_prefix("Container failed with: ").unwrap_or(&condition.message);
        Self { exit_code, ..Self::new(object, &condition.reason, message) }
    }

    /// The kubelet has few reasons for its Events, so this gives each the one that a Pod's status would have.
    pub fn of_event(event: &Cached<Event>) -> Option<Self> {
        let (kind, name) = event.about.as_ref()?;
        let message = event.message.trim_start_matches("(combined from similar events): ");
        let reason = match (&*event.reason, message.strip_prefix("Error: ")) {
            ("Failed", Some(reason)) if !reason.contains(' ') => reason,
            ("Failed", Some(_)) => "CreateContainerConfigError",
            ("Failed", _) if message.starts_with("Failed to pull image") => "ErrImagePull",
            ("BackOff", _) if message.contains("pulling image") => "ImagePullBackOff",
            ("BackOff", _) => "CrashLoopBackOff",
            ("InspectFailed", _) => "InvalidImageName",
            ("FailedScheduling", _) => "Unschedulable",
            (reason, _) => reason,
        };
        let symptom =
            Self::new(Id::new(*kind, &event.meta.namespace, name), reason, message.trim_start_matches("Error: "));
        Some(Self { container: event.container.to_string(), ..symptom })
    }

    /// Its reason, or Knative's word for an exit where the kubelet's says nothing.
    pub fn label(&self) -> String {
        let exit_code = self.exit_code.filter(|_| matches!(&*self.reason, "" | "Error" | "Completed"));
        exit_code.map_or(self.reason.clone(), |code| format!("ExitCode{code}"))
    }

    pub fn is_known(&self) -> bool {
        self.meaning(None).is_some()
    }

    /// A failed probe that only keeps requests away. Every Pod has a few as it starts.
    pub fn is_unreadiness(&self) -> bool {
        self.reason == "Unhealthy" && !self.message.starts_with("Liveness") && !self.is_restarted
    }

    /// Orders the Events of one Pod.
    pub fn vagueness(&self) -> u8 {
        match &*self.reason {
            "Unhealthy" if self.container == SIDECAR => 5,
            _ if !self.is_known() => 4,
            "Unhealthy" => 3,
            reason if reason == self.message || reason.ends_with("BackOff") => 2,
            _ => 1,
        }
    }

    /// Whether an Event about the same container gives the reason behind this one.
    pub fn is_explained_by(&self, event: &Self) -> bool {
        let is_a_fatal_probe = event.reason == "Unhealthy" && !event.message.starts_with("Readiness");
        match (&*self.reason, self.exit_code) {
            ("OOMKilled", _) => false,
            ("CrashLoopBackOff", None) | (_, Some(0 | SIGKILL | SIGTERM)) => is_a_fatal_probe,
            // Many programs answer SIGTERM with a plain failure.
            (_, Some(1 | 2)) => self.message.is_empty() && event.message.starts_with("Liveness probe failed"),
            ("ImagePullBackOff", _) => self.pull_error().is_empty() && event.message.starts_with("Failed to pull"),
            _ => false,
        }
    }

    pub fn cause(&self, revision: Option<&Found>) -> Cause {
        let Id { kind, namespace, name } = &self.object;
        let Some((mut message, mut fix)) = self.meaning(revision) else {
            return Cause::unknown(self.object.clone(), &self.reason, &self.message);
        };
        let has_run = self.exit_code.is_some() || matches!(&*self.reason, "CrashLoopBackOff" | "Unhealthy");
        let mut logs = None;
        if has_run && *kind == Kind::Pod && !self.is_past {
            let container = self.probed(revision).map_or(&*self.container, |(it, _)| it.get("name").text());
            let previous = if self.is_restarted { " --previous" } else { "" };
            logs = Some(format!("kubectl logs -n {namespace} {name} -c {container}{previous}"));
        }
        let has_given_up = revision.and_then(|it| it.condition(READY)).is_some_and(|it| it.state == State::False);
        if self.is_past && has_given_up && self.reason != "ContainerMissing" {
            fix += ". Knative may have given up on this Revision: change the template to get a new one";
        } else if let Some(since) = self.since {
            message = format!("its Pod has failed the readiness probe since {since}, as {message}");
        } else if self.is_unreadiness() && !has_given_up {
            fix = format!("It may still be starting. {fix}");
        }
        Cause {
            logs,
            // A node may be added, and a volume attached.
            is_passing: !has_given_up
                && self.since.is_none()
                && (self.is_unreadiness()
                    || matches!(&*self.reason, "Unschedulable" | "FailedAttachVolume" | "FailedCreatePodSandBox")),
            ..Cause::new(Standing::Known, self.object.clone(), &self.label(), message, fix).citing(&self.message)
        }
    }

    /// The sidecar's readiness is the answer of the serving container, on its port.
    fn probed<'f>(&self, revision: Option<&'f Found>) -> Option<(Field<'f>, i64)> {
        // Neither depends on a setting.
        static ANY: LazyLock<Settings> = LazyLock::new(Settings::default);
        let is_relayed = self.reason == "Unhealthy" && self.container == SIDECAR;
        let template = Template::of(revision.filter(|_| is_relayed)?.root(), &ANY);
        Some((template.serving_container()?, template.port()))
    }

    /// What is wrong, and what to do. `None` for a reason that we do not know.
    fn meaning(&self, revision: Option<&Found>) -> Option<(String, String)> {
        let (said, image) = (gist(&self.message), self.image());
        let container = match &*self.container {
            "" => "a container".into(),
            name => format!("the container {}", Quoted(name)),
        };
        let last_words = if said.is_empty() { String::new() } else { format!(": {said}") };
        let (message, fix) = match (&*self.reason, self.exit_code) {
            ("FailedCreate", _) => {
                let why =
                    said.split_once("is forbidden: ").map_or(said.trim_start_matches("Error creating: "), |it| it.1);
                let message = match why.strip_prefix("exceeded quota: ").and_then(|rest| rest.split_once(", ")) {
                    Some((quota, sums)) => {
                        format!("the ResourceQuota {} leaves no room for its Pod ({sums})", Quoted(quota))
                    }
                    None => format!("Kubernetes refuses its Pod: {why}"),
                };
                (message, fix_for(why, REFUSALS))
            }
            ("Unschedulable", _) => {
                // What follows is about preemption, which would not help either.
                let why = said.split(". ").next().unwrap_or_default();
                (format!("no node can take its Pod: {why}"), fix_for(why, MISFITS))
            }
            ("ContainerMissing", _) => (
                format!("Knative's controller cannot resolve the image {image} to a digest: {}", self.pull_error()),
                "Correct the image. For a private one, add imagePullSecrets. If only nodes can reach the registry, list it in \
                 registries-skipping-tag-resolving in config-deployment",
            ),
            ("ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull" | "InvalidImageName", _) => (
                match self.pull_error() {
                    why if !self.message.contains('"') => {
                        format!("the node cannot pull the image of {container}: {why}")
                    }
                    why if why.is_empty() => format!("the node cannot pull the image {image}"),
                    why => format!("the node cannot pull the image {image}: {why}"),
                },
                "Correct the image, or push it. For a private one, add imagePullSecrets",
            ),
            (reason, _) if FAILED_STARTS.contains(&reason) => (
                format!("{container} cannot be started: {said}"),
                match said.contains("ecret") || said.to_lowercase().contains("configmap") {
                    true => "Create the Secret, the ConfigMap or the key that it names, or correct the reference",
                    false => "Match the command and the securityContext to the image",
                },
            ),
            ("FailedMount" | "FailedAttachVolume", _) => {
                (format!("its Pod cannot mount a volume: {said}"), "Create what the volume names, or correct the name")
            }
            ("FailedCreatePodSandBox" | "NetworkNotReady", _) => (
                format!("the node cannot set its Pod up: {said}"),
                "See the node's network plugin and container runtime",
            ),
            ("Evicted", _) => {
                (format!("its Pod was evicted: {said}"), "Ask for more of that resource, or use less of it")
            }
            ("OOMKilled", code) => (
                format!(
                    "{container} runs out of memory (OOMKilled, exit code {}){last_words}",
                    code.unwrap_or(SIGKILL)
                ),
                "Raise resources.limits.memory, or use less",
            ),
            (_, Some(SIGKILL)) => (
                format!("{container} is killed, with exit code {SIGKILL}{last_words}"),
                "Most often it has run out of memory. Raise resources.limits.memory, or use less",
            ),
            (_, Some(0)) => (
                format!("{container} exits with code 0{last_words}"),
                "It must keep running, and listen on $PORT. Work that ends belongs in a Job",
            ),
            (_, Some(code)) => (format!("{container} exits with code {code}{last_words}"), "Fix what makes it exit"),
            ("CrashLoopBackOff", _) => (format!("{container} keeps exiting"), "Fix what makes it exit"),
            ("Unhealthy", _) if let Some((serving, port)) = self.probed(revision) => {
                let path = serving.get("readinessProbe").get("httpGet").get("path").present();
                let (name, path) = (serving.get("name"), path.map(|it| format!(" at {it}")).unwrap_or_default());
                (
                    format!("the container {name} does not answer on port {port}{path}: {said}"),
                    "It must listen on $PORT, and pass its readinessProbe. If it has another port, set containerPort",
                )
            }
            ("Unhealthy", _) => {
                (format!("{container} fails a probe: {said}"), "Correct the probe, or give it more time")
            }
            _ => return None,
        };
        Some((message, fix.into()))
    }

    /// Every message about an image quotes it first.
    fn image(&self) -> Quoted<'_> {
        Quoted(self.message.split('"').nth(1).unwrap_or_default())
    }

    /// Each layer of the runtime repeats the image, and the registry's answer comes last.
    fn pull_error(&self) -> String {
        let image = self.image().0;
        let last = self.message.rsplit_once(image).filter(|_| !image.is_empty()).map_or(&*self.message, |it| it.1);
        gist(last.trim_start_matches(['"', ':', ',', ' ']))
    }
}

fn fix_for(message: &str, fixes: &[(&str, &'static str)]) -> &'static str {
    fixes.iter().find(|(words, _)| message.contains(words)).map_or("", |(_, fix)| fix)
}
