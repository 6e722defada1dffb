use super::target_missing::prefixes_and_suffixes;
use super::visibility_public::requests_in;
use crate::knative::keys::{CLUSTER_LOCAL, VISIBILITY};
use crate::rules::guards::prelude::*;
use crate::world::Target;

guard! {
    /// A cluster-local Service is published by a DomainMapping or by another Route
    ///
    /// The label `networking.knative.dev/visibility` covers only the hosts of the object that has it. A DomainMapping
    /// is always public, even with that label, and so is another Route that sends traffic to the same Revisions. If a
    /// mapping is meant to be the Service's only public host, waive this rule on the mapping.
    id: "private-published",
    judges: &[Route, DomainMapping],
    reads: &[Service, Route, Revision],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata:
   name: cart
   labels: {networking.knative.dev/visibility: cluster-local}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata:
   name: canary
+  labels: {networking.knative.dev/visibility: cluster-local}
 spec:
   traffic: [{configurationName: cart, percent: 100}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    if subject.kind == Kind::DomainMapping { check_mapping(subject, report) } else { check_route(subject, report) }
}

fn check_mapping(mapping: &Subject, report: &mut Report) {
    if let Some(field) = requests_in(mapping.labels).chain(requests_in(mapping.annotations)).next() {
        let message = say!(
            "a DomainMapping is always public, so Knative would ignore cluster-local here",
            "Remove the mapping, or this key"
        );
        report.flag(field, message);
        return;
    }
    let reference = mapping.spec.get("ref");
    let name = reference.get("name");
    let kinds: &[Kind] = match reference.kind() {
        Some(Kind::Service) => &[Kind::Service],
        Some(Kind::Route | Kind::CoreService) => &[Kind::Service, Kind::Route],
        _ => &[],
    };
    if let Some(kind) = kinds.iter().find(|kind| is_meant_private(**kind, name.text(), mapping)) {
        let message = say!(
            "the {kind} {name} is cluster-local, but a DomainMapping is always public, so this would publish it",
            ("If that is meant, add the annotation kn-usher.io/allow: {}", GUARD.id)
        );
        report.flag(name, message);
    }
}

fn check_route(route: &Subject, report: &mut Report) {
    if route.exposure().visibility().is_private() {
        return;
    }
    for field in route.spec.get("traffic").items() {
        let target = Target::read(field);
        // A Revision that is not at hand has its Service's name, and a generation.
        let by_its_name =
            || Some(target.revision.as_deref()?.rsplit_once('-').filter(|(_, end)| end.parse::<u32>().is_ok())?.0);
        let is_reachable = target.percent > 0 || !field.get("tag").text().is_empty();
        if let Some(name) =
            route.world.configuration_of(route.namespace, &target).or_else(by_its_name).filter(|_| is_reachable)
            && is_meant_private(Kind::Service, name, route)
        {
            let service = Quoted(name);
            let message = say!(
                "the Service {service} is cluster-local, but this Route is not, so it would publish that Service",
                "Set the label {VISIBILITY}: {CLUSTER_LOCAL} on this Route"
            );
            report.flag(field, message).about(name);
        }
    }
}

/// Where every Route is private by default, a DomainMapping is the usual way to publish one.
fn is_meant_private(kind: Kind, name: &str, subject: &Subject) -> bool {
    let find = |name| subject.world.find_applicable(kind, subject.namespace, name).found();
    // A mapping can also refer to the core Service of a tag.
    let has_the_tag = |it: &Entry| {
        let document = it.document();
        Exposure::of(kind, subject.namespace, document.root(), subject.settings()).names().any(|(_, own)| own == name)
    };
    let tagged = || {
        prefixes_and_suffixes(name).filter(|_| subject.kind == Kind::DomainMapping).filter_map(find).find(has_the_tag)
    };
    let Some(object) = find(name).or_else(tagged) else { return false };
    let (document, settings) = (object.document(), subject.settings());
    let is_selective =
        settings.domains.iter().any(|(domain, selector)| is_the_clusters(domain, settings) && !selector.is_empty());
    match Visibility::of(document.root().labels(), settings) {
        Visibility::Selected => is_selective,
        visibility => visibility == Visibility::Labelled,
    }
}
