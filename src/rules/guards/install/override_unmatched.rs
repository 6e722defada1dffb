use crate::document::syntax::resemblance::{is_near, likeliest};
use crate::rules::guards::prelude::*;
use crate::world::model::workloads::{PER_CONTAINER, WORKLOADS, Workload};

guard! {
    /// An override names nothing that the operator installs
    ///
    /// The operator matches the names in `workloads`, `deployments`, `resources`, `services`, `podDisruptionBudgets`
    /// and `registry.override` exactly, and ignores an entry that matches nothing. A key of `registry.override` is a
    /// container's name or `deployment/container`. The guard is silent for custom manifests and for releases that kn-
    /// usher does not know.
    id: "override-unmatched",
    judges: &[KnativeServing],
    check,
    example: "
 apiVersion: operator.knative.dev/v1beta1
 kind: KnativeServing
 metadata: {name: knative-serving, namespace: knative-serving}
 spec:
   registry:
     override:
-      net-istio-controller: mirror.example.com/net-istio:1.23.0
+      net-istio-controller/controller: mirror.example.com/net-istio:1.23.0
",
}

/// What a workload has of one sort of name, such as its Services.
type Names = fn(&'static Workload) -> Vec<&'static str>;

/// The advice on a workload that earlier releases had.
fn merged(name: &str) -> Option<&'static str> {
    match name {
        "domain-mapping" | "net-certmanager-controller" => Some("It is now part of controller"),
        "domainmapping-webhook" | "net-certmanager-webhook" => Some("It is now part of webhook"),
        _ => None,
    }
}

fn check(serving: &Subject, report: &mut Report) {
    if !serving.installs_known_workloads() {
        return;
    }
    let installation = serving.installation();
    // Charts list every plugin, so the names of those that are off pass.
    let mut expect = |field: Field, noun: &str, names: Names| {
        let name = field.text();
        if field.exists() && !WORKLOADS.iter().flat_map(names).any(|known| known == name) {
            let advice = advice(name, &installation, names);
            let message = say!("the operator installs no {noun} {field}, so this entry has no effect", "{advice}");
            report.flag(field, message);
        }
    };
    installation.overrides().for_each(|entry| expect(entry.get("name"), "workload", |it| vec![it.name]));
    let lists: [(&str, &str, &str, Names); 3] = [
        ("resources", "container", "container", |it| Vec::from_iter((!it.is_job()).then_some(it.container))),
        ("services", "name", "Service", |it| it.services.to_vec()),
        ("podDisruptionBudgets", "name", "PodDisruptionBudget", |it| Vec::from_iter(it.budget)),
    ];
    for (list, key, noun, names) in lists {
        serving.spec.get(list).items().for_each(|entry| expect(entry.get(key), noun, names));
    }
    installation.overrides().for_each(|entry| check_containers(entry, report));
    check_images(serving, report);
}

fn advice(name: &str, installation: &Installation, names: Names) -> String {
    let mut installed: Vec<_> = installation.workloads().flat_map(names).collect();
    installed.sort_unstable();
    installed.dedup();
    let is_its = |it: &&Workload| [it.name, it.container].contains(&name);
    match (merged(name), installation.workloads().find(is_its)) {
        _ if name == SIDECAR => "Size that sidecar with the queue-sidecar-* keys of config-deployment".into(),
        (Some(advice), _) => advice.into(),
        // A container's name can be another workload's too.
        (_, Some(workload)) if workload.name == name && names(workload) == [workload.container] => {
            format!("Put it under spec.workloads, with the name {name} and the container {}", workload.container)
        }
        (_, meant) => {
            let meant =
                meant.and_then(|it| names(it).first().copied()).or_else(|| likeliest(name, installed.iter().copied()));
            or_did_you_mean(meant, format_args!("There are {}", Listed(&installed)))
        }
    }
}

fn check_containers(entry: Field, report: &mut Report) {
    let Some(workload) = Workload::named(entry.get("name").text()) else { return };
    let names = PER_CONTAINER.iter().flat_map(|list| entry.get(list).items()).map(|item| item.get("container"));
    for name in names.filter(|name| name.exists() && name.text() != workload.container) {
        let Workload { name: parent, container, .. } = workload;
        report.flag(name, say!("{parent} has no container {name}, so this entry has no effect", "Use {container}"));
    }
}

fn check_images(serving: &Subject, report: &mut Report) {
    let overrides = serving.spec.get("registry").get("override");
    let keys: Vec<_> = WORKLOADS.iter().flat_map(|it| [it.image_key(), it.container.into()]).collect();
    // The operator also sets any environment variable of that name.
    let is_a_variable = |key: &str| !key.contains(char::is_lowercase);
    for (key, field) in overrides.members().filter(|(key, _)| *key != SIDECAR && !is_a_variable(key)) {
        if keys.iter().any(|known| known == key) {
            continue;
        }
        let parent = key.split('/').next().unwrap_or(key);
        // Under a workload's name there could also be a sidecar's image.
        let is_meant =
            |it: &&Workload| key.split_once('/').is_none_or(|(_, name)| name == it.name || is_near(name, it.container));
        let certain = Workload::named(parent).filter(is_meant).map(Workload::image_key);
        let meant = certain.as_deref().or_else(|| likeliest(key, keys.iter().map(|key| &**key)));
        let advice = match merged(parent) {
            Some(advice) => advice.into(),
            None => or_did_you_mean(meant, "Use a container's name, or deployment/container"),
        };
        let message = say!(("no container is named {}, so this image would not be used", Quoted(key)), "{advice}");
        report.flag(field, message);
    }
}
