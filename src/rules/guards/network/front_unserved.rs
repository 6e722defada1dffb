use crate::knative::config::gateways::Name;
use crate::rules::guards::prelude::*;
use crate::world::{Address, CoreIngress, Forward, VirtualService, may_rewrite_host};

guard! {
    /// An Ingress or a VirtualService sends a Knative Service what its gateway does not serve
    ///
    /// A Knative Service's name leads to a shared gateway, which routes by the Host header. What stands in front of it
    /// must send one of the Service's own hosts, to port 80 of a gateway that serves that host. The guard looks in the
    /// Service's namespace, and passes an Ingress with an annotation that may change the header.
    id: "front-unserved",
    judges: &[Service, Route],
    reads: &[CoreIngress, VirtualService, DomainMapping],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
 ---
 apiVersion: networking.k8s.io/v1
 kind: Ingress
 metadata:
   name: front
   namespace: shop
+  annotations: {nginx.ingress.kubernetes.io/upstream-vhost: cart.shop.svc.cluster.local}
 spec:
   defaultBackend:
     service: {name: cart, port: {number: 80}}
",
}

fn check(subject: &Subject, report: &mut Report) {
    let (world, namespace, name) = (subject.world, subject.namespace, subject.name.text());
    let ingresses =
        world.linked_to::<CoreIngress>(Kind::Route, namespace, name).map(|it| (&it.meta, of_ingress(it, subject)));
    let services = world.linked_to::<VirtualService>(Kind::Route, namespace, name);
    for (front, fault) in ingresses.chain(services.map(|it| (&it.meta, of_virtual_service(it, subject)))) {
        if let Some(fault) = fault {
            let message = fault.after(format_args!("the {} {} ", front.kind, Quoted(&front.name)));
            report.flag(subject.name, message).about(&front.name).certainty(Advisory).related(front);
        }
    }
}

fn of_ingress(ingress: &CoreIngress, subject: &Subject) -> Option<Message> {
    let is_rewritten = ingress.may_rewrite_host || may_rewrite_host(subject.annotations);
    let name = subject.name;
    let mut backends = ingress.backends.iter().filter(|backend| backend.service == name.text());
    backends.find_map(|backend| match backend.port {
        _ if ingress.needs_endpoints => Some(say!(
            "needs Pods behind {name}, which is only a name for Knative's gateway, so it would have nothing to send to",
            "Make the gateway's Service its backend"
        )),
        Some(port) if ![80, 443].contains(&port) => Some(closed_port(port, subject)),
        _ => (!is_rewritten && !is_served(&backend.host, subject)).then(|| unknown_host(subject)),
    })
}

fn of_virtual_service(service: &VirtualService, subject: &Subject) -> Option<Message> {
    let is_this = |it: &Address| it.name == subject.name.text() && ["", subject.namespace].contains(&&*it.namespace);
    service.forwards.iter().find_map(|Forward { destination, host }| {
        if let Some(port) = destination.port.filter(|_| is_this(destination) && destination.has_closed_port()) {
            return Some(closed_port(port.into(), subject));
        }
        if host.is_empty() {
            let is_known = service.hosts.iter().any(|host| host == "*" || is_served(host, subject));
            return (is_this(destination) && !is_known).then(|| unknown_host(subject));
        }
        Address::of_host(host, None).filter(is_this)?;
        let to = Some(Name::new(&destination.namespace, &destination.name));
        let mut gateways = subject.settings().gateways.iter().filter(|it| it.plugin == Plugin::Istio && it.service == to);
        let is_external = gateways.clone().next().is_some() && gateways.all(|gateway| !gateway.is_local);
        is_external.then(|| say!(
            "sends a cluster-local authority to the external gateway, which serves only public hosts, so callers would get 404",
            "Send it to the local gateway"
        ))
    })
}

fn is_served(host: &str, subject: &Subject) -> bool {
    let is_own = |own: String| own == host || host.strip_prefix('*').is_some_and(|end| own.ends_with(end));
    let may_be_own = host.starts_with('*') || host.contains(subject.name.text());
    let has_seen_domains = [ConfigMap::Domain, ConfigMap::Network].iter().any(|map| subject.settings().has_seen(*map));
    subject.exposure().hosts().filter_map(|it| it.public).any(is_own)
        || (may_be_own && !has_seen_domains && host.split(['.', '-']).any(|it| ["*", subject.namespace].contains(&it)))
        || host.starts_with(&format!("{}.{}", subject.name.text(), subject.namespace))
        || subject.world.find(Kind::DomainMapping, subject.namespace, host).found().is_some()
}

fn closed_port(port: i64, subject: &Subject) -> Message {
    say!(("sends requests to port {port} of {}, which its gateway does not have", subject.name), "Use port 80")
}

fn unknown_host(subject: &Subject) -> Message {
    let (name, local) = (subject.name, subject.exposure().local_host(subject.name.text()));
    say!(
        "passes its callers' Host header on to {name}, whose gateway knows no such host, so they would get 404",
        ("Have it send the host {}, or use a DomainMapping", Quoted(&local))
    )
}
