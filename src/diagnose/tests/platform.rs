//! A platform that works, with one step broken at a time.

use super::*;
use crate::knative::ingress_class::Plugin;

const KNATIVE: &str = "knative-serving";

fn placed(namespace: &str, object: Value) -> Value {
    merged(object, json!({"metadata": {"namespace": namespace}}))
}

fn component(namespace: &str, name: &str) -> Value {
    let metadata = json!({"labels": {"app.kubernetes.io/version": "1.23.0"}});
    let spec = json!({"template": {"metadata": {"labels": {"app": name}}}});
    placed(
        namespace,
        object(Kind::Deployment, name, json!({"metadata": metadata, "spec": spec, "status": {"availableReplicas": 1}})),
    )
}

fn gateway(name: &str) -> [Value; 2] {
    let spec = json!({"type": "LoadBalancer", "selector": {"app": "edge"}, "ports": [{"name": "http", "port": 80, "targetPort": 8080}]});
    let service = json!({"spec": spec, "status": {"loadBalancer": {"ingress": [{"ip": "203.0.113.7"}]}}});
    let slice = json!({"metadata": {"labels": {"kubernetes.io/service-name": name}}, "endpoints": [{}], "ports": [{"name": "http"}]});
    [object(Kind::CoreService, name, service), object(Kind::EndpointSlice, name, slice)].map(|it| placed("mesh", it))
}

/// A Service at zero, behind the gateway `edge` in `mesh`.
fn working(plugin: Plugin) -> Vec<Value> {
    let (ready, class) = (status(&["Ready|True", "AllTrafficAssigned|True"]), plugin.class());
    let served = json!({"status": {"url": "http://cart.shop.example.com", "traffic": [{"revisionName": "cart-2", "percent": 100}]}});
    let ingress = json!({
        "metadata": {"annotations": {"networking.knative.dev/ingress.class": class}},
        "spec": {"rules": [{"visibility": "ExternalIP"}]},
        "status": {"publicLoadBalancer": {"ingress": [{"domainInternal": "edge.mesh.svc.cluster.local"}]}},
    });
    let both = "{ExternalIP: {service: mesh/edge}, ClusterLocal: {service: mesh/edge}}";
    let listed = "[{class: a, gateway: mesh/edge, service: mesh/edge}]";
    let named = "edge.mesh.svc.cluster.local";
    let config_maps = [
        ("config-network", json!({"ingress-class": class})),
        ("config-domain", json!({"example.com": ""})),
        ("config-istio", json!({"gateway.mesh.edge": named, "local-gateway.mesh.edge": named})),
        ("config-contour", json!({"visibility": both})),
        ("config-gateway", json!({"external-gateways": listed, "local-gateways": listed})),
    ];
    let mut objects = vec![
        object(Kind::Route, "cart", merged(ready.clone(), served)),
        child((Kind::Route, "cart"), Kind::Ingress, "cart", merged(ready, ingress)),
        revision("cart-2", &["Ready|True"]),
        deployment(0, 0),
        component("mesh", "edge"),
        placed("mesh", object(Kind::IstioGateway, "edge", json!({"spec": {"selector": {"app": "edge"}}}))),
        placed("mesh", object(Kind::Gateway, "edge", status(&["Programmed|True"]))),
    ];
    objects
        .extend(config_maps.map(|(name, data)| placed(KNATIVE, object(Kind::ConfigMap, name, json!({"data": data})))));
    objects.extend(
        ["controller", "webhook", "activator", "autoscaler", plugin.controller()].map(|it| component(KNATIVE, it)),
    );
    objects.extend(gateway("edge"));
    objects
}

/// Each change is merged into the object of that kind and name, or added. A null removes the object.
fn changed(plugin: Plugin, changes: &[(Kind, &str, Value)]) -> World {
    let mut objects = working(plugin);
    for (kind, name, change) in changes {
        let is_it = |it: &mut Value| {
            (&it["apiVersion"], &it["kind"], &it["metadata"]["name"])
                == (&json!(kind.api_version()), &json!(kind.name()), &json!(name))
        };
        let old = objects.extract_if(.., is_it).next().unwrap_or_else(|| object(*kind, name, json!({})));
        objects.extend((!change.is_null()).then(|| merged(old, change.clone())));
    }
    let mut world = World::default().keeping_whole_objects();
    objects.iter().for_each(|object| world.add(Document::of(object).unwrap().root(), "shop"));
    world.read_settings();
    world
}

