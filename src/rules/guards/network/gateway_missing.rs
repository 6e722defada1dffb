use crate::knative::config::gateways::{self, Name};
use crate::rules::guards::prelude::*;

guard! {
    /// A plugin's settings name a Gateway or a Service that does not exist
    ///
    /// The plugin finds out only when it takes up an Ingress. Istio and the like are often installed by other
    /// means, so among files the guard speaks only if a similar name is in that namespace, or one of that
    /// name is in another.
    id: "gateway-missing",
    judges: &[ConfigMap, KnativeServing],
    reads: &[ConfigMap, CoreService, IstioGateway, Gateway],
    check,
    example: "
 apiVersion: v1
 kind: Service
 metadata: {name: edge, namespace: default}
 spec: {ports: [{port: 80}]}
 ---
 apiVersion: networking.istio.io/v1beta1
 kind: Gateway
 metadata: {name: edge, namespace: default}
 ---
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-istio, namespace: knative-serving}
 data:
-  gateway.knative-serving.edge: edge.default.svc.cluster.local
+  gateway.default.edge: edge.default.svc.cluster.local
",
}

fn check(subject: &Subject, report: &mut Report) {
    for plugin in [Plugin::Istio, Plugin::Contour, Plugin::GatewayApi] {
        let data = subject.settings_for(plugin.config_map().name()).and_then(Field::present);
        // Istio's default Service is needed only for TLS.
        let switch = subject.spec.get("ingress").get(plugin.name()).get("enabled");
        let by_default = Some(switch).filter(|it| it.is_true() && plugin != Plugin::Istio);
        if data.or(by_default).is_none() {
            continue;
        }
        let settings = subject.settings_after(&[plugin.config_map()]);
        let mut faults = settings.gateways.iter().filter(|it| it.plugin == plugin).filter_map(|gateway| {
            let field = if gateway.key.is_empty() { by_default } else { data?.find(&gateway.key) }?;
            let (kind, without_service) = match (plugin, gateway.is_local) {
                (Plugin::Istio, true) => (Kind::IstioGateway, "cluster-local hosts would lead nowhere"),
                (Plugin::Istio, false) => (Kind::IstioGateway, "no Route with TLS or a redirect would become ready"),
                _ => (Kind::Gateway, UNREADY),
            };
            let named = [(kind, &gateway.object, UNREADY), (Kind::CoreService, &gateway.service, without_service)];
            let message =
                named.into_iter().find_map(|(kind, name, effect)| fault(kind, name.as_ref()?, effect, subject))?;
            Some((field, message))
        });
        if let Some((field, message)) = faults.next() {
            report.flag(field, message).certainty(Transient);
        }
        if plugin == Plugin::Istio {
            check_selectors(&settings, subject, report);
        }
    }
}

const UNREADY: &str = "no Route would become ready";

/// The operator changes each Gateway's selector by itself.
fn check_selectors(settings: &Settings, serving: &Subject, report: &mut Report) {
    let [external, local] = [gateways::EXTERNAL, gateways::LOCAL]
        .map(|it| serving.spec.get("ingress").get("istio").get(it).get("selector"));
    let mut own = settings.gateways.iter().filter(|it| it.plugin == Plugin::Istio);
    let is_found = |it: &Name| serving.world.find(Kind::CoreService, &it.namespace, &it.name).found().is_some();
    if external.get("istio").as_str().is_some_and(|label| label != "ingressgateway")
        && local.is_empty()
        && own.clone().all(|it| !it.is_local || it.key.is_empty())
        && own.any(|it| !it.is_local && it.service.as_ref().is_some_and(is_found))
        && serving.world.named(Kind::CoreService, gateways::USUAL_SERVICE).next().is_none()
    {
        let message = say!(
            "the local gateway keeps the selector istio: ingressgateway, and no such gateway is in sight, so cluster-local hosts would reach no Pod",
            "Give knative-local-gateway a selector too"
        );
        report.flag(external, message).certainty(Transient);
    }
}

fn fault(kind: Kind, Name { namespace, name }: &Name, effect: &str, subject: &Subject) -> Option<Message> {
    let world = subject.world;
    let namespace = if namespace.is_empty() { subject.namespace } else { namespace };
    // net-istio ships these, so they come after its settings.
    let is_shipped = [gateways::EXTERNAL, gateways::LOCAL].contains(&&**name) && kind != Kind::Gateway;
    let is_in_its_place = kind == Kind::CoreService || namespace == subject.namespace;
    if name.is_empty() || (is_shipped && is_in_its_place) || !world.lacks(kind, namespace, name) {
        return None;
    }
    let (elsewhere, similar) = (world.named(kind, name).next(), world.nearest(kind, namespace, name));
    let has_evidence = world.coverage(kind) == Coverage::All || elsewhere.is_some() || similar.is_some();
    let advice = match elsewhere {
        Some(other) => format!("There is one in {}", Quoted(&other.meta.namespace)),
        None => or_did_you_mean(similar.map(Quoted), "Create it, or correct the name"),
    };
    let (name, namespace) = (Quoted(name), Quoted(namespace));
    has_evidence.then(|| say!("there is no {kind} {name} in {namespace}, so {effect}", "{advice}"))
}
