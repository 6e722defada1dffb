//! The settings in effect, each with its source.

use serde::Serialize;

use super::scope::Found;
use crate::knative::Kind;
use crate::knative::config::autoscaler::{HPA, KPA, default_metric};
use crate::knative::config::setting::{Origin, Setting};
use crate::knative::config::table::{autoscaler, defaults};
use crate::knative::config::{Annotation, Key, Settings};
use crate::knative::keys;
use crate::rules::guards::namespace::namespace_default::is_defaulted;
use crate::world::model::{Effective, Exposure, Template};

const DEFAULT: &str = "Knative's default";

#[derive(Debug, Serialize)]
pub struct InEffect {
    pub key: &'static str,
    pub value: String,
    pub source: String,
}

/// A value and its source.
type Sourced = (String, String);

/// `workload` is a Revision, or a Service that has none.
pub fn of(object: &Found, workload: Option<&Found>, settings: &Settings) -> Vec<InEffect> {
    let sourced = |value: Effective| match value {
        Effective::Annotation(field) => {
            let origin = if is_defaulted(object.root(), field) { ", from the namespace's policy" } else { "" };
            Some((field.text().into(), format!("annotation {}{origin}", field.key())))
        }
        Effective::Setting(setting) => Some(configured(setting)),
        Effective::Unset => None,
    };
    let mut rows = workload.map(|it| of_revision(Template::of(it.root(), settings), sourced)).unwrap_or_default();
    if let kind @ (Kind::Service | Kind::Route | Kind::DomainMapping) = object.meta.kind {
        let class = Exposure::of(kind, &object.meta.namespace, object.root(), settings).class();
        rows.push(("ingress-class", sourced(class)));
    }
    rows.into_iter().filter_map(|(key, row)| row.map(|(value, source)| InEffect { key, value, source })).collect()
}

fn configured(setting: Setting) -> Sourced {
    let source = match setting.origin {
        Origin::Written => setting.to_string(),
        Origin::Assumed => format!("{DEFAULT}, assumed"),
        Origin::Default | Origin::Misread => DEFAULT.into(),
    };
    (setting.text.into(), source)
}

fn of_revision(
    template: Template,
    sourced: impl Fn(Effective) -> Option<Sourced>,
) -> Vec<(&'static str, Option<Sourced>)> {
    let (settings, layered) = (template.settings, |row: &Annotation| sourced(template.get(row)));
    let written =
        |field: &'static str| template.spec.get(field).as_i64().map(|it| (it.to_string(), format!("spec.{field}")));
    // The webhook writes these into the spec, after which no one can tell a default from a choice.
    let defaulted = |field, key: &'static Key| match (written(field), configured(settings.get(key))) {
        (Some((value, field)), (default, source)) if value == default => {
            Some((value, format!("{field}, same as {source}")))
        }
        (written, default) => written.or(Some(default)),
    };

    let class = layered(keys::AUTOSCALER_CLASS);
    let is_hpa = class.as_ref().is_some_and(|(class, _)| class == HPA);
    let metric = layered(keys::METRIC);
    let metric = metric.unwrap_or_else(|| (default_metric(if is_hpa { HPA } else { KPA }).into(), DEFAULT.into()));
    let limit = written("containerConcurrency").filter(|(limit, _)| limit != "0");
    let number = |(text, _): &Sourced| text.parse::<f64>().unwrap_or(f64::MAX);
    let (asked, utilization) = (layered(keys::TARGET), layered(keys::TARGET_UTILIZATION));
    let (target, utilization) = match &*metric.0 {
        "concurrency" => {
            // The hard limit caps the target.
            let least = asked.into_iter().chain(limit).min_by(|a, b| number(a).total_cmp(&number(b)));
            (least.or(Some(configured(settings.get(autoscaler::CONCURRENCY_TARGET)))), utilization)
        }
        "rps" => {
            // The percentage in config-autoscaler is only for concurrency.
            let own = utilization.filter(|_| template.get(keys::TARGET_UTILIZATION).annotation().is_some());
            let target = asked.or(Some(configured(settings.get(autoscaler::RPS_TARGET))));
            (target, own.or(Some(("70".into(), DEFAULT.into()))))
        }
        _ => (asked, None),
    };
    vec![
        ("class", class),
        ("min-scale", layered(keys::MIN_SCALE)),
        ("max-scale", layered(keys::MAX_SCALE)),
        ("initial-scale", layered(keys::INITIAL_SCALE)),
        ("metric", Some(metric)),
        ("target", target),
        ("target-utilization-percentage", utilization),
        ("containerConcurrency", defaulted("containerConcurrency", defaults::CONCURRENCY)),
        ("timeoutSeconds", defaulted("timeoutSeconds", defaults::TIMEOUT)),
        ("responseStartTimeoutSeconds", written("responseStartTimeoutSeconds")),
        ("idleTimeoutSeconds", written("idleTimeoutSeconds")),
        ("progress-deadline", layered(keys::PROGRESS_DEADLINE)),
    ]
}
