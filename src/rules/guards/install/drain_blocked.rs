use crate::rules::guards::prelude::*;
use crate::world::model::workloads::{WORKLOADS, Workload};

guard! {
    /// The number of replicas leaves no Pod that a node drain may evict
    ///
    /// The activator, the webhook and Kourier's gateway ship with a PodDisruptionBudget of `minAvailable: 80%`, which
    /// Kubernetes rounds up. With two, three or four replicas, that is all of them. A node drain, and so a cluster
    /// upgrade, then waits for ever. One replica blocks a drain too, but that is how Knative ships, so it is not
    /// reported unless its autoscaler can never add a second. Without the operator, the finding is on config-network.
    id: "drain-blocked",
    judges: &[ConfigMap, KnativeServing],
    reads: &[KnativeServing, PodDisruptionBudget, HorizontalPodAutoscaler],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   high-availability: {replicas: 2}
+  podDisruptionBudgets:
+    - {name: activator-pdb, minAvailable: 1}
+    - {name: webhook-pdb, minAvailable: 1}
",
}

const SHIPPED_PERCENT: i64 = 80;

fn check(subject: &Subject, report: &mut Report) {
    match subject.kind {
        Kind::KnativeServing if subject.installs_known_workloads() => check_overrides(subject, report),
        Kind::ConfigMap if subject.stands_for_installation() => {
            WORKLOADS.iter().for_each(|it| check_objects(it, subject, report))
        }
        _ => {}
    }
}

fn check_overrides(serving: &Subject, report: &mut Report) {
    let (installation, for_all) = (serving.installation(), serving.spec.get("high-availability").get("replicas"));
    let mut blocked_by_all = Vec::new();
    for workload in installation.workloads() {
        let own = installation.overrides_of(workload).filter_map(|entry| entry.get("replicas").present()).last();
        match (blocking_budget(workload, own.unwrap_or(for_all), serving), own) {
            (Some(budget), Some(own)) => flag(own, &[budget], report),
            (budget, _) => blocked_by_all.extend(budget),
        }
    }
    if !blocked_by_all.is_empty() {
        flag(for_all, &blocked_by_all, report);
    }
}

fn blocking_budget(workload: &Workload, replicas: Field, serving: &Subject) -> Option<&'static str> {
    let (budget, replicas) = (workload.budget?, replicas.as_i64()?);
    let own = serving.spec.get("podDisruptionBudgets").items().filter(|it| it.get("name").text() == budget).last();
    let own = own.unwrap_or(Field::absent(serving.spec));
    let is_as_shipped = replicas == 1 && pods(own.get("minAvailable"), 1) <= Some(1);
    (!is_as_shipped && evicts_none(own, replicas)).then_some(budget)
}

/// In an install without the operator.
fn check_objects(workload: &Workload, network: &Subject, report: &mut Report) {
    let find = |kind, name| network.world.find(kind, network.namespace, name).found();
    let Some(budget) = workload.budget.and_then(|name| find(Kind::PodDisruptionBudget, name)) else { return };
    let Some(autoscaler) = find(Kind::HorizontalPodAutoscaler, workload.name).map(Entry::document) else { return };
    let [min, max] = ["minReplicas", "maxReplicas"].map(|key| autoscaler.root().spec().get(key).as_i64().unwrap_or(1));
    if (min > 1 || max == 1) && evicts_none(budget.document().root().spec(), min) {
        let (name, budget_name) = (workload.name, &budget.meta.name);
        let message = say!(
            "with the {name} held at {min}, {budget_name} would let no Pod be evicted, so a node drain would hang",
            "Give that budget maxUnavailable: 1"
        );
        report.flag(network.name, message).about(name).certainty(Advisory).related(budget.meta);
    }
}

fn evicts_none(budget: Field, replicas: i64) -> bool {
    let [min, max] = ["minAvailable", "maxUnavailable"].map(|key| pods(budget.get(key), replicas));
    (1..=1000).contains(&replicas)
        && max.map_or(min.unwrap_or(share(SHIPPED_PERCENT, replicas)) >= replicas, |max| max == 0)
}

fn pods(field: Field, replicas: i64) -> Option<i64> {
    field.as_i64().or_else(|| Some(share(field.text().strip_suffix('%')?.parse().ok()?, replicas)))
}

fn share(percent: i64, replicas: i64) -> i64 {
    (percent.clamp(0, 100) * replicas.clamp(0, 1000) + 99) / 100
}

fn flag(replicas: Field, budgets: &[&str], report: &mut Report) {
    let message = say!(
        ("with {replicas} replicas, {} would let no Pod be evicted, so a node drain would hang", Listed(budgets)),
        "Give each a lower minAvailable in spec.podDisruptionBudgets"
    );
    report.flag(replicas, message);
}
