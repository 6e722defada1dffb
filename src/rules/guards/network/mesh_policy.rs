use crate::knative::config::gateways::ISTIO_NAMESPACE;
use crate::rules::guards::prelude::*;
use crate::world::labels::Answer;
use crate::world::model::mesh::{self, Refusal, refusal};

guard! {
    /// An Istio policy refuses Knative's own calls
    ///
    /// The activator probes each Pod and forwards requests to it, and the autoscaler reads its metrics. An
    /// AuthorizationPolicy that lists its callers must list Knative's namespace. Strict mutual TLS, and any rule on who
    /// calls, needs Knative's Pods to be in the mesh. The guard takes `istio-system` to be the mesh's root namespace.
    id: "mesh-policy",
    judges: &[ConfigMap, KnativeServing, Service, Configuration],
    reads: &[AuthorizationPolicy, PeerAuthentication, Namespace, Deployment, CoreService, KnativeServing, ConfigMap],
    check,
    example: "
 apiVersion: security.istio.io/v1beta1
 kind: AuthorizationPolicy
 metadata: {name: callers, namespace: shop}
 spec:
   rules:
-    - from: [{source: {namespaces: [shop, istio-system]}}]
+    - from: [{source: {namespaces: [shop, istio-system, knative-serving]}}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     metadata:
       labels: {sidecar.istio.io/inject: 'true'}
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let world = subject.world;
    let has_policies = |namespace| mesh::has_policies(namespace, world);
    if !(has_policies(subject.namespace) || has_policies(ISTIO_NAMESPACE)) || !subject.has_hops() {
        return;
    }
    let gateways = subject.gateways();
    let refused = subject.hops(&gateways).into_iter().find_map(|it| Some((it, refusal(it, world)?)));
    let Some((hop, refusal @ (Refusal::Plain(policy) | Refusal::Unauthorized(policy)))) = refused else { return };
    let (caller, callee, home, loss) = (hop.from, hop.to, Quoted(hop.from.namespace), hop.loss);
    let unless = if subject.origin == Origin::File { ", unless that is done outside these files" } else { "" };
    let join = format!("Label the namespace {home} with istio-injection=enabled{unless}");
    let by = subject.name_of(policy);
    let message = match refusal {
        Refusal::Plain(_) => say!(
            "{by} demands mutual TLS, and {caller} is outside the mesh, so {loss}",
            "{join}. Or use the mode PERMISSIVE"
        ),
        Refusal::Unauthorized(_) => {
            let is_outside = caller.is_in_mesh(world) == Answer::No;
            let first =
                if is_outside { format!(". Outside the mesh it has no identity. {join}") } else { String::new() };
            say!(
                "{by} does not let {caller} call {callee}, so unless another policy does, {loss}",
                "Allow the namespace {home}{first}"
            )
        }
    };
    report.flag(subject.field_of_hops(), message).about(&policy.name).certainty(Transient).related(policy);
}
