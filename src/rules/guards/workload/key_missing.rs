use super::object_missing::required_references;
use crate::document::syntax::resemblance::nearest;
use crate::rules::guards::prelude::*;
use crate::world::limits::{ConfigMapKeys, SecretKeys};

guard! {
    /// A ConfigMap or a Secret lacks the key that a variable takes from it
    ///
    /// The container is not started, and the Revision fails at its progress deadline. In a cluster, kn-usher reads only
    /// the names of these kinds, so the guard speaks among files.
    id: "key-missing",
    judges: &[Service, Configuration],
    reads: &[Secret, AnyConfigMap],
    needs: &[Files],
    check,
    example: "
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: cart, namespace: shop}
 data: {currency: EUR}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers:
         - image: example.com/cart
           env:
             - name: CURRENCY
-              valueFrom: {configMapKeyRef: {name: cart, key: CURRENCY}}
+              valueFrom: {configMapKeyRef: {name: cart, key: currency}}
",
}

fn check(subject: &Subject, report: &mut Report) {
    for (member, reference) in required_references(subject) {
        let (world, name) = (subject.world, reference.first_of(&["name", "secretName"]).map_or("", Field::text));
        let found = match member {
            "configMapKeyRef" | "configMap" => {
                world.get::<ConfigMapKeys>(subject.namespace, name).found().map(|it| (&it.meta, &it.0))
            }
            "secretKeyRef" | "secret" => {
                world.get::<SecretKeys>(subject.namespace, name).found().map(|it| (&it.meta, &it.0))
            }
            _ => None,
        };
        let Some((meta, Some(held))) = found else { continue };
        let mut wanted = [reference].into_iter().chain(items(reference, "items")).filter_map(|it| it.find("key"));
        if let Some(key) = wanted.find(|key| held.binary_search_by(|it| it.as_str().cmp(key.text())).is_err()) {
            let similar = held.iter().take(MAX_COMPARED).map(|it| it.as_str());
            let advice = or_did_you_mean(nearest(key.text(), similar).map(Quoted), "Add it, or correct the key");
            let message =
                say!(("the {} {} has no key {key}, so no Pod would start", meta.kind, Quoted(name)), "{advice}");
            report.flag(key, message).certainty(Likely).related(meta);
        }
    }
}

const MAX_COMPARED: usize = 100;
