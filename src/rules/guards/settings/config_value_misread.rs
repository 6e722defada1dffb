use serde_json::Value;

use crate::document::Document;
use crate::document::syntax::boolean;
use crate::document::syntax::names::is_dns_subdomain;
use crate::document::syntax::resemblance::{is_near, likeliest, nearest, squash};
use crate::knative::config::embedded;
use crate::knative::config::form::{Allowed, Form};
use crate::knative::config::key::IfInvalid;
use crate::knative::config::network::CERT_MANAGER;
use crate::knative::config::table::{deployment, domain, logging, network};
use crate::knative::schema::Shape;
use crate::rules::guards::prelude::*;

guard! {
    /// A setting is accepted, and then read as something else
    ///
    /// Feature flags and the TLS switches take `enabled` or `disabled`, and any other text, such as `"true"`, silently
    /// means the default. YAML inside a value is read leniently, so a misspelt `selector` makes a domain apply to every
    /// Route. The guard also checks the form of domains, registries, issuers and the certificate class.
    id: "config-value-misread",
    judges: &[ConfigMap, KnativeServing],
    check,
    example: r#"
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: config-features, namespace: knative-serving}
 data:
-  kubernetes.podspec-affinity: "true"
+  kubernetes.podspec-affinity: enabled
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    for (field, _, state) in &subject.keys().settings {
        let release = subject.release().nearest_known();
        match state {
            State::Misread(key) => check_form(key, *field, release, report),
            State::Read(key) => check_meaning(key, *field, release, report),
            _ => {}
        }
    }
}

fn check_form(key: &Key, field: Field, release: Release, report: &mut Report) {
    let Err(fault) = key.parse(field.text(), release) else { return };
    let (text, words) = (field.text().trim().to_ascii_lowercase(), key.form(release).words());
    let switch = boolean::as_meant(&text);
    let synonyms = switch.map_or([&*text; 2], |is_on| if is_on { ["enabled", "true"] } else { ["disabled", "false"] });
    let meant = words.iter().copied().find(|word| synonyms.contains(word));
    let read_as = match key.if_invalid {
        IfInvalid::ReadAs(word) => Some(word),
        IfInvalid::Default => key.default_in(release),
        _ => None,
    };
    if read_as.is_some() && (read_as == meant || text.is_empty()) {
        return;
    }
    let effect = read_as.map_or("what reads it would fail".into(), |word| format!("Knative would read it as {word}"));
    let Message { consequence, advice } = fault.about(field);
    report.flag(field, say!("{consequence}, and {effect}", "{advice}"));
}

fn check_meaning(key: &Key, field: Field, release: Release, report: &mut Report) {
    let text = field.text().trim();
    let fault = match key.form(release) {
        Form::Flag(Allowed::Off) if text.eq_ignore_ascii_case("allowed") => {
            Some(say!("for this flag, allowed acts as disabled", "Use enabled"))
        }
        Form::Yaml(shape) => {
            unread_field(text, shape).or_else(|| yaml_fault(key, field.key(), &embedded::value(text, shape)?))
        }
        _ if key == deployment::SKIPPED_REGISTRIES => {
            let entries = || text.split(',').map(str::trim);
            let has_docker_hub = entries().any(|it| it == "index.docker.io");
            entries().filter(|it| !(has_docker_hub && *it == "docker.io")).find_map(registry_fault)
        }
        _ if key.map == ConfigMap::Istio => service_fault(text),
        _ if key == network::CERTIFICATE_CLASS => certificate_class_meant_by(text)
            .map(|meant| say!("nothing serves the class {field}, so no certificate would be issued", "Use {meant}")),
        _ if key == network::EXTERNAL_SCHEME && !["http", "https", ""].contains(&&*text.to_ascii_lowercase()) => {
            Some(say!("every Route's URL would start with {field} and ://", "Use http or https"))
        }
        _ if key == logging::LOGGER && !text.is_empty() => logger_fault(text),
        _ => None,
    };
    fault.map(|message| report.flag(field, message));
}

fn logger_fault(text: &str) -> Option<Message> {
    let error = serde_json::from_str::<serde::de::IgnoredAny>(text).err()?;
    Some(say!("this is not JSON ({error}), so every component would fall back on its built-in logger", "Correct it"))
}

