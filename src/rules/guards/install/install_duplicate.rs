use crate::rules::guards::prelude::*;
use crate::world::{Cached, KnativeServing};

guard! {
    /// The cluster already has a KnativeServing
    ///
    /// Each KnativeServing installs the same cluster-wide objects, such as CRDs and webhook registrations. The operator
    /// does not choose between two, so they overwrite one another, and deleting either removes what both need.
    id: "install-duplicate",
    judges: &[KnativeServing],
    reads: &[KnativeServing],
    needs: &[Cluster],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   version: latest
----
-apiVersion: operator.knative.dev/v1beta1
-kind: KnativeServing
-metadata: {name: second, namespace: shop}
-spec: {}
",
}

fn check(serving: &Subject, report: &mut Report) {
    let (own, target) = ((serving.namespace, serving.name.text()), serving.spec.get("clusterProfileRef"));
    let is_a_rival = |other: &&Cached<KnativeServing>| {
        (&*other.meta.namespace, &*other.meta.name) != own
            && !other.meta.terminating
            && other.document().root().spec().get("clusterProfileRef").equals(target)
    };
    if let Some(other) = serving.world.all::<KnativeServing>().find(is_a_rival) {
        let message = say!(
            "another KnativeServing installs into the same cluster, so the two would overwrite one another",
            "Keep one. `kubectl get knativeservings -A` lists them"
        );
        report.flag(serving.name, message).certainty(Transient).related(&other.meta);
    }
}
