use crate::rules::guards::prelude::*;
use crate::world::model::network::blocker;
use crate::world::model::path::Hop;
use crate::world::policies::NetworkPolicy;

guard! {
    /// A NetworkPolicy closes a connection that Knative needs
    ///
    /// Every request comes to a Pod from the activator or the gateway, even a neighbour's, and the autoscaler reads the
    /// Pod's port 9090. Knative's own components also call one another. Policies add up, so the guard speaks only if
    /// one selects the Pod and none in sight may open the connection. It does not see the policies of a network
    /// plugin's own kinds, or whether the cluster enforces any.
    id: "network-policy",
    judges: &[ConfigMap, KnativeServing, Service, Configuration],
    reads: &[NetworkPolicy, Namespace, Deployment, CoreService, KnativeServing, ConfigMap],
    check,
    example: "
 apiVersion: networking.k8s.io/v1
 kind: NetworkPolicy
 metadata: {name: neighbours, namespace: shop}
 spec:
   podSelector: {}
   ingress:
     - from:
         - podSelector: {}
+        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: knative-serving}}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let world = subject.world;
    let is_workload = matches!(subject.kind, Kind::Service | Kind::Configuration);
    let may_be_closed = || {
        world.within::<NetworkPolicy>(subject.namespace).next().is_some()
            || world.within::<NetworkPolicy>(world.knative_namespace()).any(|policy| policy.egress.is_some())
    };
    if (is_workload && !may_be_closed()) || !subject.has_hops() {
        return;
    }
    let gateways = subject.gateways();
    let closed =
        Vec::from_iter(subject.hops(&gateways).into_iter().filter_map(|hop| Some((hop, blocker(hop, world)?))));
    let Some((first, policy)) = closed.first() else { return };
    let Hop { from, to, port, loss } = first;
    let alike = closed.iter().filter(|(hop, _)| is_workload || hop.to.to_string() == to.to_string());
    let callers = Vec::from_iter(alike.map(|(hop, _)| hop.from.to_string())).join(" and ");
    let (by, port) =
        (subject.name_of(&policy.meta), port.map(|(port, _)| format!(" on port {port}")).unwrap_or_default());
    let message = say!(
        "{by} keeps {from} from {to}{port}, so unless another policy opens that, {loss}",
        ("Allow {callers}. Knative's components are in {}", Quoted(world.knative_namespace()))
    );
    report.flag(subject.field_of_hops(), message).about(&policy.meta.name).certainty(Transient).related(&policy.meta);
}
