use crate::knative::config::table::deployment::SIDECAR_IMAGE;
use crate::rules::guards::prelude::*;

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
    let [overrides, default] = ["override", "default"].map(|key| serving.spec.get("registry").get(key));
    let workloads = serving.installation().workloads();
    let without_own_image = Vec::from_iter(workloads.filter(|it| overrides.find(&it.image_key()).is_none()));
    for container in ["controller", "webhook"] {
        let sharing = without_own_image.iter().filter(|it| it.container == container);
        let sharing = Vec::from_iter(sharing.map(|it| it.image_key()));
        if let Some(bare) = overrides.find(container).filter(|_| sharing.len() > 1) {
            let message = say!(
                ("this gives one image to {}, which are different programs", Listed(&sharing)),
                "Use those keys in registry.override, one for each"
            );
            report.flag(bare, message);
        }
    }
    let by_default = without_own_image.iter().filter(|it| !it.is_job() && overrides.find(it.container).is_none());
    if default.text().contains("${NAME}") {
        let sharing = by_default.filter(|it| it.plugin.is_some_and(|plugin| plugin != Plugin::Kourier));
        let sharing = Vec::from_iter(sharing.map(|it| it.image_key()));
        if !sharing.is_empty() && overrides.first_of(&["controller/controller", "controller"]).is_none() {
            let sharing = Listed(&sharing);
            let message = say!(
                "${{NAME}} is the same for {sharing} as for Serving's own, so the plugin would run Serving's image",
                "Give those keys in registry.override"
            );
            report.flag(default, message).about("shared");
        }
        let is_stored = serving.config_map(ConfigMap::Deployment).is_some();
        let has_moved = || is_stored && !serving.settings().get(SIDECAR_IMAGE).text.contains("/knative-releases/");
        if serving.written(SIDECAR_IMAGE).is_none() && !has_moved() {
            let message = say!(
                "this does not change the image of Knative's sidecar, so every Pod would still pull that from Knative's registry",
                "Set queue-sidecar-image in spec.config.deployment"
            );
            report.flag(default, message).about("sidecar").certainty(Advisory);
        }
    } else if !default.text().is_empty() && by_default.count() > 2 {
        let message = say!(
            "without ${{NAME}}, every component would run this one image",
            "Put ${{NAME}} where each image's name goes"
        );
        report.flag(default, message);
    }
}
