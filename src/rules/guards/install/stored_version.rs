use crate::rules::guards::prelude::*;

guard! {
    /// A CRD lists an old stored version, which blocks an upgrade
    ///
    /// The API server refuses a CRD that drops a version which `status.storedVersions` still lists. The upgrade that
    /// drops the version then fails half way. Only `audit` reads CRDs.
    id: "stored-version",
    level: Deny,
    judges: &[CustomResourceDefinition],
    needs: &[Cluster, Stored],
    check,
    example: "
 apiVersion: apiextensions.k8s.io/v1
 kind: CustomResourceDefinition
 metadata: {name: domainmappings.serving.knative.dev}
 spec:
   group: serving.knative.dev
   names: {kind: DomainMapping}
   versions: [{name: v1beta1, storage: true}, {name: v1alpha1}]
 status:
-  storedVersions: [v1alpha1, v1beta1]
+  storedVersions: [v1beta1]
",
}

fn check(definition: &Subject, report: &mut Report) {
    let name = definition.name.text();
    let storage = definition.spec.get("versions").items().find(|version| version.get("storage").is_true());
    let Some(storage) = storage.filter(|_| name.ends_with(".knative.dev")).map(|it| it.get("name").text()) else {
        return;
    };
    let stored = definition.object.status().get("storedVersions");
    // While the old version is still the storage version, the one to go by is what Knative serves today.
    let kind = Kind::of(definition.spec.get("group").text(), definition.spec.get("names").get("kind").text());
    let current = kind.map_or(storage, |kind| kind.version());
    let stale: Vec<_> = stored.items().map(Field::text).filter(|version| *version != current).map(Quoted).collect();
    if stale.is_empty() {
        return;
    }
    let first = if storage == current { "Rewrite".to_owned() } else { format!("Store {current}, rewrite") };
    let message = say!(
        ("objects may still be stored as {}, so an upgrade that drops that version will be refused", Listed(&stale)),
        (
            "{first} every object \
         (`kubectl get {} -A -o json | kubectl replace -f -`), then patch status.storedVersions to [\"{}\"]",
            name.escape_debug(),
            current.escape_debug()
        )
    );
    report.flag(stored, message);
}
