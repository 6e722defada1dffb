use super::sections::Section;
use crate::document::Field;
use crate::document::syntax::resemblance::{likeliest, nearest};
use crate::knative::config::key::Successor;
use crate::knative::config::{ConfigMap, Key};
use crate::knative::ingress_class::is_on_openshift;
use crate::knative::release::Release;
use crate::rules::guards::{Findings, Subject, or_did_you_mean};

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

fn check(subject: &Subject, findings: &mut Findings) {
    let release = subject.release();
    // A newer release, OpenShift's build and custom manifests all have keys that we do not know.
    let knows_every_key =
        release <= Release::NEWEST && !is_on_openshift(subject.object) && !subject.has_own_manifests();
    for section @ Section { map, .. } in subject.sections().into_iter().filter(|section| section.map.is_closed()) {
        for (name, field) in section.entries() {
            match map.key(name) {
                Some(key) if release.nearest_known() < key.releases.first && !prepares_upgrade(key, subject) => {
                    let (first, used) = (key.releases.first, release);
                    findings.flag(
                        field,
                        format_args!(
                            "Knative {used} does not read this key yet, so it has no effect. It needs {first} or later"
                        ),
                    );
                }
                Some(_) if map == ConfigMap::Logging => check_component(name, field, findings),
                Some(_) => {}
                // `config-key-misplaced` has the word.
                None if Key::anywhere(name).next().is_some() => {}
                None if findings.is_full() => return,
                None => {
                    let names = map.keys_in(release.nearest_known()).map(Key::name).filter(|name| !name.ends_with('*'));
                    // An annotation is often pasted whole.
                    let meant = likeliest(name.rsplit('/').next().unwrap_or(name), names);
                    if meant.is_some() || knows_every_key {
                        let advice = or_did_you_mean(meant, "Remove it");
                        findings.flag(
                            field,
                            format_args!("nothing reads this key of {map}, so it has no effect. {advice}"),
                        );
                    }
                }
            }
        }
    }
}

/// Before an upgrade, a key's successor is rightly set beside it.
fn prepares_upgrade(key: &Key, subject: &Subject) -> bool {
    let mut keys = ConfigMap::ALL.iter().flat_map(|map| map.keys());
    subject.policy.upgrade_to.is_some_and(|target| key.releases.contains(target))
        || keys.any(|old| old.successor.and_then(Successor::key) == Some(key) && subject.written(old).is_some())
}

fn check_component(name: &str, field: Field, findings: &mut Findings) {
    let Some(component) = name.strip_prefix("loglevel.").filter(|it| !COMPONENTS.contains(it)) else { return };
    let by_its_deployment = (component == "autoscaler-hpa").then_some("hpaautoscaler");
    if let Some(meant) = by_its_deployment.or_else(|| nearest(component, COMPONENTS)) {
        findings.flag(
            field,
            format_args!("no component has this name, so the level has no effect. Did you mean loglevel.{meant}?"),
        );
    }
}
