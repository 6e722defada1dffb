use crate::knative::config::table::deployment::SIDECAR_IMAGE;
use crate::rules::guards::prelude::*;
use crate::world::model::workloads::Workload;

guard! {
    /// An image override also replaces the image of another component
    ///
    /// An ingress plugin's containers are named `controller` and `webhook`, like Serving's. A bare key of
    /// `registry.override` gives them all one image, and the plugin never starts. `registry.default` replaces every
    /// image, so it needs `${NAME}`. That stands for the last part of an image's name, which most plugins' images share
    /// with Serving's too. Neither key changes the sidecar's image.
    id: "override-too-wide",
    judges: &[KnativeServing],
    reads: &[ConfigMap],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   registry:
     override:
-      controller: mirror.example.com/controller:1.23.0
+      controller/controller: mirror.example.com/controller:1.23.0
",
}

fn check(serving: &Subject, report: &mut Report) {
    if !serving.installs_known_workloads() {
        return;
    }
    let (overrides, default) =
        (serving.spec.get("registry").get("override"), serving.spec.get("registry").get("default"));
    let without_own_image =
        || serving.installation().workloads().filter(|it| overrides.find(&it.image_key()).is_none());
    for container in ["controller", "webhook"] {
        let sharing: Vec<_> =
            without_own_image().filter(|it| it.container == container).map(Workload::image_key).collect();
        if let Some(bare) = overrides.find(container).filter(|_| sharing.len() > 1) {
            let message = say!(
                ("this gives one image to {}, which are different programs", Listed(&sharing)),
                "Use those keys in registry.override, one for each"
            );
            report.flag(bare, message);
        }
    }
    let by_default = without_own_image().filter(|it| !it.is_job() && overrides.find(it.container).is_none());
    if !default.text().is_empty() && !default.text().contains("${NAME}") && by_default.count() > 2 {
        report.flag(
            default,
            say!(
                "without ${{NAME}}, every component would run this one image",
                "Put ${{NAME}} where each image's name goes"
            ),
        );
    } else if default.text().contains("${NAME}") {
        let is_shared = |it: &&Workload| it.plugin.is_some_and(|plugin| plugin != Plugin::Kourier);
        let sharing = Vec::from_iter(
            without_own_image()
                .filter(is_shared)
                .filter(|it| overrides.find(it.container).is_none())
                .map(Workload::image_key),
        );
        if !sharing.is_empty()
            && ["controller/controller", "controller"].iter().all(|key| overrides.find(key).is_none())
        {
            let message = say!(
                (
                    "${{NAME}} is the same for {} as for Serving's own, so the plugin would run Serving's image",
                    Listed(&sharing)
                ),
                "Give those keys in registry.override"
            );
            report.flag(default, message).about("shared");
        }
        let stored = serving.config_map(ConfigMap::Deployment).is_some();
        if serving.written(SIDECAR_IMAGE).is_none()
            && !(stored && has_moved(serving.settings().get(SIDECAR_IMAGE).text))
        {
            let message = say!(
                "this does not change the image of Knative's sidecar, so every Pod would still pull that from Knative's registry",
                "Set queue-sidecar-image in spec.config.deployment"
            );
            report.flag(default, message).about("sidecar").certainty(Advisory);
        }
    }
}

fn has_moved(image: &str) -> bool {
    !image.contains("/knative-releases/")
}