/// Knative matches the fields of this YAML in any letter case, and passes over the rest.
fn unread_field(text: &str, shape: Shape) -> Option<Message> {
    fn find<'a>(field: Field<'a>, shape: Shape) -> Option<(Field<'a>, Shape)> {
        match shape {
            Shape::List(inner) => field.items().find_map(|item| find(item, *inner)),
            Shape::Map(inner) => field.members().find_map(|(_, value)| find(value, *inner)),
            Shape::Struct(_) => field.members().find_map(|(key, value)| {
                shape.member_in_any_case(key).map_or(Some((value, shape)), |member| find(value, member.shape))
            }),
            _ => None,
        }
    }
    let written = embedded::parse(text, shape).ok()?;
    let document = Document::of(&written).ok()?;
    let (unread, parent) = find(document.root(), shape)?;
    let known: Vec<_> = parent.members().iter().map(|member| member.name).collect();
    let advice =
        or_did_you_mean(nearest(unread.key(), known.iter().copied()), format_args!("It reads only {}", Listed(&known)));
    Some(say!(("Knative would pass over {} in this YAML, as if it were not there", unread.short_path()), "{advice}"))
}

fn yaml_fault(key: &Key, name: &str, value: &Value) -> Option<Message> {
    let text = |member: &str| value[member].as_str().unwrap_or_default();
    if key == domain::DOMAINS && !is_dns_subdomain(name) {
        Some(say!(
            ("{} is not a domain, so no Route under it would become ready", Quoted(name)),
            "Use lower case, with no scheme and no *"
        ))
    } else if key == domain::DOMAINS && !["", "wildcard"].contains(&text("type")) {
        Some(say!(("Knative would pass over the type {}", Quoted(text("type"))), "The only type is wildcard"))
    } else if key.map == ConfigMap::CertManager && value.is_object() && text("name").is_empty() {
        Some(say!("without a name, Knative would ask its self-signed issuer", "Add the issuer's name"))
    } else if key.map == ConfigMap::CertManager {
        let meant = likeliest(text("kind"), ["ClusterIssuer", "Issuer"].into_iter())
            .filter(|it| is_near(&squash(text("kind")), &squash(it)));
        let meant = meant.filter(|meant| *meant != text("kind") && ["", "cert-manager.io"].contains(&text("group")))?;
        Some(say!(
            ("cert-manager has no kind {}, so no certificate would be issued", Quoted(text("kind"))),
            "Use {meant}"
        ))
    } else {
        value.as_array()?.iter().find_map(|gateway| gateway_fault(key.map, gateway))
    }
}

const UNLOADABLE: &str = "so the plugin could not load this ConfigMap";

fn gateway_fault(map: ConfigMap, gateway: &Value) -> Option<Message> {
    let text = |member: &str| gateway[member].as_str().unwrap_or_default();
    let required: &[&str] =
        if map == ConfigMap::Istio { &["name", "namespace", "service"] } else { &["class", "gateway"] };
    if let Some(member) = required.iter().find(|member| text(member).is_empty()) {
        return Some(say!("a gateway has no {member}, {UNLOADABLE}", "Add it"));
    }
    if map == ConfigMap::Istio {
        return service_fault(text("service"));
    }
    let name =
        [text("gateway"), text("service")].into_iter().find(|it| !it.is_empty() && it.matches('/').count() != 1)?;
    Some(say!(("{} lacks its namespace, {UNLOADABLE}", Quoted(name)), "Use namespace/name"))
}

fn service_fault(host: &str) -> Option<Message> {
    // A placeholder such as <namespace> is yet to be filled in.
    (!is_dns_subdomain(host.trim_end_matches('.')) && !host.contains('<'))
        .then(|| say!(("{} is not a Service's host, {UNLOADABLE}", Quoted(host)), "Give it with no scheme and no port"))
}

/// Knative compares each entry with the registry of an image, exactly.
fn registry_fault(entry: &str) -> Option<Message> {
    let advice = match entry {
        "docker.io" => "Knative knows Docker Hub as index.docker.io. Use that",
        _ if entry.contains(['/', '*', ' ']) => "Give host or host:port, with commas between entries",
        _ => return None,
    };
    Some(say!(("{} would match no image, so its tags would still be resolved", Quoted(entry)), "{advice}"))
}

pub fn certificate_class_meant_by(class: &str) -> Option<&'static str> {
    let is_short_for_it = squash(class.split('.').next()?) == "certmanager"
        && (!class.contains('.') || class.contains("knative") || class.ends_with(".io"));
    (class != CERT_MANAGER && (is_short_for_it || is_near(class, CERT_MANAGER))).then_some(CERT_MANAGER)
}
