use crate::knative::config::table::deployment::SKIPPED_REGISTRIES;
use crate::rules::guards::prelude::*;

guard! {
    /// An image that only the node has would be pulled, or resolved
    ///
    /// `dev.local`, `ko.local` and `kind.local` are no registries. With no tag, or `latest`, Kubernetes pulls such an
    /// image all the same, unless `imagePullPolicy` says otherwise. The reverse mistake is `imagePullPolicy: Never` for
    /// any other registry: Knative asks that registry for the digest, whatever the policy.
    id: "image-pulled",
    judges: &[Service, Configuration],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers:
         - image: dev.local/cart
+          imagePullPolicy: IfNotPresent
",
}

pub(super) const MADE_UP: [&str; 3] = ["kind.local", "ko.local", "dev.local"];
const DOCKER_HUB: &str = "index.docker.io";

fn check(subject: &Subject, report: &mut Report) {
    for container in subject.containers() {
        let Some(image) = container.find("image").filter(|image| !image.text().contains('@')) else { continue };
        let registry = image.text().split_once('/').map(|(first, _)| first).filter(|it| it.contains(['.', ':']));
        let registry = registry.filter(|it| *it != "docker.io").unwrap_or(DOCKER_HUB);
        let (policy, is_made_up) =
            (container.find("imagePullPolicy").map_or("", Field::text), MADE_UP.contains(&registry));
        if !is_made_up && policy != "Never" {
            continue;
        }
        let skipped = subject.settings().get(SKIPPED_REGISTRIES);
        let is_skipped = skipped.list().any(|listed| listed == registry);
        let tag = image.text().rsplit('/').next().and_then(|last| last.split_once(':')).map_or("latest", |it| it.1);
        let is_local_build = registry.starts_with("localhost") || image.text().starts_with("ko://");
        if is_made_up && is_skipped && (policy == "Always" || (policy.is_empty() && tag == "latest")) {
            let message = say!(
                "the node would pull this image from {registry}, which is no registry, so no Pod would start",
                "Set imagePullPolicy: IfNotPresent"
            );
            report.flag(image, message).certainty(Likely);
        } else if !is_made_up && !is_skipped && !is_local_build {
            let registry = Quoted(registry);
            let message = say!(
                "Knative asks {registry} for the digest although imagePullPolicy is Never, so an image that only the node has would fail",
                "Tag it under dev.local/, or add that registry to {SKIPPED_REGISTRIES}"
            );
            report.flag(image, message).certainty(Likely);
        }
    }
}
