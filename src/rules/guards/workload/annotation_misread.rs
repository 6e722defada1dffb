use crate::document::Field;
use crate::document::syntax::{boolean, duration};
use crate::knative::Kind;
use crate::knative::config::table::{features, network};
use crate::knative::ingress_class::Plugin;
use crate::knative::keys::{self, autoscaling};
use crate::rules::guards::settings::config_value_misread::certificate_class_meant_by;
use crate::rules::guards::{Findings, Subject};

guard! {
    /// An annotation is accepted, and then does not do what it says
    ///
    /// Some switches take the word `enabled`, and others the word `true`. Any other text, such as `yes`, silently means
    /// off. Some annotations work only while a feature flag allows them, or only under one ingress plugin. A `rollout-
    /// duration` of zero does not turn off the cluster's default.
    id: "annotation-misread",
    judges: &[Service, Route, Configuration, DomainMapping],
    fixable: true,
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     metadata:
       annotations:
-        features.knative.dev/http-full-duplex: "true"
+        features.knative.dev/http-full-duplex: enabled
     spec:
       containers: [{image: example.com/cart}]
"#,
}

const ALGORITHMS: [&str; 3] = ["linear", "weighted-exponential", "weightedExponential"];

fn check(subject: &Subject, findings: &mut Findings) {
    let settings = subject.settings;
    for (key, field) in subject.template_annotations.members().filter(|(key, _)| key.contains(".knative.dev/")) {
        let value = field.text();
        if key == keys::NO_GC[0] {
            check_switch(field, "true", findings);
        } else if key == keys::POD_INFO[0] && value.eq_ignore_ascii_case("enabled") {
            if let Some(flag) = settings.get(features::MOUNT_POD_INFO).known().filter(|it| it.word() == "disabled") {
                findings.flag(field, format_args!("{flag} is disabled, so this has no effect. Set that to allowed"));
            }
        } else if key == keys::POD_INFO[0] || key == keys::FULL_DUPLEX[0] {
            check_switch(field, "enabled", findings);
        } else if key == keys::PROGRESS_DEADLINE[0] && duration::parse(value).is_some_and(|time| time.is_zero()) {
            findings.flag(
                field,
                "Kubernetes would refuse a Deployment with a deadline of zero. Give a long one, such as 1h",
            );
        } else if autoscaling::AGGREGATION_ALGORITHM.contains(&key) && !ALGORITHMS.contains(&value) {
            findings
                .flag(field, format_args!("Knative would read {field} as linear. Use linear or weighted-exponential"));
        }
    }
    for (key, field) in subject.annotations.members().filter(|(key, _)| key.contains(".knative.dev/")) {
        if key == keys::DISABLE_HTTP2[0] {
            check_switch(field, "true", findings);
        }
        if keys::PLUGINS.iter().any(|spellings| spellings.contains(&key)) {
            check_plugin(field, subject, findings);
        } else if keys::CERTIFICATE_CLASS.contains(&key) {
            check_certificate_class(field, subject, findings);
        } else if keys::ROLLOUT_DURATION.contains(&key)
            && duration::parse(field.text()).is_some_and(|time| time.is_zero())
            && let default = settings.get(network::ROLLOUT_DURATION)
            && let Some(seconds @ 2..) = default.integer()
        {
            findings.flag(
                field,
                format_args!("Knative reads zero as unset, so a rollout would take {seconds}s, from {default}. Use 1s"),
            );
        }
    }
}

/// Text that plainly means off is left alone.
fn check_switch(field: Field, word: &str, findings: &mut Findings) {
    let value = field.text().trim().to_ascii_lowercase();
    let means_on =
        ["true", "yes", "on", "enable", "enabled"].contains(&&*value) || boolean::parse(&value) == Some(true);
    if means_on && !field.text().eq_ignore_ascii_case(word) {
        findings
            .flag(field, format_args!("Knative would read {field} as off. Use \"{word}\""))
            .fix(|edits| edits.set(field, word));
    }
}

fn check_plugin(field: Field, subject: &Subject, findings: &mut Findings) {
    let of_the_cluster = || Some(subject.settings.get(network::INGRESS_CLASS)).filter(|it| it.is_written());
    let class =
        subject.annotations.first_of(keys::INGRESS_CLASS).map(Field::text).or_else(|| Some(of_the_cluster()?.text));
    if let Some(plugin) = class.and_then(Plugin::of_class).filter(|plugin| !field.key().starts_with(plugin.name())) {
        findings.flag(
            field,
            format_args!(
                "the ingress class is {plugin}'s, which does not read this key, so it has no effect. Remove it"
            ),
        );
    }
}

fn check_certificate_class(field: Field, subject: &Subject, findings: &mut Findings) {
    let dotted = subject.annotations.get(keys::CERTIFICATE_CLASS[0]);
    if let Some(meant) = certificate_class_meant_by(field.text()) {
        let message = format_args!("nothing serves the class {field}, so no certificate would be issued. Use {meant}");
        findings.flag(field, message).fix(|edits| edits.set(field, meant));
    } else if subject.kind == Kind::DomainMapping
        && !dotted.exists()
        && field.text() != subject.settings.network.certificate_class
    {
        let message = format_args!(
            "a DomainMapping reads only the spelling {}, so this has no effect. Rename it",
            keys::CERTIFICATE_CLASS[0]
        );
        findings.flag(field, message).fix(|edits| edits.relocate(field, dotted));
    }
}
