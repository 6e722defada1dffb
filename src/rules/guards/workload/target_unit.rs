use crate::rules::guards::prelude::*;

guard! {
    /// The HPA's target is in another unit than it seems
    ///
    /// With the HPA, a `cpu` target is a percentage of the request, but a `memory` target is a number of mebibytes. A
    /// percentage there keeps the Revision at its highest scale. A target beyond the container's limit is never
    /// reached, so it never scales.
    id: "target-unit",
    judges: &[Service, Configuration],
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart, namespace: shop}
 spec:
   template:
     metadata:
       annotations:
         autoscaling.knative.dev/class: hpa.autoscaling.knative.dev
         autoscaling.knative.dev/metric: memory
-        autoscaling.knative.dev/target: "75"
+        autoscaling.knative.dev/target: "3072"
     spec:
       containers:
         - image: example.com/cart
           resources: {requests: {memory: 4Gi}}
"#,
}

/// In thousandths of a byte.
const MEBIBYTE: i128 = 1000 << 20;

fn check(subject: &Subject, report: &mut Report) {
    let template = subject.template();
    let Some(field) = template.annotations.first_of(keys::TARGET) else { return };
    let metric = template.annotations.first_of(keys::METRIC).map_or("", Field::text);
    let is_on_a_resource = matches!(metric, "cpu" | "memory") && template.autoscaler() == Autoscaler::Hpa;
    let Some(target) = field.text().parse::<f64>().ok().filter(|_| is_on_a_resource) else { return };
    let target = target.clamp(0.0, 1e15) as i128;
    let own = || template.containers().filter(|it| matches!(it, Container::Own(_)));
    let total =
        |bound| own().try_fold(0, |sum: i128, it| Some(sum.saturating_add(template.amount(it, bound, metric)?.milli)));
    let limit = total(Bound::Limit);
    let request = total(Bound::Request).or(limit).filter(|request| *request > 0);
    let message = match (metric, request, limit) {
        ("memory", Some(request), _) if target <= 100 && target * MEBIBYTE * 4 <= request => say!(
            "a memory target is in MiB, and {target} is far below the request, so the Revision would stay at its highest scale",
            ("For {target}% of the request, write {}", request / MEBIBYTE * target / 100)
        ),
        // The sidecar's use counts too, so a target just over the limit can be reached.
        ("memory", _, Some(limit)) if target * MEBIBYTE / 2 > limit => say!(
            "a memory target is in MiB, and {target} is above the limit, so the Revision would never scale",
            ("Use less than {}", limit / MEBIBYTE)
        ),
        ("cpu", Some(request), Some(limit)) if request.saturating_mul(target) / 150 > limit => say!(
            "a cpu target is a percentage of the request, and {target}% is above the limit, so the Revision would never scale",
            "Use one such as 70"
        ),
        _ => return,
    };
    report.flag(field, message).certainty(Likely);
}
