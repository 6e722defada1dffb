//! The annotations that Knative validates. Of a key's spellings it reads only the winner.

use jiff::SignedDuration;

use super::expect;
use crate::document::Field;
use crate::document::syntax::Listed;
use crate::finding::{Report, Severity};
use crate::knative::config::autoscaler::{Autoscaler, HPA, KPA};
use crate::knative::config::bound::{
    BURST_CAPACITY, Bound, COUNT, MAX_WINDOW, PERCENTAGE, TARGET, WHOLE_SECONDS, WINDOW, is_outside,
};
use crate::knative::config::form::Form::{self, Duration, Float, Int32, Int64};
use crate::knative::config::form::Value;
use crate::knative::config::{Annotation, Settings};
use crate::knative::keys;
use crate::knative::release::V1_21;

const AUTOSCALING: &str = "autoscaling.knative.dev";
const NETWORKING: &str = "networking.knative.dev";
const NETWORKING_KEYS: &[&Annotation] =
    &[keys::INGRESS_CLASS, keys::CERTIFICATE_CLASS, keys::HTTP_PROTOCOL, keys::DISABLE_TLS];

// The bounds that no ConfigMap shares.
const THRESHOLD: Bound<f64> = Bound { excludes: |share| is_outside(share, 110.0, 1000.0), allowed: "110 to 1000" };
const SIDECAR_SHARE: Bound<f64> = Bound { excludes: |share| is_outside(share, 0.1, 100.0), allowed: "0.1 to 100" };
const ACTIVATION: Bound<i32> = Bound { excludes: |scale| scale < 2, allowed: "2 or more" };
const INITIAL: Bound<i64> = Bound { excludes: |scale| scale < 0, allowed: "0 or more" };
const RETENTION: Bound<SignedDuration> =
    Bound { excludes: |time| time.is_negative() || time > MAX_WINDOW, allowed: "0s to 1h" };
const DELAY: Bound<SignedDuration> = Bound {
    excludes: |time| (WHOLE_SECONDS.excludes)(time) || time > MAX_WINDOW,
    allowed: "0s to 1h, in whole seconds",
};

/// The autoscaling annotations that are judged each by itself.
const FORMS: &[(&Annotation, Form)] = &[
    (keys::PANIC_WINDOW, Float(PERCENTAGE)),
    (keys::PANIC_THRESHOLD, Float(THRESHOLD)),
    (keys::TARGET, Float(TARGET)),
    (keys::TARGET_UTILIZATION, Float(PERCENTAGE)),
    (keys::TARGET_BURST_CAPACITY, Float(BURST_CAPACITY)),
    (keys::WINDOW, Duration(WINDOW)),
    (keys::POD_RETENTION, Duration(RETENTION)),
    (keys::SCALE_DOWN_DELAY, Duration(DELAY)),
];

pub fn of_template(annotations: Field, settings: &Settings, report: &mut Report) {
    autoscaling(annotations, &settings.autoscaler, report);
    if settings.release >= V1_21 {
        networking(annotations, report);
    }
    whole_seconds_if_any(annotations, keys::PROGRESS_DEADLINE, report);
    if let Some(share) = annotations.first_of(keys::SIDECAR_PERCENTAGE) {
        let advice = "Set the sidecar's resources with cpu-resource-request, memory-resource-limit and the like";
        report.warning(share, say!("this annotation is deprecated", "{advice}"));
        Float(SIDECAR_SHARE).read(share, report);
    }
    for key in keys::SIDECAR_RESOURCES.iter().flat_map(|(_, rows)| rows) {
        read(annotations, key, &Form::Quantity, report);
    }
}

pub fn rollout_duration(annotations: Field, report: &mut Report) {
    whole_seconds_if_any(annotations, keys::ROLLOUT_DURATION, report);
}

fn whole_seconds_if_any(annotations: Field, key: &Annotation, report: &mut Report) {
    if let Some(field) = annotations.first_of(key).filter(|field| !field.text().is_empty()) {
        Duration(WHOLE_SECONDS).read(field, report);
    }
}

