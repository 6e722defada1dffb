//! What the last CRDs with v1alpha1 can hold. The API server prunes anything else from a converted object.

use std::collections::HashMap;

use serde_json::{Map, Value};

use self::Schema::{Any, List, Only, Open};
use crate::knative::Kind;

pub enum Schema {
    /// Nothing in here is newer than v1alpha1.
    Any,
    /// A map with these members, and no others: the words that are `Any`, then the rest.
    Only(&'static [&'static str], &'static [(&'static str, Schema)]),
    /// A map whose other members are `Any`.
    Open(&'static [(&'static str, Schema)]),
    /// The member that tells items apart, and their schema.
    List(&'static str, &'static Schema),
}

pub fn schema(kind: Kind) -> &'static Schema {
    if kind == Kind::KnativeServing { &KNATIVE_SERVING } else { &DOMAIN_MAPPING }
}

const DOMAIN_MAPPING: Schema = Open(&[("status", Open(&[("address", Only(&["url", "name", "CACerts"], &[]))]))]);

const KNATIVE_SERVING: Schema =
    Open(&[("spec", SPEC), ("status", Only(&["conditions", "manifests", "observedGeneration", "version"], &[]))]);

const SPEC: Schema = Only(
    &[
        "additionalManifests",
        "config",
        "controller-custom-certs",
        "high-availability",
        "manifests",
        "registry",
        "version",
    ],
    &[
        ("deployments", List("name", &DEPLOYMENT)),
        ("ingress", INGRESS),
        ("resources", List("container", &Only(&["container"], &[("limits", AMOUNTS), ("requests", AMOUNTS)]))),
    ],
);
const AMOUNTS: Schema = Only(&["cpu", "memory", "storage", "ephemeral-storage"], &[]);

const INGRESS: Schema = Only(
    &[],
    &[
        ("contour", Only(&["enabled"], &[])),
        ("istio", Only(&["enabled"], &[("knative-ingress-gateway", GATEWAY), ("knative-local-gateway", GATEWAY)])),
        ("kourier", Only(&["enabled", "service-type"], &[])),
    ],
);
const GATEWAY: Schema = Only(&["selector"], &[]);

const DEPLOYMENT: Schema = Only(
    &["name", "labels", "annotations", "replicas", "nodeSelector", "tolerations"],
    &[
        ("affinity", Open(&[("podAffinity", POD_AFFINITY), ("podAntiAffinity", POD_AFFINITY)])),
        ("env", List("container", &Open(&[("envVars", List("name", &Open(&[("valueFrom", VALUE_FROM)])))]))),
        ("resources", List("container", &Only(&["container"], &[("limits", COMPUTE), ("requests", COMPUTE)]))),
    ],
);
const COMPUTE: Schema = Only(&["cpu", "memory"], &[]);
const VALUE_FROM: Schema = Only(&["configMapKeyRef", "fieldRef", "resourceFieldRef", "secretKeyRef"], &[]);
const POD_AFFINITY: Schema = Open(&[
    ("preferredDuringSchedulingIgnoredDuringExecution", List("weight", &Open(&[("podAffinityTerm", TERM)]))),
    ("requiredDuringSchedulingIgnoredDuringExecution", List("topologyKey", &TERM)),
]);
const TERM: Schema = Only(&["labelSelector", "namespaces", "topologyKey"], &[]);

impl Schema {
    fn member(&self, name: &str) -> Option<&Self> {
        let among = |members: &'static [(&str, Self)]| members.iter().find(|(key, _)| *key == name).map(|(_, it)| it);
        match self {
            Only(plain, _) if plain.contains(&name) => Some(&Any),
            Only(_, members) => among(members),
            Open(members) => among(members).or(Some(&Any)),
            Any | List(..) => Some(&Any),
        }
    }

    /// Takes out what the schema has no place for. It comes in the shape of `value`, with lists as maps by item name.
    /// What `spared`, which is of that shape, has unchanged stays.
    pub fn strip(&self, value: &mut Value, spared: &Value) -> Option<Value> {
        let mut stripped = Map::new();
        match (self, value) {
            (Only(..) | Open(_), Value::Object(members)) => members.retain(|name, member| {
                let schema = self.member(name);
                let taken = match schema {
                    Some(schema) => schema.strip(member, &spared[name]),
                    None if spared.get(name) == Some(member) => return true,
                    None => Some(member.take()),
                };
                stripped.extend(taken.map(|taken| (name.clone(), taken)));
                schema.is_some()
            }),
            (List(key, schema), Value::Array(items)) => {
                let strip = |(name, item): (String, _)| schema.strip(item, &spared[&name]).map(|taken| (name, taken));
                stripped.extend(named(items, key).filter_map(strip));
            }
            _ => {}
        }
        (!stripped.is_empty()).then(|| stripped.into())
    }

    /// Undoes [`strip`](Self::strip), except where a field has been set or its parent removed since.
    pub fn restore(&self, value: &mut Value, stripped: Value) {
        let Value::Object(mut stripped) = stripped else { return };
        match (self, value) {
            (Only(..) | Open(_), Value::Object(members)) => {
                for (name, taken) in stripped {
                    match (self.member(&name), members.get_mut(&name)) {
                        (Some(schema), Some(member)) => schema.restore(member, taken),
                        (None, None) => drop(members.insert(name, taken)),
                        _ => {}
                    }
                }
            }
            (List(key, schema), Value::Array(items)) => {
                for (name, item) in named(items, key) {
                    schema.restore(item, stripped.remove(&name).unwrap_or_default());
                }
            }
            _ => {}
        }
    }
}

/// Names that survive reordering: `webhook#1` is the first item whose `key` is `webhook`.
fn named<'v>(items: &'v mut [Value], key: &str) -> impl Iterator<Item = (String, &'v mut Value)> {
    let mut counts = HashMap::<String, usize>::new();
    items.iter_mut().map(move |item| {
        let name = item[key].as_str().map_or_else(|| item[key].to_string(), str::to_owned);
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        (format!("{name}#{count}"), item)
    })
}
