//! Holds the model to what Knative's own controller made.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::*;
use crate::document::{Document, Field};
use crate::knative::{Kind, Object, keys};
use crate::testing::{object, recorded_clusters, settings};
use crate::world::World;

/// Each amount of each container, such as `queue-proxy requests cpu 25`.
fn amounts<'a>(
    containers: impl Iterator<Item = Container<'a>>,
    amount: impl Fn(Container<'a>, Bound, &str) -> Option<Amount<'a>>,
) -> Vec<String> {
    let mut all = Vec::new();
    for (position, container) in containers.enumerate() {
        for (bound, (resource, _)) in
            Bound::BOTH.into_iter().flat_map(|it| keys::SIDECAR_RESOURCES.map(|row| (it, row)))
        {
            all.extend(
                amount(container, bound, resource)
                    .map(|it| format!("{position} {} {resource} {}", bound.section(), it.milli)),
            );
        }
    }
    all
}

fn assert_same_pod(template: Template, deployment: Field) {
    let pod = deployment.spec().get("template").spec();
    let made = pod.get("containers").items().chain(pod.get("initContainers").items()).map(Container::Own);
    let written = |it: Container<'_>, bound: Bound, resource: &str| {
        let text = it.field()?.get("resources").get(bound.section()).find(resource)?.text().to_owned();
        Amount::parse(text, Effective::Unset)
    };
    let modelled = amounts(template.containers(), |it, bound, resource| template.amount(it, bound, resource));
    assert_eq!(modelled, amounts(made, written), "{}", deployment.name());
    let ports = pod.get("containers").items().flat_map(|it| it.get("ports").items());
    let own = ports.filter(|it| it.get("name").text() == "user-port").map(|it| it.get("containerPort").as_i64());
    assert_eq!(Vec::from_iter(own), [Some(template.port())], "{}", deployment.name());
}

fn assert_same_routing(exposure: Exposure, ingress: Field, certificates: &[Field]) {
    let name = exposure.object.name();
    let rules =
        |visibility| ingress.spec().get("rules").items().filter(move |it| it.get("visibility").text() == visibility);
    let hosts = |visibility| {
        BTreeSet::from_iter(rules(visibility).flat_map(|it| it.get("hosts").items()).map(|it| it.text().to_owned()))
    };
    let public = BTreeSet::from_iter(exposure.hosts().filter_map(|host| host.public));
    assert_eq!(public, hosts("ExternalIP"), "{name}");
    let has_local = |host: super::exposure::Host| hosts("ClusterLocal").contains(&exposure.local_host(&host.name));
    assert!(exposure.kind == Kind::DomainMapping || exposure.hosts().all(has_local), "{name}");
    assert_eq!(exposure.class().text(), ingress.annotations().get(keys::INGRESS_CLASS[0]).text(), "{name}");
    assert_eq!(exposure.redirect().is_some(), ingress.spec().get("httpOption").text() == "Redirected", "{name}");

    let own = certificates.iter().filter(|it| it.controller().is_some_and(|owner| owner.get("name").text() == name));
    let ordered =
        BTreeSet::from_iter(own.flat_map(|it| it.spec().get("dnsNames").items()).map(|it| it.text().to_owned()));
    let has_wildcard =
        certificates.iter().any(|it| it.spec().get("dnsNames").items().any(|it| it.text().starts_with('*')));
    let wanted = if matches!(exposure.tls(), Tls::Issued) { public } else { BTreeSet::new() };
    assert!(has_wildcard || ordered == wanted, "{name} has certificates for {ordered:?}");
}

#[test]
#[ignore = "needs recordings of Knative's controller, in $KN_USHER_SHARED or $KN_USHER_DUMPS"]
fn the_model_makes_what_knatives_controller_made() {
    let (mut pods, mut ingresses) = (0, 0);
    for objects in recorded_clusters() {
        let mut world = World::default();
        world.configure(&Vec::from_iter(objects.iter().filter(|it| it["kind"] == "ConfigMap").cloned()));
        let documents = Vec::from_iter(objects.iter().map(|it| Document::of(it).unwrap()));
        let all = |kind| documents.iter().map(Document::root).filter(move |it| it.kind() == Some(kind));
        let certificates = Vec::from_iter(all(Kind::Certificate));
        for object in all(Kind::Service).chain(all(Kind::DomainMapping)) {
            let beside =
                |kind, name: &str| all(kind).find(|it| (it.namespace(), it.name()) == (object.namespace(), name));
            let revision = object.status().get("latestCreatedRevisionName").text();
            if let Some(deployment) = beside(Kind::Deployment, &format!("{revision}-deployment")) {
                assert_same_pod(Template::of(object, &world.settings), deployment);
                pods += 1;
            }
            // While a traffic target is missing, the Ingress is that of an earlier spec.
            let lags = object.status().get("conditions").items().any(|it| it.get("reason").text() == "RevisionMissing");
            if let Some(ingress) = beside(Kind::Ingress, object.name()).filter(|_| !lags) {
                let exposure = Exposure::of(object.kind().unwrap(), object.namespace(), object, &world.settings);
                assert_same_routing(exposure, ingress, &certificates);
                ingresses += 1;
            }
        }
    }
    assert!(pods >= 20 && ingresses >= 10, "only {pods} Deployments and {ingresses} Ingresses");
}

#[test]
fn the_sidecar_is_sized_by_its_annotation_then_a_percentage_then_the_settings() {
    let request = |annotations: Value, config_maps: Value| {
        let spec = json!({"containers": [{"resources": {"requests": {"memory": "1Gi"}}}]});
        let service = object(
            Kind::Service,
            "cart",
            json!({"spec": {"template": {"metadata": {"annotations": annotations}, "spec": spec}}}),
        );
        let (document, settings) = (Document::of(&service).unwrap(), settings(config_maps));
        Template::of(document.root(), &settings)
            .amount(Container::Sidecar, Bound::Request, "memory")
            .map(|it| it.milli / (1000 << 20))
    };
    let (share, own) = (keys::SIDECAR_PERCENTAGE.name(), keys::SIDECAR_MEMORY_REQUEST.name());
    let flag = json!({"config-features": {"queueproxy.resource-defaults": "enabled"}});
    assert_eq!(request(json!({}), json!({})), None);
    assert_eq!(request(json!({}), flag.clone()), Some(400));
    assert_eq!(request(json!({}), json!({"config-deployment": {"queue-sidecar-memory-request": "64Mi"}})), Some(64));
    assert_eq!(
        [12.5, 1.0, 90.0].map(|it| request(json!({share: it.to_string()}), flag.clone())),
        [128, 50, 200].map(Some)
    );
    assert_eq!(request(json!({share: "10", own: "32Mi"}), flag), Some(32));
}
