use crate::document::syntax::resemblance::is_near;
use crate::knative::release::V1_21;
use crate::rules::guards::prelude::*;

guard! {
    /// A traffic target, or a DomainMapping's target, does not exist
    ///
    /// Knative finds out only while reconciling. One missing Revision, even at 0%, leaves the whole Route unready. The
    /// Revision that a template is about to make passes. Since 1.21, a Service cannot send traffic to a Revision that
    /// is not its own.
    id: "target-missing",
    judges: &[Service, Route, DomainMapping],
    reads: &[Service, Route, Configuration, Revision, CoreService],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Route
 metadata: {name: web, namespace: shop}
 spec:
-  traffic: [{configurationName: carts, percent: 100}]
+  traffic: [{configurationName: cart, percent: 100}]
",
}

const UNREADY: &str = "the whole Route would not be ready";
const UNSERVED: &str = "the domain would not be served";

fn check(subject: &Subject, report: &mut Report) {
    if subject.kind == Kind::DomainMapping {
        return check_mapping(subject, report);
    }
    for target in items(subject.spec, "traffic") {
        // A Service makes a Configuration and a Route of its own name.
        if let Some(name) = target.find("configurationName") {
            expect(&[Kind::Configuration, Kind::Service], name, UNREADY, subject, report);
        }
        let Some(name) = target.find("revisionName").filter(|name| !name.text().is_empty()) else { continue };
        let revision = subject.world.find(Kind::Revision, subject.namespace, name.text()).found();
        match revision.map(|revision| revision.meta.controlled_by(Kind::Configuration)) {
            None if let Some(meant) = slip_for(name.text(), subject) => {
                let meant = Quoted(&meant);
                let message = say!("Knative gives no Revision the name {name}, so {UNREADY}", "Did you mean {meant}?");
                report.flag(name, message).certainty(Likely);
            }
            None if !is_about_to_be_made(name.text(), subject) => {
                expect(&[Kind::Revision], name, UNREADY, subject, report)
            }
            Some(Some(owner)) if owner != subject.name.text() && must_own_its_revisions(subject) => {
                let message = say!(
                    ("{name} is a Revision of {}, so this Service would not be ready", Quoted(owner)),
                    "To split traffic between Services, use a Route"
                );
                report.flag(name, message);
            }
            _ => {}
        }
    }
}

fn must_own_its_revisions(subject: &Subject) -> bool {
    subject.kind == Kind::Service && subject.known_release() >= V1_21
}

/// Where no Revision is in sight: the name that was meant, if this one cannot be of the Service's own.
fn slip_for(revision: &str, service: &Subject) -> Option<String> {
    let (own, named) = (service.name.text(), service.spec.get("template").name());
    let suffix = revision.strip_prefix(own).and_then(|rest| rest.strip_prefix('-'));
    match suffix.map(|it| (it, it.parse::<u32>())) {
        _ if service.kind != Kind::Service || service.world.sees(Kind::Revision) => None,
        _ if own.is_empty() || named == revision => None,
        Some((digits, Ok(number))) if digits.starts_with("00") && digits.len() != 5 && named.is_empty() => {
            Some(revision_name(own, number))
        }
        Some(_) => None,
        None if !named.is_empty() && (named == format!("{own}-{revision}") || is_near(revision, named)) => {
            Some(named.into())
        }
        None if !must_own_its_revisions(service) => None,
        None if revision == own => Some(if named.is_empty() { revision_name(own, 1) } else { named.into() }),
        None => revision.rsplit_once('-').filter(|(stem, _)| is_near(stem, own)).map(|(_, end)| format!("{own}-{end}")),
    }
}

fn check_mapping(mapping: &Subject, report: &mut Report) {
    let reference = mapping.spec.get("ref");
    let (kind, name) = (reference.get("kind"), reference.get("name"));
    // Knative makes a core Service for each Route, and for each of its tags.
    let is_routed =
        |name| [Kind::Service, Kind::Route].iter().any(|it| mapping.world.has_applicable(*it, mapping.namespace, name));
    let kinds: &[Kind] = match reference.kind() {
        Some(Kind::Service) => &[Kind::Service],
        Some(Kind::Route) => &[Kind::Route, Kind::Service],
        Some(Kind::CoreService) if !prefixes_and_suffixes(name.text()).any(is_routed) => &[Kind::CoreService],
        Some(Kind::Configuration | Kind::Revision | Kind::Deployment | Kind::Pod) => {
            report.flag(
                kind,
                say!(("a {} has no address, so {UNSERVED}", kind.text()), "Map it to a Service or a Route"),
            );
            return;
        }
        None if let Some(meant) = ["Service", "Route"].into_iter().find(|it| is_near(kind.text(), it))
            && Kind::named(reference.get("apiVersion").text(), meant).is_some() =>
        {
            report.flag(kind, say!("there is no kind {kind}, so {UNSERVED}", "Use {meant}"));
            return;
        }
        _ => return,
    };
    expect(kinds, name, UNSERVED, mapping, report);
}

fn expect(kinds: &[Kind], field: Field, effect: &str, subject: &Subject, report: &mut Report) {
    let (cluster, namespace, name) = (subject.world, subject.namespace, field.text());
    if !name.is_empty() && cluster.lacks_all(kinds, namespace, name) {
        let nearest = kinds.iter().find_map(|kind| subject.suggestion(*kind, namespace, name));
        let advice = or_did_you_mean(nearest, "Create it, or correct the name");
        let message = say!(("there is no {} {field} in this namespace, so {effect}", kinds[0]), "{advice}");
        report.flag(field, message).certainty(Transient);
    }
}

/// The name itself, and what stands before and after each of its dashes.
pub(super) fn prefixes_and_suffixes(name: &str) -> impl Iterator<Item = &str> {
    const MAX_DASHES: usize = 32;
    name.match_indices('-').take(MAX_DASHES).flat_map(|(at, _)| [&name[..at], &name[at + 1..]]).chain([name])
}

/// A Revision's name starts with its owner's. It is the template's name, or else ends with the next generation.
fn is_about_to_be_made(revision: &str, subject: &Subject) -> bool {
    let (world, namespace) = (subject.world, subject.namespace);
    let makes_it = |owner: Field, is_new: bool| {
        let generation =
            revision.strip_prefix(owner.name()).and_then(|rest| rest.strip_prefix('-')?.parse::<u32>().ok());
        match (owner.spec().get("template").name(), generation) {
            ("", Some(1)) => is_new,
            ("", Some(next @ 2..)) => {
                world.has_applicable(Kind::Revision, namespace, &revision_name(owner.name(), next - 1))
            }
            (named, _) => named == revision,
        }
    };
    let mut owners = prefixes_and_suffixes(revision).filter(|name| revision.starts_with(name)).flat_map(|name| {
        [Kind::Service, Kind::Configuration].map(|kind| world.find_applicable(kind, namespace, name).found())
    });
    // A stored object has had its time.
    subject.origin != Origin::Cluster
        && match subject.kind {
            Kind::Service => makes_it(subject.object, subject.operation == Operation::Create),
            _ => owners.any(|owner| owner.is_some_and(|owner| makes_it(owner.document().root(), true))),
        }
}
