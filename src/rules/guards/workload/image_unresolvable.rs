use super::image_pulled::MADE_UP;
use crate::knative::config::table::deployment::SKIPPED_REGISTRIES;
use crate::rules::guards::prelude::*;

guard! {
    /// Knative's controller cannot reach the image's registry to resolve its tag
    ///
    /// The controller turns each tag into a digest by asking the registry from its own Pod. It cannot reach a registry
    /// on `localhost`, or the made-up ones that kind and ko use. Such a registry must be in `registries-skipping-tag-
    /// resolving`, and setting that key replaces the default list. The guard speaks only where it has seen config-
    /// deployment.
    id: "image-unresolvable",
    judges: &[Service, Configuration],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-deployment, namespace: knative-serving}
 data:
   queue-sidecar-image: example.com/queue
+  registries-skipping-tag-resolving: localhost:5001
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       containers: [{image: "localhost:5001/cart:1.4"}]
"#,
}

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

fn check(subject: &Subject, report: &mut Report) {
    for image in subject.containers().filter_map(|container| container.find("image")) {
        let Some((registry, path)) = image.text().split_once('/') else { continue };
        let is_its_host =
            |host| registry.strip_prefix(host).is_some_and(|port| port.is_empty() || port.starts_with(':'));
        if LOOPBACK.into_iter().chain(MADE_UP).any(is_its_host)
            && !path.contains('@')
            && let Some(skipped) = subject.settings().get(SKIPPED_REGISTRIES).known()
            && !skipped.list().any(|listed| listed == registry)
        {
            let registry = Quoted(registry);
            let message = say!(
                "Knative's controller cannot reach {registry} to resolve the tag, so the Revision would fail",
                "Add that registry to {SKIPPED_REGISTRIES}, or use a digest"
            );
            report.flag(image, message);
        }
    }
}
