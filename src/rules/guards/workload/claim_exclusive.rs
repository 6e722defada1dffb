use crate::rules::guards::prelude::*;
use crate::world::limits::VolumeClaim;

guard! {
    /// Several Pods need a volume claim that only one node can mount
    ///
    /// Knative spreads a Revision's Pods over the nodes, and those on a second node wait for ever for a `ReadWriteOnce`
    /// claim. With `ReadWriteOncePod`, a new Revision waits for the Pod of the old one, which stays until the new one
    /// is ready. A template that chooses its nodes passes.
    id: "claim-exclusive",
    judges: &[Service, Configuration],
    reads: &[PersistentVolumeClaim],
    check,
    example: r#"
 apiVersion: v1
 kind: PersistentVolumeClaim
 metadata: {name: baskets, namespace: shop}
 spec:
-  accessModes: [ReadWriteOnce]
+  accessModes: [ReadWriteMany]
   resources: {requests: {storage: 1Gi}}
 ---
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-features, namespace: knative-serving}
 data: {kubernetes.podspec-persistent-volume-claim: enabled}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     metadata:
       annotations: {autoscaling.knative.dev/min-scale: "3"}
     spec:
       containers:
         - image: example.com/cart
           volumeMounts: [{name: baskets, mountPath: /data, readOnly: true}]
       volumes: [{name: baskets, persistentVolumeClaim: {claimName: baskets, readOnly: true}}]
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    for name in items(subject.pod, "volumes").filter_map(|it| it.find("persistentVolumeClaim")?.find("claimName")) {
        let Some(claim) = subject.world.get::<VolumeClaim>(subject.namespace, name.text()).found() else { continue };
        let count = |row| subject.template().get(row).count().unwrap_or(0);
        let (kept, pods) = (count(keys::MIN_SCALE), count(keys::MIN_SCALE).max(count(keys::INITIAL_SCALE)));
        let chooses_nodes = ["nodeSelector", "affinity"].iter().any(|key| !subject.pod.get(key).is_empty());
        let (mode, effect) = match claim.exclusive_mode {
            Some(mode @ "ReadWriteOnce") if pods > 1 && !chooses_nodes => {
                (mode, format!("of the {pods} Pods, those on a second node would never start"))
            }
            Some(mode @ "ReadWriteOncePod") if pods > 1 || kept > 0 => {
                (mode, "no second Pod would start, not even that of the next Revision".into())
            }
            _ => continue,
        };
        let message = say!("the claim {name} is {mode}, so {effect}", "Use a claim that is ReadWriteMany");
        report.flag(name, message).certainty(Likely).related(&claim.meta);
    }
}
