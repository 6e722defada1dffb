//! `host-too-long`.

use std::cmp::Reverse;

use crate::api::{Object, keys};
use crate::config::Settings;
use crate::finding::{Report, Rule};
use crate::json::Field;
use crate::rules::Request;
use crate::syntax::Quoted;
use crate::syntax::names::{MAX_HOST, MAX_LABEL};
use crate::syntax::template::Input;

/// A template may read every annotation, so rendering one for every tag would be quadratic.
const LONGEST_TAGS: usize = 32;

pub fn check(request: &Request, settings: &Settings, report: &mut Report) {
    let name = request.object.metadata().get("name");
    if let Some(fault) = fault(name.text(), request, settings) {
        return report.flag(
            Rule::HostTooLong,
            name,
            format_args!("{fault}. Shorten the name, or change domain-template in config-network"),
        );
    }
    let mut tags: Vec<_> = request.object.spec().get("traffic").items().map(|target| target.get("tag")).collect();
    tags.retain(|tag| !tag.text().is_empty());
    tags.sort_by_key(|tag| Reverse(tag.text().len()));
    for tag in tags.into_iter().take(LONGEST_TAGS) {
        let inputs = [("Name", Input::Text(name.text())), ("Tag", Input::Text(tag.text()))];
        if let Some(fault) =
            settings.network.tag_template.render(&inputs).ok().and_then(|tagged| fault(&tagged, request, settings))
        {
            report.flag(Rule::HostTooLong, tag, format_args!("{fault}. Shorten the tag or the name"));
        }
    }
}

/// Every Route has a host inside the cluster, and a public one has a second.
fn fault(name: &str, request: &Request, settings: &Settings) -> Option<String> {
    let local = || [name, request.namespace, "svc", &settings.cluster_domain].join(".");
    public_host(name, request, settings).and_then(|host| too_long(&host)).or_else(|| too_long(&local()))
}

fn public_host(name: &str, request: &Request, settings: &Settings) -> Option<String> {
    let (labels, annotations) = (request.object.labels(), request.object.annotations());
    if labels.get(keys::VISIBILITY).text() == keys::CLUSTER_LOCAL {
        return None;
    }
    let is_public = |domain: &&str| domain.strip_prefix("svc.") != Some(&settings.cluster_domain);
    let domain = settings.domains.for_labels(labels).filter(is_public)?;
    let inputs = [
        ("Name", Input::Text(name)),
        ("Namespace", Input::Text(request.namespace)),
        ("Domain", Input::Text(domain)),
        ("Labels", Input::Map(&|| pairs(labels))),
        ("Annotations", Input::Map(&|| pairs(annotations))),
    ];
    settings.network.domain_template.render(&inputs).ok()
}

fn pairs(map: Field<'_>) -> Vec<(&str, &str)> {
    map.members().map(|(key, value)| (key, value.text())).collect()
}

fn too_long(host: &str) -> Option<String> {
    let (what, length, limit) = match host.split('.').map(str::len).max() {
        Some(longest) if longest > MAX_LABEL => ("a DNS label of ", longest, MAX_LABEL),
        _ if host.len() > MAX_HOST => ("", host.len(), MAX_HOST),
        _ => return None,
    };
    Some(format!(
        "the host {} has {what}{length} characters where {limit} are allowed, so it would never be served",
        Quoted(host)
    ))
}
