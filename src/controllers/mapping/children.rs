//! The objects that a mapping makes. They match stock's to the last field, so that either side can take over.

use serde_json::{Map, Value, json};

use super::target::Backend;
use crate::document::Field;
use crate::knative::config::network::HttpProtocol;
use crate::knative::release::V1_21;
use crate::knative::{Kind, Object, child_name, keys};
use crate::world::model::Exposure;
use crate::world::{Cached, DomainMapping};

const MAPPING_UID: &str = "serving.knative.dev/domainMappingUID";
const MAPPING_NAMESPACE: &str = "serving.knative.dev/domainMappingNamespace";
const NOT_INHERITED: [&str; 3] =
    [keys::LAST_APPLIED, keys::INGRESS_CLASS.spellings[1], keys::CERTIFICATE_CLASS.spellings[1]];

pub enum Tls<'a> {
    Secret(String),
    /// Plain HTTP, with the HTTP-01 challenges that a pending certificate needs answered.
    Challenges(&'a [Value]),
}

pub struct Child {
    pub name: String,
    /// The labels, annotations and spec: all that is ours to decide.
    content: Value,
}

impl Child {
    fn new(mapping: &Cached<DomainMapping>, labels: Value, annotations: Value, spec: Value) -> Self {
        let content = json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": spec});
        Self { name: child_name(&mapping.meta.name), content }
    }

    pub fn whole(&self, owner: &Cached<DomainMapping>) -> Value {
        let mut object = self.content.clone();
        object["metadata"]["ownerReferences"] = json!([{
            "apiVersion": Kind::DomainMapping.api_version(), "kind": Kind::DomainMapping.name(), "name": owner.meta.name, "uid": owner.meta.uid,
            "controller": true, "blockOwnerDeletion": true,
        }]);
        object
    }

    pub fn patch_for(&self, stored: Field) -> Option<Value> {
        let stored = json!({"metadata": {"labels": stored.labels(), "annotations": stored.annotations()}, "spec": stored.spec()});
        merge_patch(&stored, &self.content)
    }
}

