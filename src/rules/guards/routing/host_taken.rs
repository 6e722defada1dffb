use super::hosts::Hosts;
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::document::syntax::names::MAX_HOST;
use crate::document::syntax::template::Input;
use crate::knative::config::table::network::DOMAIN_TEMPLATE;
use crate::knative::{Kind, Object, keys};
use crate::rules::guards::{Findings, Subject, Weight};
use crate::world::Entry;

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

/// They stand for the name and the namespace in a rendered template.
const HOLES: [&str; 2] = ["\u{1}", "\u{2}"];
/// Routes of one name that are private, or have another domain, are passed over only so far.
const MAX_NAMESAKES: usize = 16;

fn check(subject: &Subject, findings: &mut Findings) {
    let hosts: Vec<(Field, String)> = match subject.kind {
        Kind::DomainMapping => vec![(subject.name, subject.name.text().into())],
        // The default template gives each Route its own.
        _ if !subject.settings.get(DOMAIN_TEMPLATE).is_written() => return,
        _ => subject.served_names().filter_map(|(field, name)| Some((field, subject.hosts().public(&name)?))).collect(),
    };
    for (field, host) in hosts {
        if let Some(other) = other_owner(&host, subject) {
            let other = match (other.meta.kind, *other.meta.namespace == *subject.namespace) {
                (kind, true) => format!("the {kind} {}", Quoted(&other.meta.name)),
                (kind, false) => format!("a {kind} in another namespace"),
            };
            let message = format_args!(
                "{other} also has the host {}, so only one of the two would be served. Rename one, or change domain-template in config-network",
                Quoted(&host)
            );
            findings.flag(field, message).weigh(Weight::Transient);
        }
    }
}

/// Reads the template backwards, so that the cost does not grow with the cluster.
fn other_owner<'a>(host: &str, subject: &Subject<'a>) -> Option<Entry<'a>> {
    let (cluster, settings) = (subject.cluster, subject.settings);
    let class = |annotations: Field| {
        annotations.first_of(keys::INGRESS_CLASS).map_or(&*settings.network.ingress_class, Field::text).to_owned()
    };
    let has_the_host = |other: &Entry| {
        let (meta, document) = (other.meta, other.document());
        let (labels, annotations) = (document.root().labels(), document.root().annotations());
        other.excerpt.is_some()
            && !meta.terminating
            && (&*meta.namespace, &*meta.name) != (subject.namespace, subject.name.text())
            && class(annotations) == class(subject.annotations)
            && Hosts { namespace: &meta.namespace, labels, annotations, settings }.public(&meta.name).as_deref()
                == Some(host)
    };
    let domains = settings.domains.iter().map(|(domain, _)| domain);
    let patterns = domains.filter_map(|domain| {
        let inputs =
            [("Name", HOLES[0]), ("Namespace", HOLES[1]), ("Domain", domain)].map(|(key, it)| (key, Input::Text(it)));
        settings.network.domain_template.render(&inputs).ok()
    });
    let candidates = patterns.flat_map(|pattern| fillings(&pattern, host));
    candidates.flat_map(|it| [(Kind::Service, it), (Kind::Route, it)]).find_map(|(kind, (name, namespace))| {
        match namespace {
            Some(namespace) => cluster.find(kind, namespace, name).found().filter(has_the_host),
            None => cluster.named(kind, name).take(MAX_NAMESAKES).find(has_the_host),
        }
    })
}

/// Each name, and namespace, with which the pattern gives the host.
fn fillings<'h>(pattern: &str, host: &'h str) -> Vec<(&'h str, Option<&'h str>)> {
    let is_hole = |letter: char| HOLES.iter().any(|hole| hole.starts_with(letter));
    let (holes, texts): (Vec<_>, Vec<_>) = (pattern.matches(is_hole).collect(), pattern.split(is_hole).collect());
    let inner = host.strip_prefix(texts[0]).and_then(|rest| rest.strip_suffix(texts[texts.len() - 1]));
    let Some(inner) = inner.filter(|inner| inner.len() <= MAX_HOST) else { return Vec::new() };
    let splits = || inner.match_indices(texts[1]).map(|(at, between)| (&inner[..at], &inner[at + between.len()..]));
    match holes[..] {
        [only] if only == HOLES[0] => vec![(inner, None)],
        [first, second] if [first, second] == HOLES => {
            splits().map(|(name, namespace)| (name, Some(namespace))).collect()
        }
        [first, second] if [second, first] == HOLES => {
            splits().map(|(namespace, name)| (name, Some(namespace))).collect()
        }
        _ => Vec::new(),
    }
}
