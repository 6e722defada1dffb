use crate::rules::guards::prelude::*;
use crate::world::model::workloads::Workload;

guard! {
    /// The number of replicas leaves no Pod that a node drain may evict
    ///
    /// The activator, the webhook and Kourier's gateway ship with a PodDisruptionBudget of `minAvailable: 80%`, which
    /// Kubernetes rounds up. With two, three or four replicas, that is all of them. A node drain, and so a cluster
    /// upgrade, then waits for ever. One replica blocks a drain too, but that is how Knative ships, so it is not
    /// reported.
    id: "drain-blocked",
    judges: &[KnativeServing],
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

fn check(serving: &Subject, report: &mut Report) {
    let for_all = serving.spec.get("high-availability").get("replicas");
    let mut blocked_by_all = Vec::new();
    for workload in serving.installation().workloads().filter(|_| serving.installs_known_workloads()) {
        let own =
            serving.installation().overrides_of(workload).filter_map(|entry| entry.get("replicas").present()).last();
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
    let (budget, replicas) = (workload.budget?, replicas.as_i64().filter(|count| (1..=1000).contains(count))?);
    let share = |percent: i64| (percent.clamp(0, 100) * replicas + 99) / 100;
    let pods = |field: Field| field.as_i64().or_else(|| field.text().strip_suffix('%')?.parse().ok().map(share));
    let own = serving.spec.get("podDisruptionBudgets").items().filter(|it| it.get("name").text() == budget).last();
    let [min, max] = ["minAvailable", "maxUnavailable"].map(|key| own.and_then(|own| pods(own.get(key))));
    if replicas == 1 && min <= Some(1) {
        return None;
    }
    max.map_or(min.unwrap_or(share(SHIPPED_PERCENT)) >= replicas, |max| max == 0).then_some(budget)
}

fn flag(replicas: Field, budgets: &[&str], report: &mut Report) {
    let message = say!(
        ("with {replicas} replicas, {} would let no Pod be evicted, so a node drain would hang", Listed(budgets)),
        "Give each a lower minAvailable in spec.podDisruptionBudgets"
    );
    report.flag(replicas, message);
}
