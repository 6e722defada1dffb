use serde_json::Value;

use crate::knative::config::gateways::{ISTIO_NAMESPACE, LOCAL as LOCAL_GATEWAY, USUAL_SERVICE};
use crate::knative::config::section_of;
use crate::knative::config::table::istio::{EXTERNAL_GATEWAYS, LOCAL_GATEWAYS, NAMED_GATEWAYS, NAMED_LOCAL_GATEWAYS};
use crate::knative::ingress_class::is_on_openshift;
use crate::knative::release::V1_21;
use crate::rules::guards::prelude::*;

guard! {
    /// Part of an ingress plugin stays in the namespace that it ships with
    ///
    /// Kourier's gateway looks for its controller in `knative-serving`, wherever the operator puts the two. With Istio
    /// in a namespace of its own, the operator still makes the Service `knative-local-gateway` in `istio-system`,
    /// unless the key `local-gateway.NAMESPACE.knative-local-gateway` moves it, with the KnativeServing's own namespace
    /// in its name. The list `local-gateways` cannot: the operator puts the Service in the namespace of the Gateway.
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

fn check(serving: &Subject, report: &mut Report) {
    if serving.has_own_manifests() || is_on_openshift(serving.object) {
        return;
    }
    for plugin in Plugin::enabled_by(serving.object) {
        match plugin {
            Plugin::Kourier => check_kourier(serving, report),
            Plugin::Istio => check_istio(serving, report),
            _ => {}
        }
    }
}

fn check_kourier(serving: &Subject, report: &mut Report) {
    let has_own_bootstrap = !serving.spec.get("ingress").get("kourier").get("bootstrap-configmap").text().is_empty()
        || serving.spec.get("config").members().any(|(section, _)| section.ends_with("-bootstrap"));
    if serving.namespace != "knative-serving" && !serving.world.is_assumed(serving.namespace) && !has_own_bootstrap {
        let message = say!(
            "Kourier's gateway looks for its controller in the namespace knative-serving, so it would never become ready",
            "Install there, or give spec.ingress.kourier.bootstrap-configmap"
        );
        report.flag(serving.object.metadata().get("namespace"), message);
    }
}

fn check_istio(serving: &Subject, report: &mut Report) {
    let Some(section) = section_of(serving.object, "config-istio").present() else { return };
    let settings = serving.settings_after(&[ConfigMap::Istio]);
    let [external, local] = [EXTERNAL_GATEWAYS, LOCAL_GATEWAYS].map(|key| settings.get(key).yaml().unwrap_or_default());
    let services = |list: &Value, named| {
        let listed = list.as_array().into_iter().flatten().filter_map(|gateway| gateway["service"].as_str());
        Vec::from_iter(settings.values(ConfigMap::Istio).all(named).map(|(_, it)| it).chain(listed).map(String::from))
    };
    let namespace_of = |service: &String| service.split('.').nth(1).map(String::from);

    // The operator takes the namespace of the list's Gateway for that of the Service.
    let key = format!("local-gateway.{}.{LOCAL_GATEWAY}", serving.namespace);
    let entry = local.as_array().into_iter().flatten().find(|gateway| gateway["name"] == LOCAL_GATEWAY);
    let by_list = entry.and_then(|it| it["namespace"].as_str()).filter(|_| serving.release() >= V1_21);
    let made_in = by_list.or(section.entry(&key).text().split('.').nth(1)).unwrap_or(ISTIO_NAMESPACE);
    let exists = |namespace: &str, name| serving.world.find(Kind::CoreService, namespace, name).found().is_some();

    let local_services = services(&local, NAMED_LOCAL_GATEWAYS);
    let named_in =
        local_services.iter().filter(|it| it.split('.').next() == Some(LOCAL_GATEWAY)).find_map(namespace_of);
    let external_in = Vec::from_iter(services(&external, NAMED_GATEWAYS).iter().filter_map(namespace_of));
    // With a selector of its own, it is a second gateway beside the usual Istio.
    let has_usual_istio = external_in.iter().any(|it| it == ISTIO_NAMESPACE)
        || serving.spec.get("ingress").get("istio").get("knative-ingress-gateway").get("selector").exists()
        || ["istiod", USUAL_SERVICE, LOCAL_GATEWAY].iter().any(|name| exists(ISTIO_NAMESPACE, name));
    let beside_external = external_in.first().filter(|_| local_services.is_empty() && !has_usual_istio);
    let needed = named_in.as_ref().or(beside_external);
    let Some(needed) = needed.filter(|it| *it != made_in && !exists(it, LOCAL_GATEWAY)) else { return };
    let has_lists = !external.is_null() || !local.is_null();
    let lists = if has_lists { ", and write every gateway as such a key, with no lists" } else { "" };
    let host = format!("{LOCAL_GATEWAY}.{needed}.svc.{}", settings.cluster_domain);
    let [needed, made_in, key, host] = [needed, made_in, &key, &host].map(Quoted);
    let message = say!(
        "the Service {LOCAL_GATEWAY} is needed in {needed}, but the operator would make it in {made_in}",
        "Set {key} to {host}{lists}"
    );
    report.flag(section, message);
}
