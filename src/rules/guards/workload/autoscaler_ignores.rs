use super::effective::Autoscaler;
use crate::knative::config::autoscaler::KPA;
use crate::knative::config::table::autoscaler;
use crate::knative::keys::Spellings;
use crate::knative::keys::autoscaling::*;
use crate::rules::guards::{Findings, Subject};

guard! {
    /// The HPA class does not read this autoscaling annotation
    ///
    /// Under the class `hpa.autoscaling.knative.dev`, Kubernetes' HorizontalPodAutoscaler does the scaling. It cannot
    /// scale to zero, and it gets none of the settings of Knative's own autoscaler, such as `scale-down-delay` and the
    /// panic window.
    id: "autoscaler-ignores",
    judges: &[Service, Configuration],
    check,
    example: "
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     metadata:
       annotations:
         autoscaling.knative.dev/class: hpa.autoscaling.knative.dev
-        autoscaling.knative.dev/scale-down-delay: 5m
     spec:
       containers: [{image: example.com/cart, resources: {requests: {cpu: 200m}}}]
",
}

const KPA_ONLY: &[Spellings] = &[
    ACTIVATION_SCALE,
    AGGREGATION_ALGORITHM,
    PANIC_THRESHOLD,
    PANIC_WINDOW,
    POD_RETENTION,
    SCALE_DOWN_DELAY,
    TARGET_BURST_CAPACITY,
    TARGET_UTILIZATION,
];

fn check(subject: &Subject, findings: &mut Findings) {
    if subject.autoscaler() != Autoscaler::Hpa {
        return;
    }
    let (annotations, class) = (subject.template_annotations, subject.effective(CLASS, autoscaler::CLASS));
    for field in KPA_ONLY.iter().filter_map(|spellings| annotations.first_of(spellings)) {
        let instead = match field.key() {
            key if SCALE_DOWN_DELAY.contains(&key) => {
                "Remove it. The nearest is autoscaling.knative.dev/window, which holds back scaling up for just as long"
                    .into()
            }
            key if TARGET_UTILIZATION.contains(&key) => "Use autoscaling.knative.dev/target".into(),
            _ => format!("Remove it, or use the class {KPA}"),
        };
        findings.flag(field, format_args!("the class {class} does not read this key, so it has no effect. {instead}"));
    }
    // Where the cluster's minimum is higher, zero does lower it, to one.
    if let Some(min) = annotations.first_of(MIN_SCALE).filter(|min| min.text().parse() == Ok(0))
        && subject.settings.get(autoscaler::MIN_SCALE).integer() == Some(0)
    {
        let message = format_args!(
            "the class {class} cannot scale to zero, so one Pod would always run. Set min-scale to 1, or use the class {KPA}"
        );
        findings.flag(min, message);
    }
}
