use std::collections::HashSet;

use crate::knative::config::table::deployment::SIDECAR_IMAGE;
use crate::rules::guards::prelude::*;
use crate::world::model::workloads::{PER_CONTAINER, Workload};

guard! {
    /// An override matches, and still changes nothing
    ///
    /// The key `queue-proxy` of `registry.override` does not change the sidecar's image, which comes from config-
    /// deployment. Of two entries for one container, the operator reads the first. It skips `spec.resources` for a
    /// workload that has resources of its own, and it cannot scale a Deployment with an autoscaler to zero.
    id: "override-ineffective",
    judges: &[KnativeServing],
    reads: &[ConfigMap],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   registry:
     override:
       queue-proxy: mirror.example.com/queue:1.23.0
+  config:
+    deployment:
+      queue-sidecar-image: mirror.example.com/queue:1.23.0
",
}

fn check(serving: &Subject, report: &mut Report) {
    let installation = serving.installation();
    if let Some(image) = serving.spec.get("registry").get("override").find(SIDECAR)
        && serving.written(SIDECAR_IMAGE).is_none()
        && serving.installs_known_workloads()
        && serving.settings_after(&[ConfigMap::Deployment]).get(SIDECAR_IMAGE).text != image.text()
    {
        let message = say!(
            "this changes only a hint for image caches, so each Pod would still pull the shipped queue-proxy",
            "Also set spec.config.deployment.queue-sidecar-image"
        );
        report.flag(image, message);
    }
    check_repeats(serving.spec.get("resources"), report);
    for entry in installation.overrides() {
        PER_CONTAINER.iter().for_each(|list| check_repeats(entry.get(list), report));
        for unread in ["version", "volumeMounts"].iter().filter_map(|name| entry.find(name)?.present()) {
            report.flag(unread, say!("the operator accepts this field and never reads it", "Remove it"));
        }
        let has_autoscaler = Workload::named(entry.get("name").text()).is_some_and(|it| it.budget.is_some());
        if has_autoscaler && entry.get("replicas").as_i64() == Some(0) {
            let message = say!(
                "this workload has an autoscaler, whose minimum the operator only raises, so one Pod would still run",
                "Remove it"
            );
            report.flag(entry.get("replicas"), message);
        }
    }
    let has_own =
        |it: &&'static Workload| installation.overrides_of(it).any(|entry| !entry.get("resources").is_empty());
    let (own, others): (Vec<_>, Vec<_>) = installation.workloads().partition(has_own);
    for name in serving.spec.get("resources").items().map(|entry| entry.get("container")) {
        let [own, other] = [&own, &others].map(|all| all.iter().find(|it| it.container == name.text()));
        if let (Some(own), None) = (own, other) {
            let message = say!(
                ("{} has resources under spec.workloads, so the operator skips this entry", own.name),
                "Move it there"
            );
            report.flag(name, message);
        }
    }
    for budget in serving.spec.get("podDisruptionBudgets").items() {
        if !budget.get("minAvailable").exists() && !budget.get("maxUnavailable").exists() {
            let message = say!(
                "the operator reads only minAvailable and maxUnavailable, so this entry has no effect",
                "Set one of them"
            );
            report.flag(budget, message);
        }
    }
}

fn check_repeats(list: Field, report: &mut Report) {
    let mut seen = HashSet::new();
    for name in list.items().map(|item| item.get("container")).filter(|name| !seen.insert(name.text())) {
        let message =
            say!("the operator reads only the first entry for {name}, so this one has no effect", "Merge them");
        report.flag(name, message);
    }
}
