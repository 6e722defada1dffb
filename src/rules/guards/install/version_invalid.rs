use crate::rules::guards::prelude::*;

guard! {
    /// spec.version is not one that the operator can install
    ///
    /// The operator takes `latest`, a minor version such as `"1.23"`, or a full one such as `1.23.0`. It finds no
    /// manifests for anything else, a leading `v` included, and installs nothing. With `spec.manifests`, the version is
    /// required.
    id: "version-invalid",
    judges: &[KnativeServing],
    fixable: true,
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
-  version: v1.23.0
+  version: 1.23.0
",
}

fn check(serving: &Subject, report: &mut Report) {
    let (field, has_manifests) = (serving.spec.get("version"), !serving.spec.get("manifests").is_empty());
    let is_version = |text: &str| {
        let mut parts = text.split(['-', '+']).next().unwrap_or_default().split('.');
        (2..=3).contains(&parts.clone().count()) && parts.all(|part| part.parse::<u32>().is_ok())
    };
    let without_v = field.text().strip_prefix('v').filter(|rest| is_version(rest));
    let message = match field.text() {
        "" if has_manifests => {
            say!("with spec.manifests and no version, the operator installs nothing", "Give the manifests' version")
        }
        text if text.is_empty() || text.eq_ignore_ascii_case("latest") || is_version(text) => return,
        // A variable that was never filled in.
        text if text.starts_with(['$', '<']) && serving.origin == Origin::File => return,
        _ if has_manifests && without_v.is_some() => return,
        _ => say!(
            "the operator has no version {field}, so it would install nothing",
            "Use one such as \"1.23\", or latest"
        ),
    };
    report.flag(field, message).fix(|edits| without_v.into_iter().for_each(|version| edits.set(field, version)));
}
