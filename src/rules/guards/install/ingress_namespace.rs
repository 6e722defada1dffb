use crate::api::ingress_class::{Plugin, is_on_openshift};
use crate::api::{Kind, Object};
use crate::config::ConfigMap;
use crate::config::table::istio::{EXTERNAL_GATEWAYS, LOCAL_GATEWAYS, NAMED_GATEWAYS, NAMED_LOCAL_GATEWAYS};
use crate::rules::guards::{Findings, Subject};
use crate::syntax::Quoted;

guard! {
    /// Part of an ingress plugin stays in the namespace that it ships with
    ///
    /// Kourier's gateway looks for its controller in `knative-serving`, wherever the operator puts the two. With Istio
    /// in a namespace of its own, the operator still makes the Service `knative-local-gateway` in `istio-system`,
    /// unless the local gateway is moved along with the external one.
    id: "ingress-namespace",
    judges: &[KnativeServing],
    reads: &[ConfigMap, CoreService],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata:
   name: knative-serving
-  namespace: shop
+  namespace: knative-serving
 spec:
   ingress:
     kourier: {enabled: true}
   config:
     network: {ingress-class: kourier.ingress.networking.knative.dev}
",
}

fn check(serving: &Subject, findings: &mut Findings) {
    if serving.has_own_manifests() || is_on_openshift(serving.object) {
        return;
    }
    for plugin in Plugin::enabled_by(serving.object) {
        match plugin {
            Plugin::Kourier => check_kourier(serving, findings),
            Plugin::Istio => check_istio(serving, findings),
            _ => {}
        }
    }
}

fn check_kourier(serving: &Subject, findings: &mut Findings) {
    let has_own_bootstrap = !serving.spec.get("ingress").get("kourier").get("bootstrap-configmap").text().is_empty()
        || serving.spec.get("config").members().any(|(section, _)| section.ends_with("-bootstrap"));
    if serving.namespace != "knative-serving" && !serving.cluster.is_assumed(serving.namespace) && !has_own_bootstrap {
        let message = "Kourier's gateway looks for its controller in the namespace knative-serving, so it would never become ready. \
            Install there, or give spec.ingress.kourier.bootstrap-configmap";
        findings.flag(serving.object.metadata().get("namespace"), message);
    }
}

fn check_istio(serving: &Subject, findings: &mut Findings) {
    let Some(section) = serving.sections().into_iter().find(|section| section.map == ConfigMap::Istio) else { return };
    let settings = serving.settings_after(&[ConfigMap::Istio]);
    let listed = settings.get(EXTERNAL_GATEWAYS).yaml().unwrap_or_default();
    let listed = listed.as_array().into_iter().flatten().filter_map(|gateway| gateway["service"].as_str());
    let services = settings.values(ConfigMap::Istio).all(NAMED_GATEWAYS).map(|(_, service)| service).chain(listed);
    let namespaces: Vec<_> = services.filter_map(|service| service.split('.').nth(1)).collect();
    let is_moved = settings.get(LOCAL_GATEWAYS).is_written()
        || settings.values(ConfigMap::Istio).all(NAMED_LOCAL_GATEWAYS).next().is_some();
    // With a selector of its own, it is a second gateway beside the usual Istio.
    let has_usual_istio = || {
        serving.spec.get("ingress").get("istio").get("knative-ingress-gateway").get("selector").exists()
            || ["istiod", "istio-ingressgateway", "knative-local-gateway"]
                .iter()
                .any(|name| serving.cluster.find(Kind::CoreService, "istio-system", name).found().is_some())
    };
    if let Some(namespace) =
        namespaces.first().filter(|_| !is_moved && !namespaces.contains(&"istio-system") && !has_usual_istio())
    {
        let message = format_args!(
            "the gateway is in {}, but the Service knative-local-gateway would stay in istio-system, and the install fails if that is absent. \
             Move it too, with the key local-gateways or local-gateway.NAMESPACE.knative-local-gateway",
            Quoted(namespace)
        );
        findings.flag(section.data, message);
    }
}
