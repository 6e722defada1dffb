//! Validates a Revision's spec.

mod container;
pub mod kubernetes;
mod probe;
mod security;
mod volume;

use std::collections::HashSet;

pub use self::container::{Role, with_roles};
pub use self::probe::{HANDLERS as PROBE_HANDLERS, PROBES};
use self::volume::Volumes;
pub use self::volume::can_be_written;
use super::expect::{self, Gate};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::document::syntax::names::Format;
use crate::finding::Report;
use crate::knative::config::Settings;
use crate::knative::config::defaults::Defaults;
use crate::knative::config::features::Features;
use crate::knative::config::table::features as flags;
use crate::knative::release::V1_19;
use crate::knative::schema::pod::REVISION_SPEC;

const GATES: &[Gate] = &[
    ("affinity", flags::AFFINITY),
    ("dnsConfig", flags::DNS_CONFIG),
    ("dnsPolicy", flags::DNS_POLICY),
    ("hostAliases", flags::HOST_ALIASES),
    ("hostIPC", flags::HOST_IPC),
    ("hostNetwork", flags::HOST_NETWORK),
    ("hostPID", flags::HOST_PID),
    ("initContainers", flags::INIT_CONTAINERS),
    ("nodeSelector", flags::NODE_SELECTOR),
    ("priorityClassName", flags::PRIORITY_CLASS),
    ("runtimeClassName", flags::RUNTIME_CLASS),
    ("schedulerName", flags::SCHEDULER),
    ("shareProcessNamespace", flags::SHARE_PROCESSES),
    ("tolerations", flags::TOLERATIONS),
    ("topologySpreadConstraints", flags::TOPOLOGY_SPREAD),
];

pub fn check(spec: Field, settings: &Settings, report: &mut Report) {
    let features = &*settings.features;
    expect::supported_with(spec, REVISION_SPEC, GATES, features, report);
    expect::name_if_any(spec.get("serviceAccountName"), Format::Subdomain, report);
    if let Some(automount) = spec.find("automountServiceAccountToken").filter(|automount| automount.is_true()) {
        let message = say!("automountServiceAccountToken can only be false", "Remove it to have the token mounted");
        report.error(automount, message);
    }
    if let Some(timeout) = spec.find("timeoutSeconds").filter(|timeout| timeout.as_i64().unwrap_or(0) != 0) {
        let source = ", the max-revision-timeout-seconds of config-defaults";
        expect::within_because(timeout, 0..=settings.defaults.max_timeout, source, report)
            .map(|it| it.rests_on("config-defaults"));
    }
    if let Some(count) = spec.get("containerConcurrency").present() {
        concurrency(count, &settings.defaults, report);
    }
    security::of_pod(spec.get("securityContext"), features, report);
    containers(spec, features, report);
}

pub fn concurrency(count: Field, defaults: &Defaults, report: &mut Report) {
    let least = i64::from(!defaults.allows_unlimited_concurrency);
    let source = ", as allow-container-concurrency-zero and container-concurrency-max-limit of config-defaults have it";
    expect::within_because(count, least..=defaults.max_concurrency, source, report)
        .map(|it| it.rests_on("config-defaults"));
}

fn containers(spec: Field, features: &Features, report: &mut Report) {
    let (containers, init_containers) = (spec.get("containers"), spec.get("initContainers"));
    let all = containers.items().chain(init_containers.items());
    let volumes = Volumes::check(spec.get("volumes"), all.clone(), features, report);

    let is_alone = containers.items().nth(1).is_none();
    if !is_alone {
        expect::feature(containers, "a second container", flags::MULTI_CONTAINER, features, report);
    }
    one_port(containers, is_alone, report);
    expect::not_empty(containers, report);
    for (container, role) in with_roles(containers) {
        container::check(container, role, &volumes, features, report);
    }
    for container in init_containers.items() {
        container::check(container, Role::Init, &volumes, features, report);
    }
    if !is_alone || !init_containers.is_empty() {
        distinct_names(containers, init_containers, report);
    }
    if !features.has_secure_defaults() || features.release <= V1_19 {
        security::warn_of_lax_defaults(spec.get("securityContext"), all, report);
    }
}

/// The one port marks the container that takes the requests.
fn one_port(containers: Field, is_alone: bool, report: &mut Report) {
    let mut ports = containers.items().flat_map(|container| container.get("ports").items());
    if ports.next().is_none() && !is_alone {
        let message = say!("no container has ports", "Give one port to the container that takes the requests");
        report.error(containers, message);
    }
    for extra in ports {
        report.error(extra, say!("this port is one too many", "Knative allows one port across all containers"));
    }
}

/// Knative does not compare init containers with each other.
fn distinct_names(containers: Field, init_containers: Field, report: &mut Report) {
    let mut taken = HashSet::new();
    for (list, is_recorded) in [(containers, true), (init_containers, false)] {
        for name in list.items().map(|container| container.get("name")) {
            if taken.contains(name.text()) {
                let message =
                    say!(("another container is also named {}", Quoted(name.text())), "Give each its own name");
                report.error(name, message);
            } else if is_recorded {
                taken.insert(name.text());
            }
        }
    }
}
