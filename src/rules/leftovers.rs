//! What only a whole cluster shows: things that were right once, and were never cleaned up.

use crate::api::{Kind, Object, keys};
use crate::finding::Report;
use crate::json::Field;
use crate::snapshot::{Lookup, Revision, Snapshot, Summary};
use crate::syntax::names::is_dns_subdomain;
use crate::syntax::{Listed, Quoted};

/// Knative never collects a Revision while its annotation names a Route, whether or not that Route exists.
pub fn stale_holds(revision: Field, snapshot: &Snapshot, report: &mut Report) {
    let marks = Revision::read(revision).marks;
    // A malformed name is the business of `routing-marks`.
    let names = marks.routes().into_iter().filter(|name| is_dns_subdomain(name));
    let is_gone = |name: &&str| matches!(snapshot.routes.lookup(revision.namespace(), name), Lookup::Absent);
    let gone: Vec<_> = names.filter(is_gone).map(Quoted).collect();
    if gone.is_empty() || revision.is_terminating() {
        return;
    }
    let (routes, exist) = if gone.len() == 1 { ("Route", "exists") } else { ("Routes", "exist") };
    let message = format_args!(
        "the {routes} {} no longer {exist}, so this Revision is held and will never be collected. Take the name out of \
         the annotation and, if none is left, set the label {} to reserve",
        Listed(&gone),
        keys::ROUTING_STATE,
    );
    report.warning(revision.annotations().get(keys::ROUTES), message);
}

/// The API server refuses a CRD that drops a version still listed in `status.storedVersions`.
pub fn stored_versions(definition: Field, report: &mut Report) {
    let storage = definition.spec().get("versions").items().find(|version| version.get("storage").is_true());
    let Some(storage) = storage.map(|version| version.get("name").text()) else { return };
    let stored = definition.status().get("storedVersions");
    // While the old version is still the storage version, the one to go by is what Knative serves today.
    let kind = Kind::of(definition.spec().get("group").text(), definition.spec().get("names").get("kind").text());
    let current = kind.map_or(storage, |kind| kind.version());
    let stale: Vec<_> = stored.items().map(Field::text).filter(|version| *version != current).map(Quoted).collect();
    if stale.is_empty() {
        return;
    }
    let first = if storage == current { "Rewrite".to_owned() } else { format!("Store {current}, rewrite") };
    let message = format_args!(
        "objects may still be stored as {}, so an upgrade that drops that version will be refused. {first} every object \
         (`kubectl get {} -A -o json | kubectl replace -f -`), then patch status.storedVersions to [\"{}\"]",
        Listed(&stale),
        definition.name().escape_debug(),
        current.escape_debug(),
    );
    report.error(stored, message);
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::api::Kind;
    use crate::json::Document;
    use crate::testing::{object, snapshot};

    fn messages(object: &Value, rule: impl Fn(Field, &mut Report)) -> Vec<String> {
        let mut report = Report::default();
        rule(Document::of(object).unwrap().root(), &mut report);
        report.findings.into_iter().map(|finding| finding.message).collect()
    }

    #[test]
    fn only_routes_known_to_be_gone_are_stale() {
        let revision = object(Kind::Revision, "v1", json!({"metadata": {"annotations": {keys::ROUTES: "live,gone"}}}));
        let cluster = snapshot(&[object(Kind::Route, "live", json!({}))]);
        let found = messages(&revision, |revision, report| stale_holds(revision, &cluster, report));
        assert!(found.len() == 1 && found[0].starts_with("the Route \"gone\" no longer exists"), "{found:?}");
        assert!(messages(&revision, |revision, report| stale_holds(revision, &Snapshot::default(), report)).is_empty());
    }

    #[test]
    fn every_stored_version_but_todays_blocks_an_upgrade() {
        let found = |storage: &str, stored: &[&str]| {
            let versions = json!([{"name": storage, "storage": true}]);
            let spec =
                json!({"group": "serving.knative.dev", "names": {"kind": "DomainMapping"}, "versions": versions});
            messages(&json!({"spec": spec, "status": {"storedVersions": stored}}), stored_versions).concat()
        };
        assert_eq!(found("v1beta1", &["v1beta1"]), "");
        assert!(found("v1beta1", &["v1alpha1", "v1beta1"]).contains("stored as \"v1alpha1\", so"));
        assert!(found("v1alpha1", &["v1alpha1"]).contains("Store v1beta1, rewrite every object"));
    }
}
