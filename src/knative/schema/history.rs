//! How the fields of older releases differ from the tables, which are the newest release's.
//!
//! A place is a path with dots. `*` is any item or member, `#` is any item, and `a|b` is either name.

use crate::document::{Edits, Field, Path};
use crate::finding::Report;
use crate::knative::release::{Release, V1_21, V1_22};
use crate::knative::{Kind, Object};

/// Fields of a Pod that Knative does not support, by the first release whose Kubernetes types have them. An older one
/// drops them unseen. No `*` here, as each removal would hold a copy of a key of any length.
const POD_FIELDS: &[(Release, &str)] = &[
    (V1_21, "hostnameOverride"),
    (V1_21, "containers|initContainers.#.restartPolicyRules"),
    (V1_21, "containers|initContainers.#.env.#.valueFrom.fileKeyRef"),
    (V1_21, "volumes.#.projected.sources.#.podCertificate"),
    (V1_22, "workloadRef"),
];

/// Fields of a KnativeServing's spec, by the first operator whose CRD has them.
const OPERATOR_FIELDS: &[(Release, &str)] = &[
    (V1_22, "clusterProfileRef|resources"),
    (V1_22, "ingress.gateway-api"),
    (V1_22, "ingress.istio.*.servers.*.bind|defaultEndpoint|name"),
    (V1_22, "ingress.istio.*.servers.*.tls.caCertificates|privateKey|serverCertificate|subjectAltNames"),
    (V1_22, "ingress.istio.*.servers.*.tls.cipherSuites|maxProtocolVersion|minProtocolVersion"),
    (V1_22, "ingress.istio.*.servers.*.tls.verifyCertificateHash|verifyCertificateSpki"),
    (V1_22, "podDisruptionBudgets.*.selector|unhealthyPodEvictionPolicy"),
    (V1_22, "deployments.*.version|volumeMounts"),
    (V1_22, "workloads.*.volumeMounts.*.recursiveReadOnly"),
    (V1_22, "workloads|deployments.*.env.*.envVars.*.valueFrom.fileKeyRef"),
    (V1_22, "workloads|deployments.*.resources.*.claims"),
    (V1_22, "workloads|deployments.*.resources.*.limits|requests.ephemeral-storage"),
    (V1_22, "workloads|deployments.*.topologySpreadConstraints.*.matchLabelKeys|minDomains"),
    (V1_22, "workloads|deployments.*.topologySpreadConstraints.*.nodeAffinityPolicy|nodeTaintsPolicy"),
    (V1_22, "workloads|deployments.*.affinity.*.*.*.matchLabelKeys|mismatchLabelKeys|namespaceSelector"),
    (
        V1_22,
        "workloads|deployments.*.affinity.*.*.*.podAffinityTerm.matchLabelKeys|mismatchLabelKeys|namespaceSelector",
    ),
];

/// Places in a KnativeServing, by the first operator whose CRD makes a demand of them.
const OPERATOR_DEMANDS: &[(Release, &str)] = &[
    (V1_22, "spec.manifests|additionalManifests.*.URL"),
    (V1_22, "spec.workloads|deployments|services|podDisruptionBudgets.*.name"),
    (V1_22, "spec.workloads|deployments.*.resources.*.container"),
    (V1_22, "spec.high-availability.replicas"),
    (V1_22, "spec.controller-custom-certs.name|type"),
    (V1_22, "spec.security.securityGuard"),
    (V1_22, "spec.security.securityGuard.enabled"),
    (V1_22, "spec.ingress.istio.*.servers.*.tls.mode"),
];

/// Removes the fields of a Pod that are younger than the release.
pub fn drop_later_fields(kind: Kind, object: Field, release: Release, edits: &mut Edits) {
    for (_, place) in POD_FIELDS.iter().filter(|(first, _)| release < *first) {
        let pod = match kind {
            Kind::Service | Kind::Configuration => object.spec().get("template").spec(),
            Kind::Revision => object.spec(),
            _ => return,
        };
        each_at(pod, place, &mut |field| edits.remove(field));
    }
}

/// An operator also installs the three releases before its own, so Serving's release only says how old it may be.
pub fn warn_of_later_operator_fields(spec: Field, release: Release, report: &mut Report) {
    for (first, place) in OPERATOR_FIELDS.iter().filter(|(first, _)| release < *first) {
        each_at(spec, place, &mut |field| {
            let name = field.key();
            let message = say!(
                "operators before {first} do not know {name}, and this is Knative {release}",
                "Remove it, unless the operator is {first} or later"
            );
            report.warning(field, message);
        });
    }
}

/// Whether the CRD of every operator that can run this release makes its demand there.
pub fn is_demanded(path: &Path, release: Release) -> bool {
    !OPERATOR_DEMANDS.iter().any(|(first, place)| {
        let mut steps = place.split('.').zip(&path.0);
        release < *first
            && place.split('.').count() == path.0.len()
            && steps.all(|(names, step)| matches(names, step.key()))
    })
}

fn matches(names: &str, key: &str) -> bool {
    names == "*" || names.split('|').any(|name| name == key)
}

fn each_at<'a>(parent: Field<'a>, place: &str, visit: &mut dyn FnMut(Field<'a>)) {
    let (names, rest) = place.split_once('.').unwrap_or((place, ""));
    let children = parent.members().map(|(_, member)| member).chain(parent.items());
    for child in children.filter(|child| if names == "#" { child.is_item() } else { matches(names, child.key()) }) {
        if rest.is_empty() { visit(child) } else { each_at(child, rest, visit) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;
    use crate::knative::release::V1_20;

    #[test]
    fn later_fields_are_dropped_from_lists_but_not_from_under_a_users_key() {
        let container = json!({"restartPolicyRules": []});
        let revision = json!({"spec": {"containers": [container], "initContainers": {"any": container}}});
        let mut edits = Edits::default();
        drop_later_fields(Kind::Revision, Document::of(&revision).unwrap().root(), V1_20, &mut edits);
        assert_eq!(json!(edits.to_patch()), json!([{"op": "remove", "path": "/spec/containers/0/restartPolicyRules"}]));
    }
}
