use crate::knative::config::autoscaler::KPA;
use crate::rules::guards::prelude::*;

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

fn check(subject: &Subject, report: &mut Report) {
    let template = subject.template();
    if template.autoscaler() != Autoscaler::Hpa {
        return;
    }
    let class = template.get(keys::AUTOSCALER_CLASS);
    for (field, _, state) in &subject.keys().metadata {
        let instead = match state {
            State::Read(row) if *row == keys::SCALE_DOWN_DELAY => {
                "Remove it. The nearest is autoscaling.knative.dev/window, which holds back scaling up for just as long"
                    .into()
            }
            State::Read(row) if *row == keys::TARGET_UTILIZATION => "Use autoscaling.knative.dev/target".into(),
            State::Read(row) if row.reader == Reader::Kpa => format!("Remove it, or use the class {KPA}"),
            _ => continue,
        };
        report.flag(*field, say!("the class {class} does not read this key, so it has no effect", "{instead}"));
    }
    // Where the cluster's minimum is higher, zero does lower it, to one.
    if let Some(min) = template.get(keys::MIN_SCALE).annotation().filter(|min| min.text().parse() == Ok(0))
        && Effective::default_of(keys::MIN_SCALE, template.settings).count() == Some(0)
    {
        let message = say!(
            "the class {class} cannot scale to zero, so one Pod would always run",
            "Set min-scale to 1, or use the class {KPA}"
        );
        report.flag(min, message);
    }
}
