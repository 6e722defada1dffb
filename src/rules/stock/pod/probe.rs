//! A container's probes.

use super::container::Role;
use crate::document::Field;
use crate::document::syntax::{Listed, Quoted};
use crate::finding::Report;
use crate::knative::config::features::Features;
use crate::knative::config::table::features as flags;
use crate::knative::release::{V1_21, V1_23};
use crate::knative::schema::Empty;
use crate::knative::schema::pod::PROBE;
use crate::rules::stock::expect;

pub const PROBES: &[&str] = &["readinessProbe", "livenessProbe", "startupProbe"];
pub const HANDLERS: &[&str] = &["httpGet", "tcpSocket", "exec", "grpc"];

pub fn check(container: Field, role: Role, features: &Features, report: &mut Report) {
    for probe in PROBES.iter().filter_map(|name| container.find(name)?.present()) {
        match role {
            Role::Init => report.error(probe, say!("an init container cannot have a probe", "Remove it")),
            _ if features.release < V1_23 && probe.key() == "startupProbe" => {}
            Role::Sidecar if !features.is_on(flags::SIDECAR_PROBES) => refuse_on_sidecar(probe, features, report),
            _ => {
                expect::exactly_one(probe, HANDLERS, report);
                if features.release < V1_21 {
                    expect::supported(probe, PROBE, report);
                }
                for handler in ["httpGet", "tcpSocket"].iter().filter_map(|name| probe.find(name)?.present()) {
                    port(handler.get("port"), container, role, report);
                }
                if probe.key() == "readinessProbe" {
                    readiness_timing(probe, report);
                }
            }
        }
    }
}

/// An empty probe gets through.
fn refuse_on_sidecar(probe: Field, features: &Features, report: &mut Report) {
    let is_set =
        |(key, value): &(&str, Field)| PROBE.member(key).is_some_and(|member| member.is_set(*value, Empty::Set));
    let set: Vec<_> = probe.members().filter(is_set).map(|(key, _)| key).collect();
    if !set.is_empty() {
        let what = format_args!("a probe on a container without a port (here with {})", Listed(&set));
        expect::feature(probe, what, flags::SIDECAR_PROBES, features, report);
    }
}

fn port(port: Field, container: Field, role: Role, report: &mut Report) {
    if role == Role::Sidecar {
        if port.text().is_empty() && port.as_i64().unwrap_or(0) == 0 {
            report.error(port, "port is required, since this container has no port of its own");
        }
    } else if !port.text().is_empty() {
        let named = container.get("ports").items().next().map(|port| port.get("name").text());
        let name = named.filter(|name| !name.is_empty()).unwrap_or("http");
        if port.text() != name {
            let message = say!(
                "{port} is not the name of the container's port",
                ("Use {} or a number, or remove it", Quoted(name))
            );
            report.error(port, message);
        }
    }
}

fn readiness_timing(probe: Field, report: &mut Report) {
    let period = probe.get("periodSeconds");
    expect::at_least(period, 0, report);
    expect::at_least(probe.get("initialDelaySeconds"), 0, report);
    expect::at_least(probe.get("successThreshold"), 1, report);
    for field in [probe.get("failureThreshold"), probe.get("timeoutSeconds")] {
        if period.as_i64().unwrap_or(0) != 0 {
            expect::at_least(field, 1, report);
        } else if field.as_i64().unwrap_or(0) != 0 {
            let message =
                say!("{field} has no meaning without a period", "Set periodSeconds to 1 or more, or remove this");
            report.error(field, message);
        }
    }
}
