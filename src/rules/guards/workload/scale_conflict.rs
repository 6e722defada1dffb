use crate::document::syntax::duration;
use crate::knative::config::table::{autoscaler, defaults};
use crate::knative::keys::*;
use crate::rules::guards::prelude::*;

guard! {
    /// Two autoscaling settings contradict or cancel one another
    ///
    /// Knative compares an annotation only with other annotations, never with the defaults in config-autoscaler, and it
    /// never compares `initial-scale` with `max-scale`. It cuts a concurrency target down to `containerConcurrency`. A
    /// setting for scaling to zero does nothing where a Pod must always run.
    id: "scale-conflict",
    judges: &[Service, Configuration],
    check,
    example: r#"
 apiVersion: serving.knative.dev/v1
 kind: Service
 metadata: {name: cart}
 spec:
   template:
     metadata:
       annotations:
         autoscaling.knative.dev/max-scale: "3"
-        autoscaling.knative.dev/initial-scale: "8"
+        autoscaling.knative.dev/initial-scale: "3"
     spec:
       containers: [{image: example.com/cart}]
"#,
}

fn check(subject: &Subject, report: &mut Report) {
    let template = subject.template();
    if !template.annotations.members().any(|(key, _)| key.starts_with("autoscaling.knative.dev/")) {
        return;
    }
    match template.autoscaler() {
        Autoscaler::Other => {}
        Autoscaler::Hpa => check_bounds(template, report),
        Autoscaler::Kpa => {
            check_bounds(template, report);
            check_target(template, report);
            check_zero(template, report);
        }
    }
}

fn check_bounds(template: Template, report: &mut Report) {
    let max = template.get(MAX_SCALE);
    let Some(limit @ 1..) = max.count() else { return };
    for (name, row, effect) in [
        ("initial-scale", INITIAL_SCALE, "each new Revision would start with more Pods than it may have"),
        ("min-scale", MIN_SCALE, "one of the two would be broken"),
        ("activation-scale", ACTIVATION_SCALE, "it would never be reached"),
    ] {
        let bound = template.get(row);
        if bound.count() <= Some(limit) {
            continue;
        }
        let field = match (bound.annotation(), max.annotation()) {
            // Knative refuses these itself.
            (Some(_), Some(_)) if name != "initial-scale" => continue,
            (Some(field), _) | (_, Some(field)) => field,
            (None, None) => continue,
        };
        let message =
            say!("{name} is {bound}, but max-scale is {max}, so {effect}", "Lower {name}, or raise max-scale");
        report.flag(field, message);
    }
}

fn check_target(template: Template, report: &mut Report) {
    let Some(target) = template.annotations.first_of(TARGET) else { return };
    let by_default = template.settings.defaults.concurrency;
    let limit = template.spec.find("containerConcurrency").and_then(Field::as_i64).unwrap_or(by_default);
    let is_concurrency = template.annotations.first_of(METRIC).is_none_or(|it| it.text() == "concurrency");
    if is_concurrency && limit > 0 && target.text().parse().is_ok_and(|target: f64| target > limit as f64) {
        let setting = template.settings.get(defaults::CONCURRENCY);
        let source = if limit == by_default { format!(" ({setting})") } else { String::new() };
        let message = say!(
            "containerConcurrency is {limit}{source}, so Knative would cut the target {target} down to that",
            "Lower the target, or raise containerConcurrency"
        );
        report.flag(target, message);
    }
}

fn check_zero(template: Template, report: &mut Report) {
    let annotation = |spellings: &Annotation| template.annotations.first_of(spellings);
    let retention =
        annotation(POD_RETENTION).filter(|it| duration::parse(it.text()).is_some_and(|time| time.is_positive()));
    let (min, count) = (annotation(MIN_SCALE), |it: &Field| it.text().parse::<i64>().ok());
    if let Some(field) = retention.or(min.filter(|min| count(min) == Some(0)))
        && let switch = template.settings.get(autoscaler::SCALE_TO_ZERO)
        && !switch.is_on()
    {
        let message =
            say!("{switch} is false, so one Pod would always run and this has no effect", "Remove it, or turn that on");
        report.flag(field, message);
    } else if let (Some(field), Some(min @ 1..)) = (retention, min.as_ref().and_then(count)) {
        let message = say!(
            "min-scale is {min}, so the Revision never scales to zero and this has no effect",
            "Remove it, set min-scale to 0, or use scale-down-delay"
        );
        report.flag(field, message);
    }
}
