use std::collections::{BTreeSet, HashMap};

use super::target_missing::prefixes_and_suffixes;
use crate::document::syntax::names::MAX_HOST;
use crate::knative::config::table::network::DOMAIN_TEMPLATE;
use crate::rules::guards::prelude::*;

guard! {
    /// Another Route has the same public host
    ///
    /// A `domain-template` without the namespace, or with only a dash before it, can give two Routes one host. A
    /// DomainMapping can also be named like a Route's host. Knative does not notice, and only one of the two is served.
    id: "host-taken",
    judges: &[Service, Route, DomainMapping],
    reads: &[Service, Route],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-domain, namespace: knative-serving}
 data:
   example.com: ""
 ---
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-network, namespace: knative-serving}
 data:
-  domain-template: "{{.Name}}.{{.Domain}}"
+  domain-template: "{{.Name}}.{{.Namespace}}.{{.Domain}}"
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: default}
 spec:
   template:
     spec:
       containers: [{image: example.com/cart}]
"#,
}

/// These two stand for the name and the namespace in a rendered template.
const NAME: &str = "\u{1}";
const NAMESPACE: &str = "\u{2}";
/// How many Routes of one name are compared. Those that are private, or have another domain, count too.
const MAX_NAMESAKES: usize = 16;

fn check(subject: &Subject, report: &mut Report) {
    // The default template gives each Route its own host. `Settings::get` would parse the template on every review.
    let is_default = subject.settings().values(ConfigMap::Network).written(DOMAIN_TEMPLATE).is_none();
    if subject.kind != Kind::DomainMapping && is_default {
        return;
    }
    let mut own = HashMap::new();
    for (field, name, host) in subject.exposure().hosts().filter_map(|it| Some((it.field, it.name, it.public?))) {
        let quoted = Quoted(&host);
        if own.insert(host.clone(), name.clone()).is_some_and(|other| other != name) {
            let message = say!(
                "domain-template gives this tag the host {quoted}, which is taken, so it would not be served",
                "Use {{{{.Name}}}} in that template, as it holds the tag"
            );
            report.flag(field, message).certainty(Transient);
        } else if let Some(owner) = other_owner(&host, subject) {
            let other = match (owner.meta.kind, *owner.meta.namespace == *subject.namespace) {
                (kind, true) => format!("the {kind} {}", Quoted(&owner.meta.name)),
                (kind, false) => format!("a {kind} in another namespace"),
            };
            let message = say!(
                "{other} also has the host {quoted}, so only one of the two would be served",
                "Rename one, or change domain-template in config-network"
            );
            report.flag(field, message).certainty(Transient).related(owner.meta);
        }
    }
}

/// Reads the template backwards, so that the cost does not grow with the cluster.
fn other_owner<'a>(host: &str, subject: &Subject<'a>) -> Option<Entry<'a>> {
    let (cluster, settings) = (subject.world, subject.settings());
    let serves_the_host = |other: &Entry| {
        let document = other.document();
        let exposure = Exposure::of(other.meta.kind, &other.meta.namespace, document.root(), settings);
        exposure.class().text() == subject.exposure().class().text()
            && exposure.hosts().any(|it| it.public.as_deref() == Some(host))
    };
    let is_owner = |other: &Entry| {
        let is_itself = other.meta.namespace == subject.namespace && other.meta.name == subject.name.text();
        !is_itself && !other.meta.terminating && other.excerpt.is_some() && serves_the_host(other)
    };
    // The template may read labels and annotations. The other's are likely to be absent, or the same as this one's.
    let patterns = [Field::absent(subject.object), subject.object].into_iter().flat_map(|object| {
        let anywhere = Exposure::of(Kind::Route, NAMESPACE, object, settings);
        public_domains(settings).filter_map(move |domain| anywhere.host_under(domain, NAME))
    });
    let patterns = BTreeSet::from_iter(patterns);
    // A tag's host has the tag beside the Route's name.
    let fillings = patterns.iter().flat_map(|pattern| fillings(pattern, host));
    let candidates = fillings.flat_map(|(name, namespace)| prefixes_and_suffixes(name).map(move |it| (it, namespace)));
    candidates.flat_map(|it| [(Kind::Service, it), (Kind::Route, it)]).find_map(|(kind, (name, namespace))| {
        match namespace {
            Some(namespace) => cluster.find(kind, namespace, name).found().filter(is_owner),
            None => cluster.named(kind, name).take(MAX_NAMESAKES).find(is_owner),
        }
    })
}

/// Each name, and namespace, with which the pattern gives the host.
fn fillings<'h>(pattern: &str, host: &'h str) -> Vec<(&'h str, Option<&'h str>)> {
    let is_hole = |letter: char| NAME.starts_with(letter) || NAMESPACE.starts_with(letter);
    let (holes, texts): (Vec<_>, Vec<_>) = (pattern.matches(is_hole).collect(), pattern.split(is_hole).collect());
    let inner = host.strip_prefix(texts[0]).and_then(|rest| rest.strip_suffix(texts[texts.len() - 1]));
    let Some(inner) = inner.filter(|inner| inner.len() <= MAX_HOST) else { return Vec::new() };
    let splits = || inner.match_indices(texts[1]).map(|(at, between)| (&inner[..at], &inner[at + between.len()..]));
    match holes[..] {
        [NAME] => vec![(inner, None)],
        [NAME, NAMESPACE] => splits().map(|(name, namespace)| (name, Some(namespace))).collect(),
        [NAMESPACE, NAME] => splits().map(|(namespace, name)| (name, Some(namespace))).collect(),
        _ => Vec::new(),
    }
}
