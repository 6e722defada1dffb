use std::cell::LazyCell;

use crate::rules::guards::prelude::*;
use crate::world::labels::Answer;
use crate::world::model::mesh;
use crate::world::model::path::{Peer, Role};
use crate::world::{Address, Deployment};

guard! {
    /// A Knative Service is called by an address that its gateway does not serve
    ///
    /// A Knative Service's name leads to a shared gateway, which routes by the Host header and listens on 80 and 443.
    /// It knows `NAME.NAMESPACE`, but not the bare name, and not the container's port. The guard looks at the variables
    /// and arguments of Knative Services, and of Deployments in the same namespace.
    id: "address-unserved",
    judges: &[Service, Route, Configuration],
    reads: &[Service, Route, Deployment, Namespace, KnativeServing, AuthorizationPolicy, PeerAuthentication],
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: till, namespace: shop}
 spec:
   template:
     spec:
       containers:
         - image: example.com/till
-          env: [{name: CART, value: "http://cart:8080/items"}]
+          env: [{name: CART, value: "http://cart.shop/items"}]
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let (world, namespace, name) = (subject.world, subject.namespace, subject.name.text());
    let own = LazyCell::new(|| knows_bare_names(Role::Revision(name, subject.template()), subject));
    for (field, address) in subject.containers().flat_map(Address::suspects) {
        let home = if address.namespace.is_empty() { namespace } else { &address.namespace };
        // What another namespace holds is not for this one's users to learn.
        let may_look = home == namespace || subject.origin == Origin::File;
        let find = |kind| world.find(kind, home, &address.name).found();
        if may_look
            && let Some(callee) = find(Kind::Service).or_else(|| find(Kind::Route))
            && let Some(fault) = fault(&address, *own)
        {
            let message = say!(
                ("{} is a Knative Service, and {fault}", Quoted(&address.name)),
                ("{}", advice(&address.name, home, subject))
            );
            report.flag(field, message).certainty(Likely).related(callee.meta);
        }
    }
    if subject.kind == Kind::Configuration {
        return;
    }
    for caller in world.linked_to::<Deployment>(Kind::Route, namespace, name) {
        let mut calls = caller.pod.iter().flat_map(|pod| &pod.calls).filter(|address| address.name == name);
        let knows_them = knows_bare_names(Role::Component(&caller.meta.name), subject);
        if let Some(fault) = calls.find_map(|address| fault(address, knows_them)) {
            let message = say!(
                ("the Deployment {} calls it, and {fault}", Quoted(&caller.meta.name)),
                ("{}", advice(name, namespace, subject))
            );
            report.flag(subject.name, message).about(&caller.meta.name).certainty(Advisory).related(&caller.meta);
        }
    }
}

/// Istio's sidecar in the caller does. Where it is not known whether there is one, Istio's policies are a sign of it.
fn knows_bare_names<'a>(role: Role<'a>, subject: &Subject<'a>) -> bool {
    let (world, namespace) = (subject.world, subject.namespace);
    match (Peer { namespace, role }).is_in_mesh(world) {
        Answer::Maybe => mesh::has_policies(namespace, world),
        answer => answer == Answer::Yes,
    }
}

fn fault(address: &Address, knows_bare_names: bool) -> Option<String> {
    match address.port {
        Some(port) if address.has_closed_port() => {
            Some(format!("its gateway has no port {port}, so the call would fail"))
        }
        _ if knows_bare_names => None,
        _ => Some("its gateway does not know the bare name, so the call would get 404".into()),
    }
}

fn advice(name: &str, namespace: &str, subject: &Subject) -> String {
    let namespace = if subject.world.is_assumed(namespace) { "NAMESPACE" } else { namespace };
    format!("Call {}", Quoted(&format!("http://{name}.{namespace}")))
}
