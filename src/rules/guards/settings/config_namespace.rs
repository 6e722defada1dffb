use super::sections::{Section, is_marked_as_knatives};
use crate::rules::guards::prelude::*;
use crate::world::KnativeServing;

guard! {
    /// Knative's settings are in a namespace where Knative does not read them
    ///
    /// Knative reads its ConfigMaps from its own namespace alone, and there are no settings for one namespace. The
    /// guard speaks only for a ConfigMap that holds Knative Serving's keys, and not for the names that Eventing and
    /// Tekton use too, such as config-logging. If Knative is not in `knative-serving`, give `--knative-namespace`.
    id: "config-namespace",
    judges: &[ConfigMap],
    reads: &[ConfigMap, KnativeServing],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata:
   name: config-autoscaler
-  namespace: shop
+  namespace: knative-serving
 data:
   enable-scale-to-zero: "false"
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let Some(map) = ConfigMap::named(subject.name.text()).filter(|_| subject.sections().is_empty()) else { return };
    let holds_an_install = || {
        subject.world.all::<KnativeServing>().any(|serving| *serving.meta.namespace == *subject.namespace)
            || subject.config_map(ConfigMap::Network).is_some_and(|it| is_marked_as_knatives(it.document().root()))
    };
    if (Section { map, data: subject.object.get("data") }).is_servings_alone() && !holds_an_install() {
        let own = Quoted(subject.world.knative_namespace());
        let message = say!(
            "Knative reads {map} only from its own namespace, so these settings have no effect",
            "Put them in the one in {own}, or annotate each Service"
        );
        report.flag(subject.object.metadata().get("namespace"), message).certainty(Transient);
    }
}
