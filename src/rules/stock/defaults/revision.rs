//! The defaults of a Revision's spec.

use std::collections::HashSet;

use serde_json::json;

use super::{if_absent, if_blank, if_zero};
use crate::document::syntax::names;
use crate::document::{Edits, Field};
use crate::knative::config::Settings;
use crate::knative::config::defaults::{Defaults, NameTemplate};
use crate::knative::config::features::SecureDefaults;
use crate::knative::release::{Release, V1_19};
use crate::rules::stock::pod::{PROBE_HANDLERS, PROBES, Role, can_be_written, with_roles};

/// `parent` is the metadata that container names are made from.
pub fn fill(spec: Field, parent: Field, is_new: bool, settings: &Settings, edits: &mut Edits) {
    let defaults = &*settings.defaults;
    let (containers, init_containers) = (spec.get("containers"), spec.get("initContainers"));
    timeouts(spec, defaults, edits);
    if_absent(spec.get("containerConcurrency"), defaults.concurrency, edits);
    if let Some(links) = defaults.service_links.filter(|_| is_new && !containers.is_empty()) {
        if_absent(spec.get("enableServiceLinks"), links, edits);
    }

    let all = containers.items().chain(init_containers.items());
    if all.clone().any(|container| container.get("name").text().is_empty()) {
        let taken = all.clone().map(|container| container.get("name").text()).collect();
        name_containers(containers, &defaults.container_name, parent, &taken, edits);
        name_containers(init_containers, &defaults.init_container_name, parent, &taken, edits);
    }

    let writable = spec.get("volumes").items().filter(|volume| can_be_written(*volume, settings.release));
    let writable: HashSet<_> = writable.map(|volume| volume.get("name").text()).collect();
    for (container, role) in with_roles(containers) {
        resources(container.get("resources"), defaults, edits);
        probes(container, role == Role::Serving, edits);
        for mount in container.get("volumeMounts").items() {
            if !mount.get("readOnly").is_true() && !writable.contains(mount.get("name").text()) {
                edits.set(mount.get("readOnly"), true);
            }
        }
    }

    if settings.features.has_secure_defaults() {
        let pod = spec.get("securityContext");
        let needs_seccomp = pod.get("seccompProfile").get("type").text().is_empty();
        let needs_non_root =
            settings.features.secure_defaults == SecureDefaults::On && !pod.get("runAsNonRoot").exists();
        all.for_each(|container| secure(container, needs_seccomp, needs_non_root, settings.release, edits));
    }
}

fn timeouts(spec: Field, defaults: &Defaults, edits: &mut Edits) {
    let timeout = if_zero(spec.get("timeoutSeconds"), defaults.timeout, edits);
    for (name, seconds) in [
        ("idleTimeoutSeconds", defaults.idle_timeout),
        ("responseStartTimeoutSeconds", defaults.response_start_timeout),
    ] {
        if seconds != 0 && seconds < timeout {
            if_absent(spec.get(name), seconds, edits);
        }
    }
}

/// A lone container gets the template's name, if that is free. Otherwise each gets the next free number after it.
fn name_containers(
    containers: Field,
    template: &NameTemplate,
    parent: Field,
    taken: &HashSet<&str>,
    edits: &mut Edits,
) {
    let mut unnamed =
        containers.items().map(|container| container.get("name")).filter(|name| name.text().is_empty()).peekable();
    let Some(first) = unnamed.peek() else { return };
    let stem = template.render(parent).unwrap_or_default();
    if containers.items().nth(1).is_none() && !taken.contains(&*stem) {
        return edits.set(*first, stem);
    }
    let free =
        (0usize..).map(|number| names::child(&stem, &format!("-{number}"))).filter(|name| !taken.contains(&**name));
    unnamed.zip(free).for_each(|(field, name)| edits.set(field, name));
}

fn resources(resources: Field, defaults: &Defaults, edits: &mut Edits) {
    for (section, resource, quantity) in &defaults.resources {
        // A null is a quantity of zero.
        if resources.get(section).find(resource).is_none() {
            edits.set(resources.get(section).get(resource), &**quantity);
        }
    }
}

fn probes(container: Field, takes_requests: bool, edits: &mut Edits) {
    let readiness = container.get("readinessProbe");
    if takes_requests && !PROBE_HANDLERS.iter().any(|handler| readiness.get(handler).exists()) {
        edits.set(readiness.get("tcpSocket"), json!({"port": 0}));
    }
    if takes_requests || readiness.exists() {
        if_zero(readiness.get("successThreshold"), 1, edits);
    }
    // Without a period, queue-proxy probes as fast as it can, and these two have no meaning.
    if readiness.get("periodSeconds").as_i64().unwrap_or(0) != 0 {
        if_zero(readiness.get("failureThreshold"), 3, edits);
        if_zero(readiness.get("timeoutSeconds"), 1, edits);
    }
    for grpc in PROBES.iter().filter_map(|probe| container.find(probe)?.find("grpc")?.present()) {
        if_absent(grpc.get("service"), "", edits);
    }
}

fn secure(container: Field, needs_seccomp: bool, needs_non_root: bool, release: Release, edits: &mut Edits) {
    let context = container.get("securityContext");
    if_absent(context.get("allowPrivilegeEscalation"), false, edits);
    if needs_seccomp {
        if_blank(context.get("seccompProfile").get("type"), "RuntimeDefault", edits);
    }
    // Until 1.19 it overrules even a container that says false.
    let non_root = context.get("runAsNonRoot");
    if needs_non_root && (!non_root.exists() || release <= V1_19 && !non_root.is_true()) {
        edits.set(non_root, true);
    }
    let capabilities = context.get("capabilities");
    if !capabilities.exists() {
        edits.set(capabilities.get("drop"), ["ALL"]);
        if container.get("ports").items().any(|port| port.get("containerPort").as_i64().unwrap_or(0) < 1024) {
            edits.set(capabilities.get("add"), ["NET_BIND_SERVICE"]);
        }
    }
}
