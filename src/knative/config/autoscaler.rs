//! `config-autoscaler`.

use super::Values;
use super::bound::MIN_TARGET;
use super::table::autoscaler::*;
use super::validate::Data;

pub const KPA: &str = "kpa.autoscaling.knative.dev";
pub const HPA: &str = "hpa.autoscaling.knative.dev";

/// What an autoscaler of that class scales on, where no annotation says. Empty for a third party's.
pub fn default_metric(class: &str) -> &'static str {
    match class {
        KPA => "concurrency",
        HPA => "cpu",
        _ => "",
    }
}

pub struct Autoscaler {
    pub class: String,
    pub allows_zero_initial_scale: bool,
    /// Zero for none.
    pub max_scale_limit: i64,
}

impl Autoscaler {
    pub(super) fn new(values: Values) -> Self {
        Self {
            class: values.get(CLASS).text.into(),
            allows_zero_initial_scale: values.get(ALLOW_ZERO_INITIAL_SCALE).is_on(),
            max_scale_limit: values.get(MAX_SCALE_LIMIT).integer().unwrap_or_default(),
        }
    }
}

pub(super) fn validate(data: &mut Data) {
    let float = |key| data.get(key)?.float();
    if let (Some(share), Some(target)) = (float(TARGET_PERCENTAGE), float(CONCURRENCY_TARGET)) {
        // Up to 1 it is read as a fraction.
        let fraction = if share > 1.0 { share / 100.0 } else { share };
        if fraction * target < MIN_TARGET {
            let allowed = "a number whose share by container-concurrency-target-percentage is 0.01 or more";
            data.refuse(CONCURRENCY_TARGET, allowed);
        }
    }
    let least = i64::from(!data.values.get(ALLOW_ZERO_INITIAL_SCALE).is_on());
    data.bounded(INITIAL_SCALE, |scale| scale < least, "1 or more, or 0 with allow-zero-initial-scale: \"true\"");

    let limit = data.integer(MAX_SCALE_LIMIT).unwrap_or(0);
    let allowed = format_args!("1 to max-scale-limit, which is {limit}");
    let max = data.bounded(MAX_SCALE, |max| limit > 0 && !(1..=limit).contains(&max), allowed);
    if let (Some(min), Some(max @ 1..)) = (data.integer(MIN_SCALE), max)
        && min > max
    {
        data.error(MIN_SCALE, say!("{min} is over max-scale, which is {max}", "Lower it"));
    }
}
