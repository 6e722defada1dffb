use crate::rules::guards::prelude::*;

guard! {
    /// A plugin has settings but no enabled key
    ///
    /// The operator installs a plugin only with `enabled: true`. Without it, the plugin's settings have no effect.
    id: "ingress-plugin-off",
    judges: &[KnativeServing],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   ingress:
     kourier:
+      enabled: true
       service-type: NodePort
+  config:
+    network: {ingress-class: kourier.ingress.networking.knative.dev}
",
}

fn check(serving: &Subject, report: &mut Report) {
    let choice = serving.installation();
    for plugin in choice.undecided_plugins().filter(|plugin| !choice.plugins.contains(plugin)) {
        let message = say!(
            "{plugin} would not be installed, so these settings do nothing",
            "Add enabled: true, or enabled: false if that is meant"
        );
        report.flag(choice.ingress.get(plugin.name()), message);
    }
}