/// Its one cause has those words. `doctor` fails that check with them too, or else none.
#[track_caller]
fn assert_cause(plugin: Plugin, changes: &[(Kind, &str, Value)], words: &str, check: &str) {
    let world = changed(plugin, changes);
    let diagnosis = diagnose(&Id::new(Kind::Route, "shop", "cart"), world.lister(), at(60)).unwrap();
    assert!(diagnosis.causes.len() == 1 && diagnosis.summary.contains(words), "{:#?}", diagnosis.causes);
    let examination = doctor(world.lister(), at(60));
    let failed = examination.checks.iter().find(|it| it.status == Status::Failed).map_or("", |it| it.name);
    assert_eq!(failed, check, "{:#?}", examination.causes);
    assert!(examination.causes.first().is_none_or(|cause| cause.object == diagnosis.causes[0].object));
}

fn waiting_ingress() -> [(Kind, &'static str, Value); 1] {
    [(Kind::Ingress, "cart", status(&["Ready|Unknown|Uninitialized|Waiting for load balancer to be ready"]))]
}

#[test]
fn a_platform_that_works_raises_no_alarm() {
    for plugin in Plugin::ALL {
        let world = changed(plugin, &[]);
        let diagnosis = diagnose(&Id::new(Kind::Route, "shop", "cart"), world.lister(), at(60)).unwrap();
        assert_eq!(diagnosis.summary, "Route shop/cart is ready");
        assert!(doctor(world.lister(), at(60)).healthy);
    }
}

#[test]
fn each_step_to_the_gateways_pods_can_be_the_cause() {
    let (no_endpoints, zero) =
        ((Kind::EndpointSlice, "edge", json!({"endpoints": []})), json!({"spec": {"replicas": 0}}));
    for (changes, words) in [
        (
            vec![(Kind::CoreService, "edge", json!({"metadata": {"name": "other"}}))],
            "Service mesh/edge, which does not exist",
        ),
        (vec![(Kind::CoreService, "edge", json!({"status": null}))], "still pending"),
        (vec![(Kind::EndpointSlice, "edge", json!({"ports": []}))], "which its Pods do not have"),
        (vec![no_endpoints.clone(), (Kind::Deployment, "edge", zero)], "\"edge\" is scaled to zero"),
        (
            vec![no_endpoints, (Kind::CoreService, "edge", json!({"spec": {"selector": {"a": "b"}}}))],
            "selects \"a=b,app=edge\"",
        ),
        (
            vec![(Kind::IstioGateway, "edge", json!({"metadata": {"name": "other"}}))],
            "Gateway mesh/edge, which does not exist",
        ),
        (vec![(Kind::IstioGateway, "edge", json!({"spec": {"selector": {"a": "b"}}}))], "selects no Pod"),
    ] {
        assert_cause(Plugin::Istio, &changes, words, "gateways");
    }
    let silent = json!({"spec": {"servers": [{"port": {"number": 8081}}]}});
    assert_cause(Plugin::Istio, &[(Kind::IstioGateway, "edge", silent)], "listens on 8081", "gateways");
    let closed = (Kind::AuthorizationPolicy, "nothing", placed("mesh", json!({"spec": {}})));
    let root = (Kind::AuthorizationPolicy, "other", placed("istio-system", json!({"spec": {"action": "AUDIT"}})));
    assert_cause(Plugin::Istio, &[closed, root], "keeps callers from outside from the gateway", "gateways");
    let unprogrammed = (Kind::Gateway, "edge", status(&["Programmed|False|AddressNotAssigned|no address"]));
    assert_cause(Plugin::GatewayApi, &[unprogrammed], "is not programmed: no address", "gateways");
}

#[test]
fn other_layouts_that_work_raise_no_alarm() {
    let no_gateways = json!({"data": {"gateway.mesh.edge": null, "local-gateway.mesh.edge": null, "external-gateways": "[]", "local-gateways": "[]"}});
    let mesh_only = json!({"status": {"publicLoadBalancer": {"ingress": [{"meshOnly": true}]}}});
    let on_this_machine =
        json!({"spec": {"rules": [{"visibility": "ExternalIP", "hosts": ["cart.shop.127.0.0.1.sslip.io"]}]}});
    let local_domain =
        (Kind::ConfigMap, "config-domain", json!({"data": {"example.com": null, "127.0.0.1.sslip.io": ""}}));
    for changes in [
        vec![
            (Kind::ConfigMap, "config-istio", no_gateways),
            (Kind::Ingress, "cart", mesh_only),
            (Kind::CoreService, "edge", Value::Null),
        ],
        vec![(Kind::Deployment, "net-istio-controller", placed("mesh", json!({})))],
        vec![
            (Kind::CoreService, "edge", json!({"status": null})),
            (Kind::Ingress, "cart", on_this_machine),
            local_domain,
        ],
    ] {
        let world = changed(Plugin::Istio, &changes);
        assert!(diagnose(&Id::new(Kind::Route, "shop", "cart"), world.lister(), at(60)).unwrap().ready, "{changes:?}");
        assert!(doctor(world.lister(), at(60)).healthy, "{changes:?}");
    }
}

#[test]
fn a_gateway_without_its_configuration_leads_to_what_gives_that() {
    let istiod = merged(component("mesh", "istiod"), json!({"spec": {"replicas": 0}}));
    let starting = (Kind::Deployment, "edge", json!({"status": null}));
    let changes =
        [(Kind::Deployment, "istiod", istiod), starting, (Kind::EndpointSlice, "edge", json!({"endpoints": []}))];
    assert_cause(Plugin::Istio, &changes, "\"istiod\" is scaled to zero", "plugin");
}

#[test]
fn a_component_is_the_cause_only_of_what_needs_it() {
    let down = |name| (Kind::Deployment, name, json!({"spec": {"replicas": 0}}));
    let unseen = |kind| (kind, "cart", json!({"metadata": {"generation": 2}}));
    assert_cause(Plugin::Istio, &[down("autoscaler")], "\"autoscaler\"", "components");
    assert_cause(Plugin::Istio, &[down("controller"), unseen(Kind::Route)], "\"controller\"", "components");
    let missing = (Kind::Deployment, "net-istio-controller", Value::Null);
    assert_cause(Plugin::Istio, &[missing.clone(), unseen(Kind::Ingress)], "the ingress class is istio.", "plugin");

    let running = (Kind::Deployment, "cart-2-deployment", deployment(1, 1));
    let world = changed(Plugin::Istio, &[down("activator"), down("controller"), missing, running]);
    assert!(diagnose(&Id::new(Kind::Route, "shop", "cart"), world.lister(), at(60)).unwrap().ready);
}

#[test]
fn what_a_gateways_controller_refuses_is_the_cause() {
    let proxy = json!({"status": {"currentStatus": "invalid", "conditions": [{"errors": [{"message": "fqdn is used twice"}]}]}});
    let route =
        json!({"status": {"parents": [{"conditions": [{"status": "False", "message": "not allowed by listeners"}]}]}});
    for (plugin, kind, status, words) in [
        (Plugin::Contour, Kind::HttpProxy, proxy, "fqdn is used twice"),
        (Plugin::GatewayApi, Kind::HttpRoute, route, "not allowed by listeners"),
        (Plugin::GatewayApi, Kind::HttpRoute, json!({}), "has picked up the HTTPRoute"),
    ] {
        let [ingress] = waiting_ingress();
        assert_cause(plugin, &[ingress, (kind, "a", child((Kind::Ingress, "cart"), kind, "a", status))], words, "");
    }
}

#[test]
fn a_policy_is_a_known_cause_only_with_a_failure_to_show_for_it() {
    let world = changed(Plugin::Istio, &[(Kind::NetworkPolicy, "closed", json!({"spec": {"podSelector": {}}}))]);
    let causes = diagnose(&Id::new(Kind::Route, "shop", "cart"), world.lister(), at(60)).unwrap().causes;
    assert!(causes[0].standing == Standing::Unknown && causes[0].message.ends_with("if it is enforced"), "{causes:?}");

    let [ingress] = waiting_ingress();
    let policy = (Kind::NetworkPolicy, "closed", placed("mesh", json!({"spec": {"podSelector": {}}})));
    assert_cause(Plugin::Istio, &[ingress, policy], "from the gateway in \"mesh\"", "policies");
}

#[test]
fn a_route_that_fell_back_to_http_is_followed_to_its_challenge() {
    let link = |owner, kind, rest| (kind, "a", child((owner, "a"), kind, "a", rest));
    let downgraded = status(&[
        "Ready|True",
        "AllTrafficAssigned|True",
        "CertificateProvisioned|True|HTTPDowngrade|Certificate a is not ready",
    ]);
    let challenge = json!({"spec": {"dnsName": "a.example.com"}, "status": {"state": "pending", "reason": "wrong status code '404'"}});
    let chain = [
        (Kind::Route, "cart", downgraded),
        (Kind::Certificate, "a", status(&["Ready|False|DoesNotExist|Issuing"])),
        link(
            Kind::Certificate,
            Kind::ManagedCertificate,
            json!({"spec": {"issuerRef": {"kind": "ClusterIssuer", "name": "acme"}}}),
        ),
        link(Kind::ManagedCertificate, Kind::CertificateRequest, status(&["Ready|False|Pending|Waiting"])),
        link(Kind::CertificateRequest, Kind::Order, json!({"status": {"state": "pending"}})),
        link(Kind::Order, Kind::Challenge, challenge),
        (Kind::ClusterIssuer, "acme", status(&["Ready|False|ErrRegisterACMEAccount|invalid contact"])),
    ];
    assert_cause(Plugin::Kourier, &chain[..1], "served over plain HTTP", "");
    assert_cause(Plugin::Kourier, &chain[..6], "Challenge for \"a.example.com\" is pending: wrong status code", "");
    assert_cause(Plugin::Kourier, &chain, "ClusterIssuer acme is not ready: invalid contact", "");
}

#[test]
fn doctor_checks_what_no_request_shows() {
    let service = json!({"namespace": KNATIVE, "name": "webhook"});
    for (change, check) in [
        (
            (Kind::Deployment, "activator", json!({"metadata": {"labels": {"app.kubernetes.io/version": "1.21.0"}}})),
            "versions",
        ),
        ((Kind::ConfigMap, "config-network", json!({"data": {"rollout-duration": "90s"}})), "settings"),
        (
            (Kind::ValidatingWebhooks, "knative", json!({"webhooks": [{"clientConfig": {"service": service}}]})),
            "webhooks",
        ),
        ((Kind::ConfigMap, "config-domain", json!({"data": {"203.0.113.9.sslip.io": ""}})), "domain"),
    ] {
        let checks = doctor(changed(Plugin::Istio, &[change]).lister(), at(60)).checks;
        assert_eq!(Vec::from_iter(checks.iter().filter(|it| it.status == Status::Failed).map(|it| it.name)), [check]);
    }
}

#[test]
fn a_host_leads_to_its_route_or_to_the_reason_for_404() {
    let summary = |host, world: &World| {
        resolve(host, "default", world.lister()).map_or_else(|it| it.summary, |id| id.to_string())
    };
    let world = changed(Plugin::Istio, &[]);
    for host in ["cart.shop.example.com", "cart.shop", "cart.shop.svc.cluster.local"] {
        assert_eq!(summary(host, &world), "Route shop/cart");
    }
    assert!(summary("cart.example.com", &world).ends_with("\"cart.shop.example.com\", of the Route shop/cart"));
    let private = changed(
        Plugin::Istio,
        &[(Kind::Route, "cart", json!({"status": {"url": "http://cart.shop.svc.cluster.local"}}))],
    );
    assert!(summary("cart.shop.example.com", &private).ends_with("is cluster-local"));
    // Where the status has no URL for a tag, the model gives its host.
    let domain = (Kind::ConfigMap, "config-domain", placed(KNATIVE, json!({"data": {"example.com": ""}})));
    let traffic = json!({"traffic": [{"revisionName": "cart-2", "tag": "next"}]});
    for route in [json!({"status": traffic}), json!({"spec": traffic, "status": null})] {
        let world = changed(Plugin::Istio, &[domain.clone(), (Kind::Route, "cart", route)]);
        assert_eq!(summary("next-cart.shop.example.com", &world), "Route shop/cart");
    }
}

#[test]
fn with_tag_headers_a_revision_without_traffic_is_reached_by_the_main_host() {
    let traffic = (
        Kind::Route,
        "cart",
        json!({"status": {"traffic": [{"revisionName": "cart-2", "percent": 0, "tag": "next"}]}}),
    );
    let by_header = |flag: &str| {
        let features =
            (Kind::ConfigMap, "config-features", placed(KNATIVE, json!({"data": {"tag-header-based-routing": flag}})));
        let world = changed(Plugin::Istio, &[traffic.clone(), features]);
        let hosts = explain(&Id::new(Kind::Revision, "shop", "cart-2"), world.lister(), &Policy::default(), at(60))
            .unwrap()
            .hosts;
        Vec::from_iter(hosts.into_iter().filter(|it| it.by_header && it.public).map(|it| it.host))
    };
    assert_eq!((by_header("enabled"), by_header("disabled")), (vec!["cart.shop.example.com".to_owned()], Vec::new()));
}
