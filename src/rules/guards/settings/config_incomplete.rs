use std::cell::LazyCell;

use crate::knative::config::setting::Setting;
use crate::knative::config::table::{features, gc, kourier, observability};
use crate::rules::guards::prelude::*;

guard! {
    /// A setting does nothing, or breaks, without another one
    ///
    /// Some keys are read only beside another key of the same ConfigMap. With both retention times of config-gc
    /// disabled, for example, old Revisions are limited only by `max-non-active-revisions`, which is 1000 unless set.
    id: "config-incomplete",
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-gc, namespace: knative-serving}
 data:
   retain-since-create-time: disabled
   retain-since-last-active-time: disabled
+  max-non-active-revisions: "30"
"#,
}

/// A key, the key that it needs, and what happens without that.
const COMPANIONS: [(&Key, &Key, &str); 7] = [
    (observability::REQUEST_LOG_TEMPLATE, observability::REQUEST_LOG, "no request would be logged"),
    (observability::TRACING_PROTOCOL, observability::SAMPLING_RATE, "no request would be traced"),
    (features::VOLUME_CLAIM_WRITE, features::VOLUME_CLAIM, "no Service could mount a volume claim at all"),
    (kourier::AUTH_HOST, kourier::AUTH_PROTOCOL, "Kourier would exit at its next restart"),
    (kourier::CERTS_SECRET, kourier::CERTS_NAMESPACE, "Kourier would not use the certificate"),
    (kourier::CERTS_NAMESPACE, kourier::CERTS_SECRET, "Kourier would not use the certificate"),
    (observability::PROBE_REQUEST_LOG, observability::REQUEST_LOG, "no probe would be logged"),
];

fn check(subject: &Subject, report: &mut Report) {
    let is_set = |setting: Setting| {
        setting.is_on()
            || (setting.is_written()
                && !["", "false", "disabled", "none"].contains(&&*setting.text.to_ascii_lowercase()))
    };
    for section in subject.sections() {
        let settings = LazyCell::new(|| subject.settings_after(&[section.map]));
        let read_beside = section.map.keys().filter_map(|key| Some((key, key.companion?, "this has no effect")));
        let needed = COMPANIONS.into_iter().filter(|(key, ..)| key.map == section.map);
        for (key, companion, effect) in read_beside.chain(needed) {
            let Some(field) = subject.written(key) else { continue };
            // A companion that is written as off was turned off on purpose.
            let is_chosen = companion.map == ConfigMap::Observability && settings.get(companion).is_written();
            if is_set(settings.get(key)) && !is_set(settings.get(companion)) && !is_chosen {
                report.flag(field, say!(("{} is not set, so {effect}", companion.name()), "Set that too"));
            }
        }
        if section.map == ConfigMap::Gc
            && [gc::SINCE_CREATED, gc::SINCE_ACTIVE].iter().all(|key| settings.get(key).word() == "disabled")
            && !settings.get(gc::MAX_REVISIONS).is_written()
        {
            let message = say!(
                "both retention times are disabled, so no Revision would be collected until a Service has 1000",
                "Set this key to the number to keep, or to disabled"
            );
            report.flag(section.data.get(gc::MAX_REVISIONS.name()), message);
        }
    }
}
