use crate::document::syntax::resemblance::{likeliest, nearest};
use crate::knative::config::key::Successor;
use crate::knative::ingress_class::is_on_openshift;
use crate::rules::guards::prelude::*;

guard! {
    /// Nothing reads this ConfigMap key
    ///
    /// Knative and its ingress plugins pass over a key that they do not know, so a misspelt setting keeps its default.
    /// The finding suggests the nearest key. A key that only a later release reads is reported with that release.
    id: "config-key-unknown",
    judges: &[ConfigMap, KnativeServing],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-autoscaler, namespace: knative-serving}
 data:
-  stableWindow: 90s
+  stable-window: 90s
",
}

/// Any component can have a log level, so only near misses of these are reported.
const COMPONENTS: [&str; 10] = [
    "activator",
    "autoscaler",
    "controller",
    "hpaautoscaler",
    "net-contour-controller",
    "net-gateway-api-controller",
    "net-istio-controller",
    "net-kourier-controller",
    "queueproxy",
    "webhook",
];

fn check(subject: &Subject, report: &mut Report) {
    for (field, map, state) in &subject.keys().settings {
        let (release, name) = (subject.release(), field.key());
        match state {
            _ if report.is_full() => return,
            State::Early(key) if !prepares_upgrade(key, subject) => {
                let message = say!(
                    "Knative {release} does not read this key yet, so it has no effect",
                    ("It needs {} or later", key.releases.first)
                );
                report.flag(*field, message);
            }
            State::Read(_) if *map == ConfigMap::Logging => check_component(name, *field, report),
            State::Unknown => {
                let names = map.keys_in(release.nearest_known()).map(Key::name).filter(|name| !name.ends_with('*'));
                // An annotation is often pasted whole.
                let meant = likeliest(name.rsplit('/').next().unwrap_or(name), names);
                // A newer release, OpenShift's build and custom manifests all have keys that we do not know.
                if meant.is_some()
                    || (release <= Release::NEWEST && !is_on_openshift(subject.object) && !subject.has_own_manifests())
                {
                    let advice = or_did_you_mean(meant, "Remove it");
                    report.flag(*field, say!("nothing reads this key of {map}, so it has no effect", "{advice}"));
                }
            }
            _ => {}
        }
    }
}

/// Before an upgrade, a key's successor is rightly set beside it.
fn prepares_upgrade(key: &Key, subject: &Subject) -> bool {
    let mut keys = ConfigMap::ALL.iter().flat_map(|map| map.keys());
    subject.policy.upgrade_to.is_some_and(|target| key.releases.contains(target))
        || keys.any(|old| old.successor.and_then(Successor::key) == Some(key) && subject.written(old).is_some())
}

fn check_component(name: &str, field: Field, report: &mut Report) {
    let Some(component) = name.strip_prefix("loglevel.").filter(|it| !COMPONENTS.contains(it)) else { return };
    let by_its_deployment = (component == "autoscaler-hpa").then_some("hpaautoscaler");
    if let Some(meant) = by_its_deployment.or_else(|| nearest(component, COMPONENTS)) {
        let message = say!("no component has this name, so the level has no effect", "Did you mean loglevel.{meant}?");
        report.flag(field, message);
    }
}
