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

fn check(subject: &Subject, report: &mut Report) {
    if subject.kind == Kind::DomainMapping {
        return check_mapping(subject, report);
    }
    for target in subject.spec.get("traffic").items() {
        // A Service makes a Configuration and a Route of its own name.
        target
            .find("configurationName")
            .inspect(|name| expect(&[Kind::Configuration, Kind::Service], *name, UNREADY, subject, report));
        let Some(name) = target.find("revisionName").filter(|name| !name.text().is_empty()) else { continue };
        let revision = subject.world.find(Kind::Revision, subject.namespace, name.text()).found();
        match revision.map(|revision| revision.meta.controlled_by(Kind::Configuration)) {
            None if !subject.world.sees(Kind::Revision)
                && let Some(meant) = slip_for(name.text(), subject) =>
            {
                let message = say!(
                    "Knative gives no Revision the name {name}, so {UNREADY}",
                    ("Did you mean {}?", Quoted(&meant))
                );
                report.flag(name, message).certainty(Likely);
            }
            None if !is_about_to_be_made(name.text(), subject) => {
                expect(&[Kind::Revision], name, UNREADY, subject, report)
            }
            Some(Some(owner))
                if subject.kind == Kind::Service
                    && owner != subject.name.text()
                    && subject.known_release() >= V1_21 =>
            {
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

/// Where no Revision is in sight: the name that was meant, if this one cannot be of the Service's own.
fn slip_for(revision: &str, service: &Subject) -> Option<String> {
    let (own, named) = (service.name.text(), service.spec.get("template").name());
    let suffix = revision.strip_prefix(own).and_then(|rest| rest.strip_prefix('-'));
    match suffix.map(|it| (it, it.parse::<u32>())) {
        _ if service.kind != Kind::Service || own.is_empty() || named == revision => None,
        Some((digits, Ok(number))) if digits.starts_with("00") && digits.len() != 5 && named.is_empty() => {
            Some(format!("{own}-{number:05}"))
        }
        Some(_) => None,
        None if !named.is_empty() && (named == format!("{own}-{revision}") || is_near(revision, named)) => {
            Some(named.into())
        }
        None if revision == own && service.known_release() >= V1_21 => {
            Some(if named.is_empty() { format!("{own}-00001") } else { named.into() })
        }
        None => revision
            .rsplit_once('-')
            .filter(|(stem, _)| is_near(stem, own) && service.known_release() >= V1_21)
            .map(|(_, end)| format!("{own}-{end}")),
    }
}

fn check_mapping(mapping: &Subject, report: &mut Report) {
    let reference = mapping.spec.get("ref");
    let (kind, name) = (reference.get("kind"), reference.get("name"));
    let kinds: &[Kind] = match reference.kind() {
        Some(Kind::Service) => &[Kind::Service],
        Some(Kind::Route) => &[Kind::Route, Kind::Service],
        // Knative makes one for each Route, and for each of its tags.
        Some(Kind::CoreService)
            if !prefixes_and_suffixes(name.text()).any(|it| exists(&[Kind::Service, Kind::Route], it, mapping)) =>
        {
            &[Kind::CoreService]
        }
        Some(Kind::Configuration | Kind::Revision | Kind::Deployment | Kind::Pod) => {
            report.flag(
                kind,
                say!(
                    ("a {} has no address, so the domain would not be served", kind.text()),
                    "Map it to a Service or a Route"
                ),
            );
            return;
        }
        None if let Some(meant) = ["Service", "Route"].into_iter().find(|it| is_near(kind.text(), it))
            && Kind::named(reference.get("apiVersion").text(), meant).is_some() =>
        {
            report.flag(kind, say!("there is no kind {kind}, so the domain would not be served", "Use {meant}"));
            return;
        }
        _ => return,
    };
    expect(kinds, name, "the domain would not be served", mapping, report);
}

fn expect(kinds: &[Kind], field: Field, effect: &str, subject: &Subject, report: &mut Report) {
    let (cluster, namespace, name) = (subject.world, subject.namespace, field.text());
    if !name.is_empty() && cluster.lacks_all(kinds, namespace, name) {
        let nearest = kinds.iter().find_map(|kind| subject.suggestion(*kind, namespace, name));
        let advice = or_did_you_mean(nearest, "Create it, or correct the name");
        report
            .flag(field, say!(("there is no {} {field} in this namespace, so {effect}", kinds[0]), "{advice}"))
            .certainty(Transient);
    }
}

fn exists(kinds: &[Kind], name: &str, subject: &Subject) -> bool {
    kinds.iter().any(|kind| subject.world.find_applicable(*kind, subject.namespace, name).found().is_some())
}

/// The name itself, and what stands before and after each of its dashes.
pub(super) fn prefixes_and_suffixes(name: &str) -> impl Iterator<Item = &str> {
    const MAX_DASHES: usize = 32;
    name.match_indices('-').take(MAX_DASHES).flat_map(|(at, _)| [&name[..at], &name[at + 1..]]).chain([name])
}

/// A Revision's name starts with its owner's. It is the template's name, or else ends with the next generation.
fn is_about_to_be_made(revision: &str, subject: &Subject) -> bool {
    let makes_it = |owner: Field, is_new: bool| {
        let generation =
            revision.strip_prefix(owner.name()).and_then(|rest| rest.strip_prefix('-')?.parse::<u32>().ok());
        match (owner.spec().get("template").name(), generation) {
            ("", Some(1)) => is_new,
            ("", Some(next @ 2..)) => exists(&[Kind::Revision], &format!("{}-{:05}", owner.name(), next - 1), subject),
            (named, _) => named == revision,
        }
    };
    let mut owners = prefixes_and_suffixes(revision).filter(|name| revision.starts_with(name)).flat_map(|name| {
        [Kind::Service, Kind::Configuration]
            .map(|kind| subject.world.find_applicable(kind, subject.namespace, name).found())
    });
    // A stored object has had its time.
    subject.origin != Origin::Cluster
        && match subject.kind {
            Kind::Service => makes_it(subject.object, subject.operation == Operation::Create),
            _ => owners.any(|owner| owner.is_some_and(|owner| makes_it(owner.document().root(), true))),
        }
}