pub fn networking(annotations: Field, report: &mut Report) {
    let is_known = |key| NETWORKING_KEYS.iter().any(|spellings| spellings.contains(&key));
    for (_, field) in annotations.members().filter(|(key, _)| key.starts_with(NETWORKING) && !is_known(*key)) {
        let known: Vec<_> =
            NETWORKING_KEYS.iter().filter_map(|spellings| spellings.last()?.rsplit('/').next()).collect();
        let message =
            say!(("{} is not a known annotation", field.leaf()), ("Under {NETWORKING}/ there are {}", Listed(&known)));
        report.error(field, message);
    }
}

pub fn no_autoscaling(annotations: Field, report: &mut Report) {
    for (_, field) in annotations.members().filter(|(key, _)| key.starts_with(AUTOSCALING)) {
        let message = say!(
            "an autoscaling annotation has no effect here",
            "Move it to spec.template.metadata.annotations of the Service or Configuration"
        );
        report.forbid(field, message);
    }
}

pub fn autoscaling(annotations: Field, autoscaler: &Autoscaler, report: &mut Report) {
    class_and_metric(annotations, autoscaler, report);
    scale(annotations, autoscaler, report);
    for (key, form) in FORMS {
        read(annotations, key, form, report);
    }
}

/// The annotation and its value, if it is there and has no fault.
fn read<'a>(
    annotations: Field<'a>,
    key: &Annotation,
    form: &Form,
    report: &mut Report,
) -> Option<(Field<'a>, Value<'a>)> {
    let field = annotations.first_of(key)?;
    Some((field, form.read(field, report)?))
}

/// A third party's class, and whatever goes with it, passes.
fn class_and_metric(annotations: Field, autoscaler: &Autoscaler, report: &mut Report) {
    let class = annotations.first_of(keys::AUTOSCALER_CLASS);
    if let Some(class) = class.filter(|class| class.text().ends_with(".knative.dev")) {
        expect::word(class, &[KPA, HPA], report);
    }
    // Knative looks at the algorithm only where the class is written down.
    if let (Some(KPA), Some(algorithm)) = (class.map(Field::text), annotations.first_of(keys::AGGREGATION_ALGORITHM)) {
        expect::word_if_any(algorithm, keys::ALGORITHMS, report);
    }
    let Some(metric) = annotations.first_of(keys::METRIC) else { return };
    match (class.map_or(&*autoscaler.class, Field::text), metric.text()) {
        (KPA, "concurrency" | "rps") => {}
        (KPA, _) => report.error(
            metric,
            say!("{metric} is not a metric of the class {KPA}", "Use concurrency or rps, or the class {HPA}"),
        ),
        (HPA, "") => {
            report.error(metric, say!("the metric is empty", "Use cpu, memory or the name of a custom metric"))
        }
        _ => {}
    }
}

fn scale(annotations: Field, autoscaler: &Autoscaler, report: &mut Report) {
    let count = |key, form, report: &mut Report| match read(annotations, key, &form, report)? {
        (field, Value::Integer(count)) => Some((field, count)),
        _ => None,
    };
    let min = count(keys::MIN_SCALE, Int32(COUNT), report);
    let max = count(keys::MAX_SCALE, Int32(COUNT), report);
    let activation = count(keys::ACTIVATION_SCALE, Int32(ACTIVATION), report);
    if let (Some((field, max)), limit @ 1..) = (max, autoscaler.max_scale_limit)
        && !(1..=limit).contains(&max)
    {
        let message = say!("{field} is not allowed", "Use 1 to {limit}, the max-scale-limit of config-autoscaler");
        report.add(Severity::Error, field, message).rests_on("config-autoscaler");
    }
    // A maximum of zero is none.
    let max = max.filter(|(_, max)| *max != 0);
    for (lower, upper, name) in
        [(min, max, "max-scale"), (min, activation, "activation-scale"), (activation, max, "max-scale")]
    {
        if let (Some((field, lower)), Some((_, upper))) = (lower, upper)
            && lower > upper
        {
            report.error(field, say!("{lower} is over {name}, which is {upper}", "Lower the one or raise the other"));
        }
    }
    let initial = count(keys::INITIAL_SCALE, Int64(INITIAL), report);
    if let Some((field, 0)) = initial.filter(|_| !autoscaler.allows_zero_initial_scale) {
        let message = say!(
            "{field} is not allowed",
            "Use 1 or more. For 0, set allow-zero-initial-scale: \"true\" in config-autoscaler"
        );
        report.add(Severity::Error, field, message).rests_on("config-autoscaler");
    }
}
