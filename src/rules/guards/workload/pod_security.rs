use crate::rules::guards::prelude::*;
use crate::world::Namespace;
use crate::world::model::pod_security::Profile;

guard! {
    /// The namespace's Pod Security level refuses the Pod
    ///
    /// Kubernetes checks `pod-security.kubernetes.io/enforce` when the Pod is created, long after the Service was
    /// accepted. The guard allows for what `secure-pod-defaults` fills in. It cannot see exemptions in the API server's
    /// configuration, or what another webhook adds to the Pod.
    id: "pod-security",
    judges: &[Service, Configuration],
    reads: &[Namespace],
    check,
    example: "
 apiVersion: v1
 kind: Namespace
 metadata:
   name: vault
   labels: {pod-security.kubernetes.io/enforce: restricted}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: vault}
 spec:
   template:
     spec:
       containers:
         - image: example.com/cart
           securityContext:
             allowPrivilegeEscalation: false
             capabilities: {drop: [ALL]}
             seccompProfile: {type: RuntimeDefault}
+            runAsNonRoot: true
",
}

fn check(subject: &Subject, report: &mut Report) {
    let Some(namespace) = subject.world.get::<Namespace>("", subject.namespace).found() else { return };
    let Some(profile) = Profile::enforced_in(namespace) else { return };
    for of_one_field in profile.violations(subject.template()).chunk_by(|a, b| a.0.is(b.0)) {
        let (field, demands) = (of_one_field[0].0, Vec::from_iter(of_one_field.iter().map(|it| it.1)));
        let message = say!(
            ("the namespace enforces the Pod Security level {}, so Kubernetes would refuse every Pod", profile.name),
            ("It demands {}", Listed(&demands))
        );
        report.flag(field, message).about(Listed(&demands)).certainty(Likely).explains(field).related(&namespace.meta);
    }
}
