//! The common faults that Knative leaves to Kubernetes, which refuses the Pod. A dry run asks the API server about
//! them; `check` has none to ask.

use std::collections::HashMap;

use crate::document::Field;
use crate::document::syntax::names::{Format, is_data_key};
use crate::document::syntax::quantity::Quantity;
use crate::finding::Report;
use crate::knative::schema::quantity_text;
use crate::rules::stock::expect;

/// `spec` is defaulted, and has passed Knative's own rules.
pub fn check(spec: Field, report: &mut Report) {
    spec.get("containers").items().chain(spec.get("initContainers").items()).for_each(|it| container(it, report));
    for volume in spec.get("volumes").items() {
        for (source, name) in [("secret", "secretName"), ("configMap", "name")] {
            let Some(source) = volume.get(source).present() else { continue };
            expect::text(source.get(name), report);
            mode(source.get("defaultMode"), report);
            for item in source.get("items").items() {
                mode(item.get("mode"), report);
                inner_path(item.get("path"), report);
            }
        }
    }
}

fn container(container: Field, report: &mut Report) {
    expect::name_if_any(container.get("name"), Format::Label, report);
    expect::pull_policy(container.get("imagePullPolicy"), report);
    container.get("env").items().for_each(|variable| env(variable, report));
    for source in container.get("envFrom").items().flat_map(|it| [it.get("configMapRef"), it.get("secretRef")]) {
        if source.exists() {
            expect::name(source.get("name"), Format::Subdomain, report);
        }
    }
    container.get("envFrom").items().for_each(|source| variable_name(source.get("prefix"), report));
    container.get("volumeMounts").items().for_each(|mount| inner_path(mount.get("subPath"), report));
    resources(container.get("resources"), report);
    // The readiness probe is not here, as queue-proxy runs it.
    for probe in [container.get("livenessProbe"), container.get("startupProbe")] {
        for number in ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold"] {
            expect::at_least(probe.get(number), 0, report);
        }
        if probe.get("exec").exists() {
            drop(expect::items(probe.get("exec").get("command"), report));
        }
        expect::within(probe.get("successThreshold"), 0..=1, report);
        expect::word_if_any(probe.get("httpGet").get("scheme"), &["HTTP", "HTTPS"], report);
    }
}

fn variable_name(name: Field, report: &mut Report) {
    if !name.text().bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'=') {
        report.error(name, say!("{name} is not a variable's name", "Use printable ASCII without ="));
    }
}

fn env(variable: Field, report: &mut Report) {
    variable_name(variable.get("name"), report);
    let Some(source) = variable.get("valueFrom").present() else { return };
    expect::exactly_one(source, &["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"], report);
    if !variable.get("value").text().is_empty() {
        report.error(source, say!("the variable has a value too", "Keep one"));
    }
    for reference in [source.get("configMapKeyRef"), source.get("secretKeyRef")].into_iter().filter(|it| it.exists()) {
        expect::name(reference.get("name"), Format::Subdomain, report);
        let key = reference.get("key");
        if expect::text(key, report).is_some_and(|key| !is_data_key(key)) {
            report.error(key, say!("{key} is not a valid key", "Use letters, digits, '-', '_' and '.'"));
        }
    }
}

fn resources(resources: Field, report: &mut Report) {
    let limits: HashMap<&str, Field> = resources.get("limits").members().collect();
    for (name, amount) in resources.get("limits").members().chain(resources.get("requests").members()) {
        let is_standard = ["cpu", "memory", "ephemeral-storage"].contains(&name) || name.starts_with("hugepages-");
        let is_extended = name.contains('/') && Format::Qualified.accepts(name);
        if !is_standard && !is_extended {
            let message =
                say!("a container has no such resource", "Use cpu, memory, ephemeral-storage, or a name with a domain");
            report.error(amount, message);
        } else {
            expect::not_negative(amount, report);
        }
    }
    for (name, request) in resources.get("requests").members() {
        let Some(&limit) = limits.get(name) else { continue };
        if let (Some(asked), Some(most)) =
            (Quantity::parse(&quantity_text(request)), Quantity::parse(&quantity_text(limit)))
            && asked.is_further_from_zero_than(most)
        {
            report.error(request, say!("{request} is over the limit of {limit}", "Lower it, or raise the limit"));
        }
    }
}

fn mode(mode: Field, report: &mut Report) {
    expect::within_because(mode, 0..=0o777, ", or octal with a leading zero, as in 0644", report);
}

fn inner_path(path: Field, report: &mut Report) {
    if path.text().starts_with('/') || path.text().split('/').any(|part| part == "..") {
        report.error(path, say!("{path} leads out of the volume", "Use a relative path without .."));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;

    #[test]
    fn each_fault_is_found_at_its_field() {
        let amounts = |request, limit| json!({"resources": {"requests": {"cpu": request}, "limits": {"cpu": limit}}});
        let variable = |source| json!({"env": [{"name": "A", "valueFrom": source}]});
        let in_container = [
            (amounts("999m", "1"), ""),
            (amounts("1k", "1000"), ""),
            (amounts("1Ki", "1023"), "requests.cpu"),
            (amounts("1m", "0"), "requests.cpu"),
            (amounts("-1", "2"), "requests.cpu"),
            (json!({"resources": {"limits": {"gpu": "1", "example.com/gpu": "1"}}}), "limits.gpu"),
            (json!({"name": "my_app"}), "name"),
            (json!({"imagePullPolicy": "always"}), "imagePullPolicy"),
            (json!({"env": [{"name": "A=1"}]}), "env[0].name"),
            (variable(json!({})), "valueFrom"),
            (variable(json!({"secretKeyRef": {"name": "<name>", "key": "a"}})), "secretKeyRef.name"),
            (variable(json!({"configMapKeyRef": {"name": "a", "key": "a/b"}})), "configMapKeyRef.key"),
            (json!({"envFrom": [{"secretRef": {}}]}), "secretRef.name"),
            (json!({"volumeMounts": [{"subPath": "a/../.."}]}), "subPath"),
            (json!({"startupProbe": {"exec": {}}}), "exec.command"),
            (json!({"livenessProbe": {"successThreshold": 2}}), "successThreshold"),
        ];
        let in_volume = [(json!({}), "secretName"), (json!({"secretName": "a", "defaultMode": 644}), "defaultMode")];
        let specs = (in_container.into_iter().map(|(it, field)| (json!({"containers": [it]}), field)))
            .chain(in_volume.map(|(it, field)| (json!({"volumes": [{"secret": it}]}), field)));
        for (spec, field) in specs {
            let mut report = Report::default();
            check(Document::of(&spec).unwrap().root(), &mut report);
            assert_eq!(report.findings.len(), usize::from(!field.is_empty()), "{spec}");
            assert!(report.findings.iter().all(|finding| finding.path.to_string().ends_with(field)), "{spec}");
        }
    }
}
