use crate::rules::guards::prelude::*;
use crate::world::KnativeServing;

guard! {
    /// spec.version is more than one minor release from the installed one
    ///
    /// The operator moves Knative by one minor release at a time, up or down. Asked for more, it refuses, and stops
    /// reconciling the whole object. The installed version comes from `status.version`.
    id: "version-skip",
    judges: &[KnativeServing],
    reads: &[KnativeServing],
    check,
    example: r#"
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
-  version: "1.23"
+  version: "1.21"
 status:
   version: 1.20.3
"#,
}

fn check(serving: &Subject, report: &mut Report) {
    let field = serving.spec.get("version");
    let Some(asked) = Release::parse(field.text()) else { return };
    let stored =
        || serving.world.get::<KnativeServing>(serving.namespace, serving.name.text()).found()?.installed.as_deref();
    let Some(installed) = serving.old.status().get("version").as_str().or_else(stored).and_then(Release::parse) else {
        return;
    };
    let advice = match installed.next() {
        next if next < asked => format!("Go to {next} first"),
        _ if asked.next() < installed => "Go back one minor release at a time".into(),
        _ => return,
    };
    let message = say!(
        "{installed} is installed, and the operator refuses to skip a minor release on the way to {asked}",
        "{advice}"
    );
    report.flag(field, message);
}
