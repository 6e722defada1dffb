use crate::rules::guards::prelude::*;

guard! {
    /// A Secret, ConfigMap, ServiceAccount or volume claim does not exist
    ///
    /// Knative does not look for the objects that a template names. The Pod waits for them, and the Revision fails at
    /// its progress deadline. The Secrets and ConfigMaps that a KnativeServing names are checked too. References marked
    /// `optional` pass. In a cluster the guard needs the `references` component, which lets kn-usher list these kinds.
    ///
    /// Few repositories hold all their Secrets and ConfigMaps. So among files the guard speaks of those only if one has
    /// nearly that name, or has it with a prefix or a hash from kustomize, which rewrites few references in a Knative object.
    id: "object-missing",
    judges: &[KnativeServing, Service, Configuration],
    reads: &[Secret, AnyConfigMap, ServiceAccount, PersistentVolumeClaim],
    check,
    example: "
 apiVersion: v1
 kind: Secret
 metadata: {name: cart-settings}
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       containers:
         - image: example.com/cart
-          envFrom: [{secretRef: {name: cart-setings}}]
+          envFrom: [{secretRef: {name: cart-settings}}]
",
}

/// The cluster puts these into every namespace, so no manifest has them.
const BUILT_IN: [(Kind, &str); 4] = [
    (Kind::ServiceAccount, "default"),
    (Kind::AnyConfigMap, "kube-root-ca.crt"),
    (Kind::AnyConfigMap, "istio-ca-root-cert"),
    (Kind::AnyConfigMap, "openshift-service-ca.crt"),
];

/// The members that refer to an object, each with the key of that object's name.
const REFERENCES: [(&str, &str, Kind); 8] = [
    ("secretRef", "name", Kind::Secret),
    ("secretKeyRef", "name", Kind::Secret),
    ("secret", "secretName", Kind::Secret),
    ("secret", "name", Kind::Secret),
    ("configMapRef", "name", Kind::AnyConfigMap),
    ("configMapKeyRef", "name", Kind::AnyConfigMap),
    ("configMap", "name", Kind::AnyConfigMap),
    ("persistentVolumeClaim", "claimName", Kind::PersistentVolumeClaim),
];

const NO_POD: &str = "no Pod would start";

fn check(subject: &Subject, report: &mut Report) {
    let mut expect = |kind, field: Field, effect: &str| {
        let (name, cluster) = (field.text(), subject.world);
        if name.is_empty() || BUILT_IN.contains(&(kind, name)) || !cluster.lacks(kind, subject.namespace, name) {
            return;
        }
        let (nearest, is_among_files) =
            (subject.suggestion(kind, subject.namespace, name), subject.origin == Origin::File);
        let needs_evidence = is_among_files && [Kind::Secret, Kind::AnyConfigMap].contains(&kind);
        let advice = match needs_evidence.then(|| renamed(kind, name, subject)).flatten().map(Quoted) {
            Some(other) => format!(
                "If kustomize has renamed it to {other}, it does not know of this field. Add a nameReference under \
                 configurations, or use a name that does not change"
            ),
            None if needs_evidence && nearest.is_none() && cluster.coverage(kind) < Coverage::All => return,
            None => or_did_you_mean(nearest, "Create it, or correct the name"),
        };
        let message = say!("there is no {kind} {field} in this namespace, so {effect}", "{advice}");
        report.flag(field, message).certainty(Transient);
    };
    let is_serving = subject.kind == Kind::KnativeServing;
    for secret in items(if is_serving { subject.spec.get("registry") } else { subject.pod }, "imagePullSecrets") {
        expect(Kind::Secret, secret.get("name"), "images would be pulled without its credentials");
    }
    if is_serving {
        let (certificates, kourier) =
            (subject.spec.get("controller-custom-certs"), subject.spec.get("ingress").get("kourier"));
        match certificates.get("type").text() {
            "Secret" => expect(Kind::Secret, certificates.get("name"), "the controller would not start"),
            "ConfigMap" => expect(Kind::AnyConfigMap, certificates.get("name"), "the controller would not start"),
            _ => {}
        }
        // The operator makes the one with the default name.
        if kourier.get("enabled").is_true() && kourier.get("bootstrap-configmap").text() != "kourier-bootstrap" {
            expect(Kind::AnyConfigMap, kourier.get("bootstrap-configmap"), "Kourier's gateway would not start");
        }
    }
    subject.pod.find("serviceAccountName").inspect(|name| expect(Kind::ServiceAccount, *name, NO_POD));
    for (member, reference) in required_references(subject) {
        for (_, key, kind) in REFERENCES.iter().filter(|(known, ..)| *known == member) {
            reference.find(key).inspect(|name| expect(*kind, *name, NO_POD));
        }
    }
}

/// The members of the template's variables and volumes, less those marked `optional`. Some refer to other objects.
pub(super) fn required_references<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (&'a str, Field<'a>)> {
    let variables = subject.containers().flat_map(|it| items(it, "env")).filter_map(|it| it.find("valueFrom"));
    let volumes = items(subject.pod, "volumes");
    let projected = volumes.clone().filter_map(|it| it.find("projected")).flat_map(|it| items(it, "sources"));
    let sources =
        subject.containers().flat_map(|it| items(it, "envFrom")).chain(variables).chain(volumes).chain(projected);
    sources.flat_map(Field::members).filter(|(_, reference)| !reference.find("optional").is_some_and(Field::is_true))
}

/// An object that has this name, with a prefix or a suffix and kustomize's hash, or with a prefix alone.
fn renamed<'a>(kind: Kind, name: &str, subject: &Subject<'a>) -> Option<&'a str> {
    const MAX_COMPARED: usize = 1000;
    const HASH_LETTERS: &str = "2456789bcdfghkmt";
    let is_a_hash = |text: &str| text.len() == 10 && text.chars().all(|letter| HASH_LETTERS.contains(letter));
    let is_its = |other: &&str| match other.rsplit_once('-') {
        Some((stem, hash)) if is_a_hash(hash) => format!("-{stem}-").contains(&format!("-{name}-")),
        _ => other.strip_suffix(name).is_some_and(|prefix| prefix.ends_with('-')),
    };
    let is_beside = |namespace: &str| namespace == subject.namespace || subject.world.is_assumed(namespace);
    let others = subject.world.entries(kind).take(MAX_COMPARED).filter(|it| is_beside(&it.meta.namespace));
    others.map(|it| &*it.meta.name).find(is_its)
}
