use crate::document::syntax::duration;
use crate::knative::config::annotation::Form;
use crate::knative::config::table::features;
use crate::rules::guards::prelude::*;
use crate::rules::guards::settings::config_value_misread::certificate_class_meant_by;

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

fn check(subject: &Subject, report: &mut Report) {
    for &(field, _, ref state) in &subject.keys().metadata {
        match state {
            State::Misread(Annotation { form: Form::Switch(word), .. }) => {
                let message = say!("Knative would read {field} as off", "Use \"{word}\"");
                report.flag(field, message).fix(|edits| edits.set(field, word));
            }
            State::Misread(Annotation { form: Form::Word([first, second, ..]), .. }) => {
                let message = say!("Knative would read {field} as {first}", "Use {first} or {second}");
                report.flag(field, message).explains(field);
            }
            State::Read(row) if *row == keys::CERTIFICATE_CLASS => check_certificate_class(field, subject, report),
            State::Read(row) => _ = idleness(row, field, subject).map(|message| report.flag(field, message)),
            _ => {}
        }
    }
}

/// Why a key that is well written would not do what it says.
fn idleness(row: &Annotation, field: Field, subject: &Subject) -> Option<Message> {
    let is_zero = || duration::parse(field.text()).is_some_and(|time| time.is_zero());
    if let Reader::Plugin(reader) = row.reader {
        let class = Some(subject.exposure().class()).filter(|class| class.is_written())?;
        let plugin = Plugin::of_class(class.text()).filter(|plugin| *plugin != reader)?;
        Some(say!("the ingress class is {plugin}'s, which does not read this key, so it has no effect", "Remove it"))
    } else if row == keys::POD_INFO && field.text().eq_ignore_ascii_case("enabled") {
        let flag = subject.settings().get(features::MOUNT_POD_INFO).known().filter(|it| it.word() == "disabled")?;
        Some(say!("{flag} is disabled, so this has no effect", "Set that to allowed"))
    } else if row == keys::PROGRESS_DEADLINE && is_zero() {
        Some(say!("Kubernetes would refuse a Deployment with a deadline of zero", "Give a long one, such as 1h"))
    } else if row == keys::ROLLOUT_DURATION && is_zero() {
        let default = subject.settings().get(row.setting?);
        let seconds = default.integer().filter(|seconds| *seconds > 1)?;
        Some(say!("Knative reads zero as unset, so a rollout would take {seconds}s, from {default}", "Use 1s"))
    } else {
        None
    }
}

fn check_certificate_class(field: Field, subject: &Subject, report: &mut Report) {
    let dotted = subject.annotations.get(keys::CERTIFICATE_CLASS[0]);
    if let Some(meant) = certificate_class_meant_by(field.text()) {
        let message = say!("nothing serves the class {field}, so no certificate would be issued", "Use {meant}");
        report.flag(field, message).fix(|edits| edits.set(field, meant));
    } else if subject.kind == Kind::DomainMapping
        && !dotted.exists()
        && field.text() != subject.settings().network.certificate_class
    {
        let message = say!(
            ("a DomainMapping reads only the spelling {}, so this has no effect", keys::CERTIFICATE_CLASS[0]),
            "Rename it"
        );
        report.flag(field, message).fix(|edits| edits.relocate(field, dotted));
    }
}
