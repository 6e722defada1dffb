use crate::rules::guards::prelude::*;
use crate::world::model::workloads::OPERATOR;

guard! {
    /// The operator does not carry the version that is asked for
    ///
    /// The operator installs from manifests in its own image: those of its own release, and of the three before. For
    /// any other `spec.version` it installs nothing. With `spec.manifests`, each must be of that minor release.
    id: "version-unavailable",
    judges: &[KnativeServing],
    reads: &[Deployment],
    check,
    example: r#"
 apiVersion: apps/v1
 kind: Deployment
 metadata:
   name: knative-operator
   namespace: default
-  labels: {app.kubernetes.io/version: 1.22.0}
+  labels: {app.kubernetes.io/version: 1.23.0}
 spec:
   selector: {matchLabels: {name: knative-operator}}
   template:
     metadata: {labels: {name: knative-operator}}
     spec:
       containers: [{name: knative-operator, image: example.com/operator}]
 ---
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   version: "1.23"
"#,
}

const EARLIER_RELEASES: u32 = 3;

fn check(serving: &Subject, report: &mut Report) {
    let field = serving.spec.get("version");
    let Some(asked) = Release::parse(field.text()) else { return };
    for url in serving.spec.get("manifests").items().map(|manifest| manifest.get("URL")) {
        let tag = url.text().split_once("/releases/download/knative-v").and_then(|(_, rest)| rest.split('/').next());
        if let Some(own) = tag.and_then(Release::parse).filter(|own| *own != asked) {
            let message = say!(
                "this is of {own} and spec.version is {asked}, so the operator would refuse all the manifests",
                "Write ${{VERSION}} in its place"
            );
            report.flag(url, message).certainty(Likely);
        }
    }
    if !serving.spec.get("manifests").is_empty() {
        return;
    }
    let mut operators = serving.world.named(Kind::Deployment, OPERATOR);
    let (Some(operator), None) = (operators.next(), operators.next()) else { return };
    let Some(own) = Release::parse(operator.document().root().labels().get("app.kubernetes.io/version").text()) else {
        return;
    };
    let advice = match asked.major == own.major {
        true if asked > own => "Upgrade the operator first",
        true if asked.minor.saturating_add(EARLIER_RELEASES) < own.minor => {
            "Use an older operator, until Knative has caught up"
        }
        _ => return,
    };
    let message =
        say!("the operator is {own} and has no manifests for {asked}, so it would install nothing", "{advice}");
    report.flag(field, message).certainty(Transient).related(operator.meta);
}
