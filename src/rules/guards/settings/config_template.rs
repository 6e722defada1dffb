use crate::document::syntax::names::{is_dns_label, is_dns_subdomain};
use crate::document::syntax::resemblance::likeliest;
use crate::document::syntax::template::{Input, Template};
use crate::knative::config::table::{defaults, network, observability};
use crate::rules::guards::prelude::*;

guard! {
    /// A template in a ConfigMap parses, and then gives the wrong thing
    ///
    /// `domain-template` must give each Route a host of its own, and `tag-template` must give each tag a DNS label of
    /// its own. Knative tries them with only one name. It never runs `logging.request-log-template` before a request
    /// does, so a template that fails on a missing header or a misspelt field loses that request's log line.
    id: "config-template",
    judges: &[ConfigMap, KnativeServing],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-network, namespace: knative-serving}
 data:
-  domain-template: apps.example.org
+  domain-template: "{{.Name}}.{{.Namespace}}.{{.Domain}}"
"#,
}

const LOG_ROOTS: [&str; 4] = ["Request", "Response", "Revision", "TraceID"];
const LOG_FIELDS: [(&str, &[&str]); 2] = [
    (".Response.", &["Code", "Size", "Latency"]),
    (".Revision.", &["Name", "Namespace", "Service", "Configuration", "PodName", "PodIP"]),
];

fn check(subject: &Subject, report: &mut Report) {
    type Fault = fn(&str) -> Option<Message>;
    let templates: [(_, Fault); 4] = [
        (defaults::CONTAINER_NAME, container_fault),
        (network::DOMAIN_TEMPLATE, domain_fault),
        (network::TAG_TEMPLATE, tag_fault),
        (observability::REQUEST_LOG_TEMPLATE, log_fault),
    ];
    for (key, fault) in templates {
        if let Some(field) = subject.written(key)
            && let Some(message) = fault(field.text().trim())
        {
            report.flag(field, message);
        }
    }
}

fn render<const N: usize>(template: &Template, texts: [(&'static str, &str); N]) -> Option<String> {
    template.render(&texts.map(|(name, text)| (name, Input::Text(text)))).ok()
}

fn domain_fault(source: &str) -> Option<Message> {
    let template =
        Template::parse(source).ok().filter(|_| !source.contains(".Labels") && !source.contains(".Annotations"))?;
    let host = |name| render(&template, [("Name", name), ("Namespace", "ns"), ("Domain", "example.com")]);
    let first = host("a")?;
    if !is_dns_subdomain(&first) {
        return Some(say!(
            ("this gives hosts such as {}, which is no DNS name, so no Route would become ready", Quoted(&first)),
            "Use lower case, dashes and dots"
        ));
    }
    (first == host("b")?).then(|| {
        say!(
            "this gives every Route of a namespace the same host, so only one would be served",
            "Use {{{{.Name}}}} in it. A domain goes in config-domain"
        )
    })
}

fn container_fault(source: &str) -> Option<Message> {
    let name = render(&Template::parse(source).ok()?, [("Name", "web"), ("Namespace", "shop")])?;
    (!name.is_empty() && !is_dns_label(&name)).then(|| {
        say!(
            ("this gives {}, which cannot name a container, so no Revision would start", Quoted(&name)),
            "Use lower case and dashes"
        )
    })
}

fn tag_fault(source: &str) -> Option<Message> {
    let template = Template::parse(source).ok()?;
    let name = |name, tag| render(&template, [("Name", name), ("Tag", tag)]);
    let first = name("web", "v1")?;
    if [name("shop", "v1")?, name("web", "v2")?].contains(&first) {
        Some(say!(
            "this gives two tags the same name, so a Route with tags would not become ready",
            "Use both {{{{.Tag}}}} and {{{{.Name}}}} in it"
        ))
    } else if first.contains(['.', '_']) {
        let first = Quoted(&first);
        Some(say!(
            "this gives {first}, which cannot name a Kubernetes Service, so a Route with tags would not become ready",
            "Join the parts with -"
        ))
    } else {
        None
    }
}

fn log_fault(source: &str) -> Option<Message> {
    let actions =
        || source.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0.trim_matches(['-', ' '])));
    let is_guarded = actions().any(|action| ["if ", "with ", "range "].iter().any(|word| action.starts_with(word)));
    let takes_first_value =
        |action: &str| action.contains("index .Request.Header") && action.trim_end_matches([')', ' ']).ends_with(" 0");
    if !is_guarded && actions().any(takes_first_value) {
        return Some(say!(
            "this fails for each request that lacks the header, and that request would not be logged",
            "Use .Request.Header.Get \"Name\""
        ));
    }
    let words = actions().flat_map(|action| action.split([' ', '(', ')', '|']));
    let mut roots = words.filter_map(|word| word.strip_prefix('.')?.split('.').next()).filter(|root| !root.is_empty());
    if let Some(root) = roots.find(|root| !is_guarded && !LOG_ROOTS.contains(root)) {
        return Some(missing_field("the template", root, &LOG_ROOTS));
    }
    LOG_FIELDS.iter().find_map(|(parent, known)| {
        let rests = actions().flat_map(|action| action.split(parent).skip(1));
        let mut names = rests.filter_map(|rest| rest.split(|letter: char| !letter.is_alphanumeric()).next());
        names.find(|name| !known.contains(name)).map(|name| missing_field(parent.trim_end_matches('.'), name, known))
    })
}

fn missing_field(parent: &str, name: &str, known: &[&str]) -> Message {
    let advice = or_did_you_mean(likeliest(name, known.iter().copied()), format_args!("It has {}", Listed(known)));
    say!(("{parent} has no field {}, so no request would be logged", Quoted(name)), "{advice}")
}
