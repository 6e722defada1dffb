use super::workloads::Workload;
use crate::document::Field;
use crate::document::syntax::names::is_dns_label;
use crate::knative::schema::quantity_text;
use crate::rules::guards::workload::effective::over_limit;
use crate::rules::guards::{Findings, Subject};

guard! {
    /// An override gives an object that Kubernetes refuses, so the install fails
    ///
    /// The operator merges resources key by key into the shipped ones, so a low limit alone can end up under the
    /// shipped request. A PodDisruptionBudget takes only one of `minAvailable` and `maxUnavailable`. `controller-
    /// custom-certs` needs the type `ConfigMap` or `Secret`. The label `app` must go on matching its Deployment's
    /// selector.
    id: "override-invalid",
    judges: &[KnativeServing],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   workloads:
     - name: activator
       resources:
         - container: activator
+          requests: {cpu: 100m}
           limits: {cpu: 200m}
",
}

const FAILS: &str = "so the install would fail";

fn check(serving: &Subject, findings: &mut Findings) {
    for workload in serving.installed_workloads().filter(|_| serving.installs_known_workloads()) {
        let is_its = |entry: &Field| entry.get("container").text() == workload.container;
        let own: Vec<_> =
            serving.overrides_of(workload).filter_map(|it| it.get("resources").items().find(is_its)).collect();
        let shared =
            serving.spec.get("resources").items().find(is_its).filter(|_| own.is_empty() && !workload.is_job());
        check_resources(workload, &[own, Vec::from_iter(shared)].concat(), findings);
        let labels = serving.overrides_of(workload).filter_map(|entry| entry.get("labels").find("app"));
        for label in labels.filter(|label| label.text() != workload.name && !workload.is_job()) {
            findings.flag(
                label,
                format_args!(
                    "the selector of {} needs this label as it is shipped, {FAILS}. Use another label",
                    workload.name
                ),
            );
        }
    }
    for budget in serving.spec.get("podDisruptionBudgets").items() {
        if let Some(max) = budget.get("maxUnavailable").present().filter(|_| budget.get("minAvailable").exists()) {
            findings.flag(max, format_args!("a budget cannot have both this and minAvailable, {FAILS}. Remove one"));
        }
    }
    let [kind, name] = ["type", "name"].map(|key| serving.spec.get("controller-custom-certs").get(key));
    if kind.text().is_empty() && name.text().is_empty() {
        return;
    }
    if !["ConfigMap", "Secret"].contains(&kind.text()) {
        findings
            .flag(kind, format_args!("the operator does not know the type {kind}, {FAILS}. Use ConfigMap or Secret"));
    } else if !is_dns_label(&format!("custom-certs-{}", name.text().to_ascii_lowercase())) {
        let message = format_args!(
            "the operator makes a volume's name from {name}, {FAILS}. Use a name of 1 to 50 characters, without dots"
        );
        findings.flag(name, message);
    }
}

/// Later entries win.
fn check_resources(workload: &Workload, entries: &[Field], findings: &mut Findings) {
    for (resource, shipped) in [("cpu", workload.cpu), ("memory", workload.memory)] {
        let [request, limit] =
            ["requests", "limits"].map(|bound| entries.iter().rev().find_map(|it| it.get(bound).find(resource)));
        let [asked, allowed] =
            [(request, shipped[0]), (limit, shipped[1])].map(|(it, shipped)| it.map_or(shipped.into(), quantity_text));
        if let (Some(field), Some((asked, allowed))) = (request.or(limit), over_limit(&asked, &allowed)) {
            let [of_request, of_limit] = [request, limit].map(|field| if field.is_some() { "" } else { " as shipped" });
            let message = format_args!(
                "the {resource} request of {}, {asked}{of_request}, would be above its limit, {allowed}{of_limit}, {FAILS}. Set both",
                workload.name
            );
            findings.flag(field, message);
        }
    }
}
