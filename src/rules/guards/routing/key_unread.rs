use crate::document::syntax::resemblance::{is_near, likeliest, squash};
use crate::knative::config::table::deployment::RUNTIME_CLASSES;
use crate::knative::config::table::network::DOMAIN_TEMPLATE;
use crate::knative::keys::SIDECAR_PREFIX;
use crate::knative::release::V1_19;
use crate::rules::guards::prelude::*;

guard! {
    /// Nothing reads this label or annotation under one of Knative's domains
    ///
    /// Knative passes over a key that it does not know, even under its own domains. The guard knows every key of
    /// Serving and of the ingress plugins. It says where the setting belongs if the name is that of a field or a
    /// ConfigMap key. Keys of Eventing, `kn`, `func` and other autoscalers pass, and so do those that config-domain or
    /// a template selects by.
    id: "key-unread",
    judges: &[Service, Route, Configuration, DomainMapping],
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
-    metadata:
-      annotations:
-        serving.knative.dev/revision-timeout-seconds: "45"
     spec:
+      timeoutSeconds: 45
       containers: [{image: example.com/cart}]
"#,
}

/// The domains of which we know every key.
const CLOSED: [&str; 7] = [
    "serving.knative.dev",
    "autoscaling.knative.dev",
    "networking.knative.dev",
    "features.knative.dev",
    "queue.sidecar.serving.knative.dev",
    "kourier.knative.dev",
    "contour.networking.knative.dev",
];

/// Names that people take from a ConfigMap or from the spec, in lower case and without dashes, and where each belongs.
const HOMES: &[(&[&str], &str)] = &[
    (&["revisiontimeoutseconds", "timeoutseconds", "timeout"], "spec.template.spec.timeoutSeconds"),
    (
        &["revisionresponsestarttimeoutseconds", "responsestarttimeoutseconds"],
        "spec.template.spec.responseStartTimeoutSeconds",
    ),
    (&["revisionidletimeoutseconds", "idletimeoutseconds"], "spec.template.spec.idleTimeoutSeconds"),
    (&["containerconcurrency"], "spec.template.spec.containerConcurrency"),
    (&["stablewindow"], "autoscaling.knative.dev/window"),
    (&["containerconcurrencytargetdefault", "requestspersecondtargetdefault"], "autoscaling.knative.dev/target"),
    (&["containerconcurrencytargetpercentage"], "autoscaling.knative.dev/target-utilization-percentage"),
    (&["podautoscalerclass"], "autoscaling.knative.dev/class"),
    (&["enablescaletozero", "minreplicas"], "autoscaling.knative.dev/min-scale"),
    (&["maxreplicas"], "autoscaling.knative.dev/max-scale"),
];

fn check(subject: &Subject, report: &mut Report) {
    for (field, _, state) in &subject.keys().metadata {
        let (State::Unknown, Some((domain, name))) = (state, field.key().split_once('/')) else { continue };
        let is_closed = CLOSED.contains(&domain);
        let is_ours = is_closed || domain == "knative.dev" || CLOSED.iter().any(|it| is_near(domain, it));
        if !is_ours || has_another_reader(field.key(), subject) {
            continue;
        }
        // A newer release has keys that we do not know.
        let is_unread = is_closed && subject.release() <= Release::NEWEST;
        if let Some(advice) = advice(domain, name).or_else(|| is_unread.then(|| "Remove it".into())) {
            let message = say!("nothing in Knative reads this key, so it has no effect", "{advice}");
            report.flag(*field, message).explains(*field);
        }
    }
}

fn has_another_reader(key: &str, subject: &Subject) -> bool {
    let settings = subject.settings();
    (key.starts_with("autoscaling.") && (is_kedas(key) || subject.template().autoscaler() == Autoscaler::Other))
        || (key == keys::DRY_RUN_OPT_IN && settings.release <= V1_19)
        || settings.domains.iter().flat_map(|(_, selector)| selector).any(|(label, _)| label == key)
        || [DOMAIN_TEMPLATE, RUNTIME_CLASSES].iter().any(|setting| settings.get(setting).text.contains(key))
}

fn advice(domain: &str, name: &str) -> Option<String> {
    let squashed = squash(name);
    if let Some((_, home)) = HOMES.iter().find(|(names, _)| names.contains(&&*squashed)) {
        return Some(format!("Use {home}"));
    }
    let has = |words: &[&'static str]| words.iter().copied().find(|word| squashed.contains(&squash(word)));
    if let (Some(resource), Some(bound)) = (has(&["cpu", "memory", "ephemeral-storage"]), has(&["request", "limit"]))
        && (domain.contains("sidecar") || squashed.contains("sidecar"))
    {
        return Some(format!("Use {SIDECAR_PREFIX}{resource}-resource-{bound}"));
    }
    let known = || {
        Annotation::all()
            .filter(|row| row.place() != Place::Labels)
            .flat_map(|row| row.spellings)
            .filter_map(|key| Some((*key, key.split_once('/')?.1)))
    };
    let same_name = known().find(|(_, known)| squash(known) == squashed);
    match (same_name, Key::anywhere(name).next()) {
        (None, Some(setting)) => Some(format!("It can be set only for the whole cluster, as {setting}")),
        _ => {
            let meant = likeliest(name, known().map(|(_, name)| name))?;
            Some(format!("Did you mean the annotation {}?", known().find(|(_, name)| *name == meant)?.0))
        }
    }
}
