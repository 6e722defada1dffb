use super::choice::{class_set_by_hand, configures_istio, is_third_partys};
use crate::knative::ingress_class::is_on_openshift;
use crate::rules::guards::prelude::*;

guard! {
    /// The class is a third party's, and the operator would still install net-istio
    ///
    /// Without `spec.ingress`, the operator installs the plugin for Istio whatever the class is. On a cluster without
    /// Istio, the whole install then fails. The guard is silent when the object has settings for net-istio.
    id: "ingress-unwanted",
    judges: &[KnativeServing],
    reads: &[ConfigMap],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-network, namespace: knative-serving}
 data:
   ingress-class: kong
 ---
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
-spec: {}
+spec:
+  ingress:
+    istio: {enabled: false}
",
}

fn check(serving: &Subject, report: &mut Report) {
    let choice = serving.installation();
    if choice.ingress.exists() || is_on_openshift(serving.object) || configures_istio(serving) {
        return;
    }
    let class = choice.class.or_else(|| class_set_by_hand(serving));
    if let Some(class) = class.filter(|class| is_third_partys(class)).map(Quoted) {
        let message = say!(
            "the class is {class}, but without spec.ingress the operator installs net-istio too, and fails on a cluster without Istio",
            "Set spec.ingress.istio.enabled: false"
        );
        report.flag(choice.ingress, message);
    }
}
