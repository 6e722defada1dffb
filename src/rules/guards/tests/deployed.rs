//! Holds `deploy/` to what the guards declare.

use std::collections::BTreeSet;

use super::*;
use crate::rules::guards::{Guard, Need};
use crate::testing::{manifests, read_from_checkout};

fn deployed(file: &str) -> String {
    read_from_checkout(&format!("deploy/chart/manifests/{file}"))
}

/// Each rule of those objects, as `group plural word` for every word under `key`.
fn grants(rules: impl Iterator<Item = Value>, key: &str) -> BTreeSet<String> {
    let mut grants = BTreeSet::new();
    for rule in rules {
        let words = |key: &str| rule[key].as_array().into_iter().flatten().filter_map(Value::as_str);
        for (group, plural) in words("apiGroups").flat_map(|group| words("resources").map(move |it| (group, it))) {
            grants.extend(words(key).map(|word| format!("{word} {plural} in apiGroup {group:?}")));
        }
    }
    grants
}

fn grant(kind: Kind, word: &str) -> String {
    format!("{word} {} in apiGroup {:?}", kind.plural(), kind.group())
}

fn rules_of(object: &Value) -> Vec<Value> {
    object["rules"].as_array().cloned().unwrap_or_default()
}

#[test]
fn the_rbac_allows_every_kind_that_a_guard_reads() {
    for (guard, kind) in Guard::all().flat_map(|guard| guard.reads.iter().map(move |kind| (guard, *kind))) {
        let files = ["rbac.yaml", "references/rbac.yaml"];
        let objects = files[..1 + usize::from(kind.is_optional())].iter().flat_map(|it| manifests(&deployed(it)));
        let roles = objects.filter(|it| it["kind"] == "ClusterRole");
        let granted = grants(roles.flat_map(|role| rules_of(&role)), "verbs");
        assert!(
            ["list", "watch"].iter().all(|verb| granted.contains(&grant(kind, verb))),
            "{} reads {kind}. In deploy/chart/manifests/rbac.yaml, allow {}",
            guard.id,
            grant(kind, "list and watch on"),
        );
    }
}

#[test]
fn the_registrations_send_what_the_guards_judge_and_nothing_else() {
    let configurations = manifests(&deployed("webhooks.yaml"));
    for (configuration, mutates) in configurations.iter().zip([true, false]) {
        let operations = |guard: &Guard| match guard.needs {
            needs if needs.contains(&Need::Stored) || needs.contains(&Need::Policy) => &[][..],
            needs if needs.contains(&Need::Update) => &["UPDATE"],
            needs if needs.contains(&Need::Delete) => &["DELETE"],
            _ => &["CREATE", "UPDATE"],
        };
        let mut wanted = BTreeSet::new();
        for guard in Guard::all().filter(|guard| guard.mutates == mutates) {
            wanted.extend(guard.judges.iter().flat_map(|kind| operations(guard).iter().map(|it| grant(*kind, it))));
        }
        let sent = grants(configuration["webhooks"].as_array().unwrap().iter().flat_map(rules_of), "operations");
        let differences = Vec::from_iter(wanted.symmetric_difference(&sent));
        assert!(differences.is_empty(), "the chart's webhooks.yaml and the guards disagree on {differences:?}");
    }
}

#[test]
fn the_rbac_and_the_registration_name_every_config_map() {
    let [rbac, webhooks] = ["rbac.yaml", "webhooks.yaml"].map(deployed);
    for name in crate::knative::config::ConfigMap::ALL.iter().map(|map| map.name()) {
        assert!(rbac.contains(&format!("- {name}\n")) && webhooks.contains(&format!("'{name}'")), "{name}");
    }
}
