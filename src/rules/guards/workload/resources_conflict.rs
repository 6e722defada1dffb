use super::effective::{Effective, over_limit};
use crate::document::Field;
use crate::document::syntax::Quoted;
use crate::document::syntax::quantity::Quantity;
use crate::knative::config::Key;
use crate::knative::config::defaults::RESOURCES;
use crate::knative::config::table::deployment::*;
use crate::knative::keys::{SIDECAR_PERCENTAGE, SIDECAR_PREFIX};
use crate::knative::schema::quantity_text;
use crate::rules::guards::{Findings, Subject};

guard! {
    /// A resource request is above its limit
    ///
    /// Knative does not compare requests with limits, and it fills in each from config-defaults by itself. Kubernetes
    /// then refuses the Deployment, and the Revision never becomes ready. The same holds for the annotations that size
    /// the queue-proxy sidecar, and for an extended resource, such as a GPU, that is requested without an equal limit.
    id: "resources-conflict",
    judges: &[Service, Configuration],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     spec:
       containers:
         - image: example.com/cart
           resources:
             requests: {memory: 600Mi}
-            limits: {memory: 300Mi}
+            limits: {memory: 600Mi}
",
}

const REFUSED: &str = "so Kubernetes would refuse the Deployment";

/// Each resource of the sidecar, with the settings for its request and its limit.
pub const SIDECAR: [(&str, &Key, &Key); 3] = [
    ("cpu", SIDECAR_CPU_REQUEST, SIDECAR_CPU_LIMIT),
    ("memory", SIDECAR_MEMORY_REQUEST, SIDECAR_MEMORY_LIMIT),
    ("ephemeral-storage", SIDECAR_STORAGE_REQUEST, SIDECAR_STORAGE_LIMIT),
];

fn check(subject: &Subject, findings: &mut Findings) {
    for container in subject.containers() {
        let Some(resources) = container.find("resources").filter(|it| !it.is_empty()) else { continue };
        let has_defaults = container.parent().is_some_and(|list| list.key() == "containers");
        SIDECAR.iter().for_each(|(name, ..)| check_resource(name, resources, has_defaults, subject, findings));
        check_extended(resources, findings);
    }
    if subject.template_annotations.members().any(|(key, _)| key.starts_with(SIDECAR_PREFIX)) {
        check_sidecar(subject, findings);
    }
}

fn check_resource(
    name: &'static str,
    resources: Field,
    has_defaults: bool,
    subject: &Subject,
    findings: &mut Findings,
) {
    let default =
        |section| subject.settings.defaults.resources.iter().find(|it| has_defaults && (it.0, it.1) == (section, name));
    let value = |section| match resources.find(section).and_then(|all| all.find(name)) {
        Some(field) => Some(quantity_text(field)),
        None => default(section).map(|(.., quantity)| quantity.into()),
    };
    let (Some(request), Some(limit)) = (value("requests"), value("limits")) else { return };
    let Some((request, limit)) = over_limit(&request, &limit) else { return };
    // By now Knative may have filled it in, so a value that equals the default counts as the default.
    let source = |section, quantity: &str| {
        let is_default = default(section).is_some_and(|it| Quantity::parse(&it.2) == Quantity::parse(quantity));
        let key = RESOURCES.iter().find(|it| is_default && (it.0, it.1) == (section, name));
        key.map(|(.., key)| format!(" ({key})")).unwrap_or_default()
    };
    let message = format_args!(
        "the {name} request, {request}{}, is above the limit, {limit}{}, {REFUSED}. Set both, with the limit the higher",
        source("requests", &request),
        source("limits", &limit),
    );
    findings.flag(resources.get("requests").get(name), message).about(format_args!("{request} {limit}"));
}

fn check_extended(resources: Field, findings: &mut Findings) {
    /// Real containers have a few, and each is looked up among the limits.
    const MAX_RESOURCES: usize = 64;
    let is_extended = |(name, _): &(&str, Field)| name.contains('/') && !name.contains("kubernetes.io/");
    for (name, request) in resources.get("requests").members().filter(is_extended).take(MAX_RESOURCES) {
        let limit = resources.get("limits").find(name).map(quantity_text);
        if Quantity::parse(&quantity_text(request)) != limit.as_deref().and_then(Quantity::parse) {
            findings.flag(
                request,
                format_args!("{} needs a limit that equals this request, {REFUSED}. Set that limit", Quoted(name)),
            );
        }
    }
}

fn check_sidecar(subject: &Subject, findings: &mut Findings) {
    let annotations = subject.template_annotations;
    for (name, request, limit) in SIDECAR {
        let [request, limit] = [("request", request), ("limit", limit)].map(|(bound, key)| {
            let annotation = annotations.find(&format!("{SIDECAR_PREFIX}{name}-resource-{bound}"));
            annotation.map_or_else(|| Effective::Setting(subject.settings.get(key)), Effective::Annotation)
        });
        let field = match (request.annotation(), limit.annotation()) {
            (Some(field), Some(_)) => field,
            // The percentage replaces the settings, with values that depend on the container.
            (Some(field), _) | (_, Some(field)) if annotations.first_of(SIDECAR_PERCENTAGE).is_none() => field,
            _ => continue,
        };
        if over_limit(request.text(), limit.text()).is_some() {
            let message = format_args!(
                "the sidecar's request, {request}, is above its limit, {limit}, {REFUSED}. Set both, with the limit the higher"
            );
            findings.flag(field, message);
        }
    }
}
