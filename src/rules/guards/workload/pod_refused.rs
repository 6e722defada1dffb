use crate::document::syntax::quantity::of_milli;
use crate::rules::guards::prelude::*;
use crate::world::limits::{LimitRange, ResourceQuota};
use crate::world::model::admission::{Fault, Pod, Refusal};

guard! {
    /// A LimitRange or a ResourceQuota refuses the Pod
    ///
    /// Knative adds a sidecar to every Pod. By default it requests 25m of CPU and has no limits, so a namespace's
    /// LimitRange or ResourceQuota can refuse a Pod whose own containers comply. The Revision then fails at its
    /// progress deadline. A quota is also compared with `min-scale`. What other Pods use of it is not counted.
    id: "pod-refused",
    judges: &[Service, Configuration],
    reads: &[LimitRange, ResourceQuota],
    check,
    example: "
 apiVersion: v1
 kind: LimitRange
 metadata: {name: bounds, namespace: shop}
 spec:
   limits: [{type: Container, min: {cpu: 100m}}]
 ---
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
+    metadata:
+      annotations: {queue.sidecar.serving.knative.dev/cpu-resource-request: 100m}
     spec:
       containers: [{image: example.com/cart}]
",
}

fn check(subject: &Subject, report: &mut Report) {
    let world = subject.world;
    let mut ranges = world.within::<LimitRange>(subject.namespace).peekable();
    let mut quotas = world.within::<ResourceQuota>(subject.namespace).peekable();
    if (ranges.peek().is_none() && quotas.peek().is_none()) || subject.is_in_any_namespace() {
        return;
    }
    let template = subject.template();
    if template.containers().nth(MAX_CONTAINERS).is_some() {
        return;
    }
    let pod = Pod::of(template, ranges);
    if let Some(refusal) = pod.refusal_by_ranges() {
        return flag(&refusal, 1, subject, report);
    }
    let first_scale =
        [keys::MIN_SCALE, keys::INITIAL_SCALE].iter().filter_map(|row| template.get(row).count()).fold(1, i64::max);
    // A LimitRange that could not be read may supply what the quota asks for.
    for quota in quotas.filter(|_| world.sees(Kind::LimitRange) || subject.origin == Origin::File) {
        if let Some(of_all) = pod.refusal_by_quota(quota, first_scale) {
            let (refusal, pods) = pod.refusal_by_quota(quota, 1).map_or((of_all, first_scale), |of_one| (of_one, 1));
            return flag(&refusal, pods, subject, report);
        }
        // A Revision has two core Services.
        for (key, max) in &quota.0 {
            let needed = match key.trim_start_matches("count/") {
                "pods" => first_scale,
                "services" => 2 + i64::from(subject.kind == Kind::Service),
                _ => continue,
            };
            if i128::from(needed) * 1000 > *max {
                let (name, max) = (Quoted(&quota.meta.name), max / 1000);
                let message = say!(
                    "it needs {needed} {key} to become ready, and the ResourceQuota {name} allows {max}",
                    "Raise the quota"
                );
                report.flag(subject.spec.get("template"), message).about(key).certainty(Transient).related(&quota.meta);
            }
        }
    }
}

/// Real Pods have a few, and each is compared with every limit.
const MAX_CONTAINERS: usize = 64;

fn flag(refusal: &Refusal, pods: i64, subject: &Subject, report: &mut Report) {
    let Refusal { by, container, resource, bound, fault } = *refusal;
    let who = match container {
        Some(container) => container.to_string(),
        None if pods > 1 => format!("a scale of {pods}, with Knative's sidecars,"),
        None => "the Pod, with Knative's sidecar,".into(),
    };
    let by_name = format!("the {} {}", by.kind, Quoted(&by.name));
    let fault = match fault {
        Fault::Missing => format!("has no {resource} {bound}, which {by_name} demands"),
        Fault::Below { own, min } => {
            format!("has a {resource} {bound} of {}, and {by_name} demands at least {}", of_milli(own), of_milli(min))
        }
        Fault::Above { own, max } => {
            format!("has a {resource} {bound} of {}, and {by_name} allows at most {}", of_milli(own), of_milli(max))
        }
        Fault::DefaultTooLow { request, limit } => {
            let (request, limit) = (of_milli(request), of_milli(limit));
            format!("requests {request} of {resource}, and {by_name} gives it a limit of {limit}")
        }
        Fault::Ratio { max } => {
            format!("has a {resource} limit of over {} times its request, which {by_name} forbids", max as f64 / 1000.0)
        }
    };
    let template = subject.template();
    let sidecars = keys::SIDECAR_RESOURCES.iter().find(|it| it.0 == resource).map(|it| it.1[bound as usize]);
    let (field, advice) = match (container, sidecars.and_then(|row| Some((row, row.setting?)))) {
        (Some(Container::Own(own) | Container::Init(own)), _) => {
            (own.get("resources").get(bound.section()).entry(resource), format!("Set this {bound} to suit it"))
        }
        (Some(Container::Sidecar), Some((row, key))) => {
            let unseen = if template.settings.has_seen(key.map) { "" } else { ", which was not seen" };
            let field = template.annotations.first_of(row).unwrap_or_else(|| subject.spec.get("template"));
            (field, format!("Set the annotation {} on the template, or {key}{unseen}", row[0]))
        }
        _ => (subject.spec.get("template"), format!("Change the resources, or {by_name}")),
    };
    let effect = if pods > 1 { "the Revision would not get its Pods" } else { "Kubernetes would refuse every Pod" };
    let message = say!("{who} {fault}, so {effect}", "{advice}");
    report.flag(field, message).about(format_args!("{resource} {bound}")).certainty(Transient).related(by);
}
