//! One container.

use super::volume::Volumes;
use super::{probe, security};
use crate::document::Field;
use crate::document::syntax::{Listed, image};
use crate::finding::Report;
use crate::knative::config::features::Features;
use crate::knative::config::table::features as flags;
use crate::knative::schema::pod::{CONTAINER, ENV_SOURCE, PORT, RESOURCES};
use crate::rules::stock::expect::{self, Gate};
use crate::world::model::SIDECAR;

/// queue-proxy listens on these.
const RESERVED_PORTS: [i64; 6] = [8008, 8012, 8013, 8022, 9090, 9091];
const SOURCE_GATES: &[Gate] = &[("fieldRef", flags::FIELD_REF), ("resourceFieldRef", flags::FIELD_REF)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Serving,
    Sidecar,
    Init,
}

/// Each of `containers`, with its role. One takes the requests if it is alone, or has a port.
pub fn with_roles(containers: Field<'_>) -> impl Iterator<Item = (Field<'_>, Role)> {
    let is_alone = containers.items().nth(1).is_none();
    let role = move |it: Field| if is_alone || !it.get("ports").is_empty() { Role::Serving } else { Role::Sidecar };
    containers.items().map(move |container| (container, role(container)))
}

pub fn check(container: Field, role: Role, volumes: &Volumes, features: &Features, report: &mut Report) {
    expect::supported(container, CONTAINER, report);
    let (name, image) = (container.get("name"), container.get("image"));
    if name.text() == SIDECAR {
        report.error(name, say!("{name} is the name of Knative's own sidecar", "Choose another"));
    }
    if let Some(fault) = expect::text(image, report).and_then(image::fault) {
        report.error(image, format_args!("{image} is not an image reference: {fault}"));
    }
    container.get("env").items().for_each(|variable| env(variable, role, features, report));
    for source in container.get("envFrom").items() {
        expect::exactly_one(source, &["configMapRef", "secretRef"], report);
    }
    container.get("ports").items().for_each(|item| port(item, role, report));
    expect::supported(container.get("resources"), RESOURCES, report);
    expect::word_if_any(container.get("terminationMessagePolicy"), &["File", "FallbackToLogsOnError"], report);
    probe::check(container, role, features, report);
    security::of_container(container.get("securityContext"), features, report);
    volumes.check_mounts(container.get("volumeMounts"), features, report);
}

fn env(variable: Field, role: Role, features: &Features, report: &mut Report) {
    let name = variable.get("name");
    match expect::text(name, report) {
        Some("PORT") if role == Role::Serving => {
            let message =
                say!("{name} is set by Knative", "Remove it, and choose the port with ports[0].containerPort");
            report.error(name, message);
        }
        Some("K_SERVICE" | "K_CONFIGURATION" | "K_REVISION") => {
            report.error(name, say!("{name} is set by Knative", "Remove it, or choose another name"));
        }
        _ => {}
    }
    if let Some(source) = variable.find("valueFrom") {
        expect::supported_with(source, ENV_SOURCE, SOURCE_GATES, features, report);
    }
}

fn port(port: Field, role: Role, report: &mut Report) {
    expect::supported(port, PORT, report);
    let number = port.get("containerPort");
    expect::within(number, 0..=65535, report);
    if number.as_i64().is_some_and(|number| RESERVED_PORTS.contains(&number)) {
        let message =
            say!("{number} is taken by Knative's sidecar", ("Use a port other than {}", Listed(&RESERVED_PORTS)));
        report.error(number, message);
    }
    if role != Role::Init {
        expect::word_if_any(port.get("protocol"), &["TCP"], report);
        expect::word_if_any(port.get("name"), &["http1", "h2c"], report);
    }
}
