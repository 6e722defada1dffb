//! The settings in effect, each with its source.

use serde::Serialize;

use super::scope::Found;
use crate::document::Field;
use crate::knative::config::autoscaler::HPA;
use crate::knative::config::setting::{Origin, Setting};
use crate::knative::config::table::{autoscaler, defaults, deployment, network};
use crate::knative::config::{Key, Settings};
use crate::knative::keys::{self, Spellings, autoscaling};
use crate::knative::{Kind, Object};
use crate::rules::guards::workload::effective::Effective;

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
    let template = workload.map(|it| it.root().spec().get("template").present().unwrap_or(it.root()));
    let mut rows = template.map(|template| of_revision(template, settings)).unwrap_or_default();
    if matches!(object.meta.kind, Kind::Service | Kind::Route | Kind::DomainMapping) {
        let class = annotated(object.root(), keys::INGRESS_CLASS);
        rows.push(("ingress-class", class.or_else(|| Some(configured(settings.get(network::INGRESS_CLASS))))));
    }
    rows.into_iter().filter_map(|(key, row)| row.map(|(value, source)| InEffect { key, value, source })).collect()
}

fn annotated(object: Field, spellings: Spellings) -> Option<Sourced> {
    object.annotations().first_of(spellings).map(|field| (field.text().into(), format!("annotation {}", field.key())))
}

fn configured(setting: Setting) -> Sourced {
    let source = match setting.origin {
        Origin::Written => setting.to_string(),
        Origin::Assumed => format!("{DEFAULT}, assumed"),
        Origin::Default | Origin::Misread => DEFAULT.into(),
    };
    (setting.text.into(), source)
}

fn of_revision(revision: Field, settings: &Settings) -> Vec<(&'static str, Option<Sourced>)> {
    let layered = |spellings, key| match Effective::of(revision.annotations(), spellings, settings, key) {
        Effective::Annotation(_) => annotated(revision, spellings),
        Effective::Setting(setting) => Some(configured(setting)),
    };
    let written =
        |field: &'static str| revision.spec().get(field).as_i64().map(|it| (it.to_string(), format!("spec.{field}")));
    // The webhook writes these into the spec, after which no one can tell a default from a choice.
    let defaulted = |field, key: &'static Key| match (written(field), configured(settings.get(key))) {
        (Some((value, field)), (default, source)) if value == default => {
            Some((value, format!("{field}, same as {source}")))
        }
        (written, default) => written.or(Some(default)),
    };

    let class = layered(autoscaling::CLASS, autoscaler::CLASS);
    let is_hpa = class.as_ref().is_some_and(|(class, _)| class == HPA);
    let metric = annotated(revision, autoscaling::METRIC);
    let metric = metric.unwrap_or_else(|| (if is_hpa { "cpu" } else { "concurrency" }.into(), DEFAULT.into()));
    let limit = written("containerConcurrency").filter(|(limit, _)| limit != "0");
    let number = |(text, _): &Sourced| text.parse::<f64>().unwrap_or(f64::MAX);
    let (target, utilization) = match (&*metric.0, annotated(revision, autoscaling::TARGET)) {
        ("concurrency", asked) => (
            // The hard limit caps the target.
            [asked, limit]
                .into_iter()
                .flatten()
                .min_by(|a, b| number(a).total_cmp(&number(b)))
                .or_else(|| Some(configured(settings.get(autoscaler::CONCURRENCY_TARGET)))),
            layered(autoscaling::TARGET_UTILIZATION, autoscaler::TARGET_PERCENTAGE),
        ),
        ("rps", _) => (
            layered(autoscaling::TARGET, autoscaler::RPS_TARGET),
            annotated(revision, autoscaling::TARGET_UTILIZATION).or(Some(("70".into(), DEFAULT.into()))),
        ),
        (_, asked) => (asked, None),
    };
    vec![
        ("class", class),
        ("min-scale", layered(autoscaling::MIN_SCALE, autoscaler::MIN_SCALE)),
        ("max-scale", layered(autoscaling::MAX_SCALE, autoscaler::MAX_SCALE)),
        ("initial-scale", layered(autoscaling::INITIAL_SCALE, autoscaler::INITIAL_SCALE)),
        ("metric", Some(metric)),
        ("target", target),
        ("target-utilization-percentage", utilization),
        ("containerConcurrency", defaulted("containerConcurrency", defaults::CONCURRENCY)),
        ("timeoutSeconds", defaulted("timeoutSeconds", defaults::TIMEOUT)),
        ("responseStartTimeoutSeconds", written("responseStartTimeoutSeconds")),
        ("idleTimeoutSeconds", written("idleTimeoutSeconds")),
        ("progress-deadline", layered(keys::PROGRESS_DEADLINE, deployment::PROGRESS_DEADLINE)),
    ]
}
