use serde_json::Value;

use crate::document::syntax::names::is_dns_subdomain;
use crate::document::syntax::resemblance::{is_near, likeliest, nearest, squash};
use crate::document::syntax::{Listed, Quoted, boolean};
use crate::document::{Document, Field};
use crate::knative::config::form::{Allowed, Form};
use crate::knative::config::key::IfInvalid;
use crate::knative::config::table::{certmanager, deployment, domain, logging, network};
use crate::knative::config::{ConfigMap, Key, embedded};
use crate::knative::release::Release;
use crate::knative::schema::Shape;
use crate::rules::guards::{Findings, Subject, or_did_you_mean};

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

const CERT_MANAGER: &str = "cert-manager.certificate.networking.knative.dev";

fn check(subject: &Subject, findings: &mut Findings) {
    let release = subject.release().nearest_known();
    for section in subject.sections() {
        for (name, field) in section.entries().filter(|(_, field)| field.as_str().is_some()) {
            let Some(key) = section.map.key(name).filter(|key| key.releases.contains(release)) else { continue };
            match key.parse(field.text(), release) {
                // `config-invalid`, or Knative itself, has the word.
                Err(_) if key.if_invalid == IfInvalid::Refused => {}
                Err(fault) => check_form(key, field, &fault.to_string(), release, findings),
                Ok(_) => check_meaning(key, field, release, findings),
            }
        }
    }
}

fn check_form(key: &Key, field: Field, fault: &str, release: Release, findings: &mut Findings) {
    let (text, words) = (field.text().trim().to_ascii_lowercase(), key.form(release).words());
    let switch = match &*text {
        "yes" | "on" | "enable" => Some(true),
        "no" | "off" | "disable" => Some(false),
        other => boolean::parse(other),
    };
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
    let (fault, advice) = fault.split_once(". ").unwrap_or((fault, "Correct it"));
    findings.flag(field, format_args!("{field} {fault}, and {effect}. {advice}"));
}

fn check_meaning(key: &Key, field: Field, release: Release, findings: &mut Findings) {
    let text = field.text().trim();
    let fault = match key.form(release) {
        Form::Flag(Allowed::Off) if text.eq_ignore_ascii_case("allowed") => {
            Some("for this flag, allowed acts as disabled. Use enabled".into())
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
            .map(|meant| format!("nothing serves the class {field}, so no certificate would be issued. Use {meant}")),
        _ if key == network::EXTERNAL_SCHEME && !["http", "https", ""].contains(&&*text.to_ascii_lowercase()) => {
            Some(format!("every Route's URL would start with {field} and ://. Use http or https"))
        }
        _ if key == logging::LOGGER && !text.is_empty() => {
            serde_json::from_str::<serde::de::IgnoredAny>(text).err().map(|error| {
                format!(
                    "this is not JSON ({error}), so every component would fall back on its built-in logger. Correct it"
                )
            })
        }
        _ => None,
    };
    fault.inspect(|message| _ = findings.flag(field, message));
}

/// Knative matches the fields of this YAML in any letter case, and passes over the rest.
fn unread_field(text: &str, shape: Shape) -> Option<String> {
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
    Some(format!("Knative would pass over {} in this YAML, as if it were not there. {advice}", unread.short_path()))
}

fn yaml_fault(key: &Key, name: &str, value: &Value) -> Option<String> {
    let text = |member: &str| value[member].as_str().unwrap_or_default();
    if key == domain::DOMAINS && !is_dns_subdomain(name) && Key::anywhere(name).next().is_none() {
        Some(format!(
            "{} is not a domain, so no Route under it would become ready. Use lower case, with no scheme and no *",
            Quoted(name)
        ))
    } else if key == domain::DOMAINS && !["", "wildcard"].contains(&text("type")) {
        Some(format!("Knative would pass over the type {}. The only type is wildcard", Quoted(text("type"))))
    } else if key.map == certmanager::EXTERNAL_ISSUER.map && value.is_object() && text("name").is_empty() {
        Some("without a name, Knative would ask its self-signed issuer. Add the issuer's name".into())
    } else if key.map == certmanager::EXTERNAL_ISSUER.map {
        let meant = likeliest(text("kind"), ["ClusterIssuer", "Issuer"].into_iter())
            .filter(|it| is_near(&squash(text("kind")), &squash(it)));
        let meant = meant.filter(|meant| *meant != text("kind") && ["", "cert-manager.io"].contains(&text("group")))?;
        Some(format!(
            "cert-manager has no kind {}, so no certificate would be issued. Use {meant}",
            Quoted(text("kind"))
        ))
    } else {
        value.as_array()?.iter().find_map(|gateway| gateway_fault(key.map, gateway))
    }
}

const UNLOADABLE: &str = "so the plugin could not load this ConfigMap";

fn gateway_fault(map: ConfigMap, gateway: &Value) -> Option<String> {
    let text = |member: &str| gateway[member].as_str().unwrap_or_default();
    let required: &[&str] =
        if map == ConfigMap::Istio { &["name", "namespace", "service"] } else { &["class", "gateway"] };
    if let Some(member) = required.iter().find(|member| text(member).is_empty()) {
        return Some(format!("a gateway has no {member}, {UNLOADABLE}. Add it"));
    }
    if map == ConfigMap::Istio {
        return service_fault(text("service"));
    }
    let name =
        [text("gateway"), text("service")].into_iter().find(|it| !it.is_empty() && it.matches('/').count() != 1)?;
    Some(format!("{} lacks its namespace, {UNLOADABLE}. Use namespace/name", Quoted(name)))
}

fn service_fault(host: &str) -> Option<String> {
    // A sample's blank is yet to be filled in.
    (!is_dns_subdomain(host.trim_end_matches('.')) && !host.contains('<'))
        .then(|| format!("{} is not a Service's host, {UNLOADABLE}. Give it with no scheme and no port", Quoted(host)))
}

/// Knative compares each entry with the registry of an image, exactly.
fn registry_fault(entry: &str) -> Option<String> {
    let advice = match entry {
        "docker.io" => "Knative knows Docker Hub as index.docker.io. Use that",
        _ if entry.contains(['/', '*', ' ']) => "Give host or host:port, with commas between entries",
        _ => return None,
    };
    Some(format!("{} would match no image, so its tags would still be resolved. {advice}", Quoted(entry)))
}

pub fn certificate_class_meant_by(class: &str) -> Option<&'static str> {
    let is_short_for_it = squash(class.split('.').next()?) == "certmanager"
        && (!class.contains('.') || class.contains("knative") || class.ends_with(".io"));
    (class != CERT_MANAGER && (is_short_for_it || is_near(class, CERT_MANAGER))).then_some(CERT_MANAGER)
}
