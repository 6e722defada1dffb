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
        let written = subject.written(key).and_then(|field: Field| Some((field, fault(field.text().trim())?)));
        written.map(|(field, message)| report.flag(field, message));
    }
}

fn domain_fault(source: &str) -> Option<Message> {
    let template =
        Template::parse(source).ok().filter(|_| !source.contains(".Labels") && !source.contains(".Annotations"))?;
    let host = |name| {
        template.render(&[
            ("Name", Input::Text(name)),
            ("Namespace", Input::Text("ns")),
            ("Domain", Input::Text("example.com")),
        ])
    };
    let first = host("a").ok()?;
    if !is_dns_subdomain(&first) {
        return Some(say!(
            ("this gives hosts such as {}, which is no DNS name, so no Route would become ready", Quoted(&first)),
            "Use lower case, dashes and dots"
        ));
    }
    (first == host("b").ok()?).then(|| {
        say!(
            "this gives every Route of a namespace the same host, so only one would be served",
            "Use {{{{.Name}}}} in it. A domain goes in config-domain"
        )
    })
}

fn container_fault(source: &str) -> Option<Message> {
    let name = Template::parse(source)
        .ok()?
        .render(&[("Name", Input::Text("web")), ("Namespace", Input::Text("shop"))])
        .ok()?;
    (!name.is_empty() && !is_dns_label(&name)).then(|| {
        say!(
            ("this gives {}, which cannot name a container, so no Revision would start", Quoted(&name)),
            "Use lower case and dashes"
        )
    })
}

fn tag_fault(source: &str) -> Option<Message> {
    let template = Template::parse(source).ok()?;
    let name = |name, tag| template.render(&[("Name", Input::Text(name)), ("Tag", Input::Text(tag))]).ok();
    let first = name("web", "v1")?;
    if [name("shop", "v1")?, name("web", "v2")?].contains(&first) {
        Some(say!(
            "this gives two tags the same name, so a Route with tags would not become ready",
            "Use both {{{{.Tag}}}} and {{{{.Name}}}} in it"
        ))
    } else if first.contains(['.', '_']) {
        Some(say!(
            (
                "this gives {}, which cannot name a Kubernetes Service, so a Route with tags would not become ready",
                Quoted(&first)
            ),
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
        let advice =
            or_did_you_mean(likeliest(root, LOG_ROOTS.into_iter()), format_args!("It has {}", LOG_ROOTS.join(", ")));
        return Some(say!(("the template has no field {}, so no request would be logged", Quoted(root)), "{advice}"));
    }
    LOG_FIELDS.iter().find_map(|(parent, known)| {
        let names = actions().flat_map(|action| action.split(parent).skip(1));
        let name = names
            .filter_map(|rest| rest.split(|letter: char| !letter.is_alphanumeric()).next())
            .find(|name| !known.contains(name))?;
        let advice =
            or_did_you_mean(likeliest(name, known.iter().copied()), format_args!("It has {}", known.join(", ")));
        Some(say!(
            ("{} has no field {}, so no request would be logged", parent.trim_end_matches('.'), Quoted(name)),
            "{advice}"
        ))
    })
}