fn merge_patch(from: &Value, to: &Value) -> Option<Value> {
    let (Value::Object(from), Value::Object(to)) = (from, to) else { return (from != to).then(|| to.clone()) };
    let removed = from.keys().filter(|key| !to.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = to
        .iter()
        .filter_map(|(key, value)| Some((key.clone(), merge_patch(from.get(key).unwrap_or(&Value::Null), value)?)));
    Some(removed.chain(changed).collect::<Map<_, _>>()).filter(|patch| !patch.is_empty()).map(Value::Object)
}

pub fn claim(mapping: &Cached<DomainMapping>) -> Value {
    json!({"metadata": {"labels": {keys::MANAGED_BY: keys::US}}, "spec": {"namespace": mapping.meta.namespace}})
}

/// A child's annotations: the class, and then those inherited from the DomainMapping, which override it.
fn annotations(object: Field, class_key: &str, class: &str) -> Value {
    let inherited = object.annotations().members().filter(|(key, _)| !NOT_INHERITED.contains(key));
    [(class_key, class)].into_iter().chain(inherited.map(|(key, value)| (key, value.text()))).collect()
}

pub fn certificate(mapping: &Cached<DomainMapping>, exposure: Exposure) -> Child {
    let (domain, name) = (&mapping.meta.name, child_name(&mapping.meta.name));
    // Stock puts the domain in this label, which is why one of over 63 characters never gets its Certificate.
    let labels = json!({"networking.knative.dev/certificate-type": "external-domain", MAPPING_UID: name});
    let spec = json!({"dnsNames": [domain], "domain": domain, "secretName": name});
    let class = &exposure.settings.network.certificate_class;
    Child::new(mapping, labels, annotations(exposure.object, keys::CERTIFICATE_CLASS[0], class), spec)
}

pub fn ingress(
    mapping: &Cached<DomainMapping>,
    exposure: Exposure,
    protocol: HttpProtocol,
    backend: &Backend,
    tls: &Tls,
) -> Child {
    let (domain, Exposure { namespace, object, settings, .. }) = (&*mapping.meta.name, exposure);
    let mut labels: Value = object.labels().members().map(|(key, value)| (key, value.text())).collect();
    (labels[MAPPING_UID], labels[MAPPING_NAMESPACE]) = (json!(mapping.meta.uid), json!(namespace));

    let mut spec = json!({});
    match protocol {
        HttpProtocol::Enabled => spec["httpOption"] = "Enabled".into(),
        HttpProtocol::Redirected => spec["httpOption"] = "Redirected".into(),
        HttpProtocol::Disabled => {}
    }
    let split = json!({
        "serviceName": backend.service, "serviceNamespace": namespace, "servicePort": 80, "percent": 100,
        "appendHeaders": {"K-Original-Host": domain},
    });
    let mut solvers = Vec::new();
    match tls {
        Tls::Secret(secret) => {
            spec["tls"] = json!([{"hosts": [domain], "secretName": secret, "secretNamespace": namespace}])
        }
        Tls::Challenges(challenges) => {
            let mut challenges: Vec<_> = challenges.iter().collect();
            challenges.sort_by_key(|challenge| challenge["url"].as_str());
            solvers.extend(challenges.into_iter().filter_map(solver_path));
        }
    }
    let rules = if settings.release < V1_21 { one_rule } else { a_rule_for_each_host };
    spec["rules"] = rules(domain, json!({"rewriteHost": backend.host, "splits": [split]}), solvers);
    Child::new(mapping, labels, annotations(object, keys::INGRESS_CLASS[0], exposure.class().text()), spec)
}

/// The first path that matches wins, and the mapping's own matches all.
fn a_rule_for_each_host(domain: &str, own_path: Value, solvers: Vec<(&str, Value)>) -> Value {
    let (own, others): (Vec<_>, Vec<_>) = solvers.into_iter().partition(|(host, _)| *host == domain);
    let paths = own.into_iter().rev().map(|(_, path)| path).chain([own_path]).collect();
    let other_rules = others.into_iter().map(|(host, path)| rule(&[host], vec![path]));
    [rule(&[domain], paths)].into_iter().chain(other_rules).collect()
}

fn one_rule(domain: &str, own_path: Value, solvers: Vec<(&str, Value)>) -> Value {
    let hosts: Vec<_> = solvers.iter().map(|(host, _)| *host).filter(|host| *host != domain).chain([domain]).collect();
    json!([rule(&hosts, solvers.into_iter().map(|(_, path)| path).chain([own_path]).collect())])
}

fn rule(hosts: &[&str], paths: Vec<Value>) -> Value {
    json!({"hosts": hosts, "visibility": "ExternalIP", "http": {"paths": paths}})
}

fn solver_path(challenge: &Value) -> Option<(&str, Value)> {
    let (_, rest) = challenge["url"].as_str()?.split_once("://")?;
    let (host, path) = rest.split_at(rest.find('/')?);
    let mut split = json!({"percent": 100});
    for key in ["serviceName", "serviceNamespace", "servicePort"] {
        split[key] = challenge.get(key)?.clone();
    }
    Some((host, json!({"path": path, "splits": [split]})))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn challenges_are_laid_out_as_each_release_does_it() {
        let solvers = || vec![("a.com", json!("first")), ("b.com", json!("other")), ("a.com", json!("second"))];
        let paths = |paths: &[&str]| paths.iter().map(|path| json!(path)).collect();
        let together = json!([rule(&["b.com", "a.com"], paths(&["first", "other", "second", "own"]))]);
        assert_eq!(one_rule("a.com", json!("own"), solvers()), together);
        let apart = json!([rule(&["a.com"], paths(&["second", "first", "own"])), rule(&["b.com"], paths(&["other"]))]);
        assert_eq!(a_rule_for_each_host("a.com", json!("own"), solvers()), apart);
    }
}
