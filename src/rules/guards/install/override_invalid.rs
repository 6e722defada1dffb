use super::FAILS;
use crate::document::syntax::names::is_dns_label;
use crate::rules::guards::prelude::*;
use crate::world::model::workloads::Workload;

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

fn check(serving: &Subject, report: &mut Report) {
    let installation = serving.installation();
    for workload in installation.workloads().filter(|_| serving.installs_known_workloads()) {
        let (name, overrides) = (workload.name, || installation.overrides_of(workload));
        let resources = |parent| items(parent, "resources").find(|it| it.get("container").text() == workload.container);
        let mut entries = Vec::from_iter(overrides().filter_map(resources));
        if entries.is_empty() && !workload.is_job() {
            entries.extend(resources(serving.spec));
        }
        check_resources(workload, &entries, report);
        let labels = overrides().filter_map(|entry| entry.get("labels").find("app"));
        for label in labels.filter(|label| label.text() != name && !workload.is_job()) {
            let message =
                say!("the selector of {name} needs this label as it is shipped, {FAILS}", "Use another label");
            report.flag(label, message);
        }
    }
    for budget in serving.spec.get("podDisruptionBudgets").items() {
        if let Some(max) = budget.get("maxUnavailable").present().filter(|_| budget.get("minAvailable").exists()) {
            report.flag(max, say!("a budget cannot have both this and minAvailable, {FAILS}", "Remove one"));
        }
    }
    let [kind, name] = ["type", "name"].map(|key| serving.spec.get("controller-custom-certs").get(key));
    if kind.text().is_empty() && name.text().is_empty() {
        return;
    }
    if !["ConfigMap", "Secret"].contains(&kind.text()) {
        report.flag(kind, say!("the operator does not know the type {kind}, {FAILS}", "Use ConfigMap or Secret"));
    } else if !is_dns_label(&format!("custom-certs-{}", name.text().to_ascii_lowercase())) {
        let message = say!(
            "the operator makes a volume's name from {name}, {FAILS}",
            "Use a name of 1 to 50 characters, without dots"
        );
        report.flag(name, message);
    }
}

/// Later entries win.
fn check_resources<'a>(workload: &Workload, entries: &[Field<'a>], report: &mut Report) {
    let Workload { name, cpu, memory, .. } = workload;
    for (resource, shipped) in [("cpu", cpu), ("memory", memory)] {
        let [request, limit] =
            ["requests", "limits"].map(|bound| entries.iter().rev().find_map(|it| it.get(bound).find(resource)));
        let amount = |field: Option<Field<'a>>, shipped| {
            field.map_or_else(|| Amount::parse(shipped, Effective::Unset), Amount::of)
        };
        if let (Some(field), Some(asked), Some(allowed)) =
            (request.or(limit), amount(request, shipped[0]), amount(limit, shipped[1]))
            && asked.milli > allowed.milli
        {
            let [of_request, of_limit] = [request, limit].map(|field| if field.is_some() { "" } else { " as shipped" });
            let message = say!(
                "the {resource} request of {name}, {asked}{of_request}, would be above its limit, {allowed}{of_limit}, {FAILS}",
                "Set both"
            );
            report.flag(field, message);
        }
    }
}
