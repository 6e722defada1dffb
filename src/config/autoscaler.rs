//! `config-autoscaler`.

use super::bound::{
    BURST_CAPACITY, Bound, COUNT, MIN_TARGET, NOT_NEGATIVE, PERCENTAGE, POSITIVE, RATE, TARGET, WHOLE_SECONDS, WINDOW,
};
use super::data::{BOOLEAN, DURATION, Data, FLOAT, INT32};

pub const KPA: &str = "kpa.autoscaling.knative.dev";
pub const HPA: &str = "hpa.autoscaling.knative.dev";

pub struct Autoscaler {
    pub class: String,
    pub allows_zero_initial_scale: bool,
    /// Zero for none.
    pub max_scale_limit: i32,
}

impl Autoscaler {
    pub(super) fn parse(data: &mut Data) -> Self {
        data.read(&["enable-scale-to-zero"], &BOOLEAN);
        data.read(&["panic-threshold-percentage"], &FLOAT);
        data.check(&["max-scale-up-rate"], &FLOAT, &RATE);
        data.check(&["max-scale-down-rate"], &FLOAT, &RATE);
        data.check(&["requests-per-second-target-default"], &FLOAT, &TARGET);
        data.check(&["target-burst-capacity"], &FLOAT, &BURST_CAPACITY);
        data.check(&["panic-window-percentage"], &FLOAT, &PERCENTAGE);
        data.check(
            &["activator-capacity"],
            &FLOAT,
            &Bound { excludes: |capacity| capacity < 1.0, allowed: "1 or more" },
        );
        data.check(&["stable-window"], &DURATION, &WINDOW);
        data.check(&["scale-down-delay"], &DURATION, &WHOLE_SECONDS);
        data.check(&["scale-to-zero-grace-period"], &DURATION, &POSITIVE);
        data.check(&["scale-to-zero-pod-retention-period"], &DURATION, &NOT_NEGATIVE);
        concurrency_target(data);

        let allows_zero = data.read(&["allow-zero-initial-scale"], &BOOLEAN).unwrap_or(false);
        let allowed = "1 or more, or 0 with allow-zero-initial-scale: \"true\"";
        data.bounded(&["initial-scale"], &INT32, 1, |scale| scale < i32::from(!allows_zero), allowed);
        Self {
            class: data.text(&["pod-autoscaler-class"]).unwrap_or(KPA).into(),
            allows_zero_initial_scale: allows_zero,
            max_scale_limit: scale_bounds(data),
        }
    }
}

fn concurrency_target(data: &mut Data) {
    // Up to 1 it is read as a fraction.
    let is_wrong = |share| share <= 0.0 || share > 100.0;
    let share =
        data.bounded(&["container-concurrency-target-percentage"], &FLOAT, 0.7, is_wrong, "more than 0, up to 100");
    let fraction = share.map(|share| if share > 1.0 { share / 100.0 } else { share });
    let is_wrong = |target| fraction.is_some_and(|fraction| fraction * target < MIN_TARGET);
    let allowed = "a number whose share by container-concurrency-target-percentage is 0.01 or more";
    data.bounded(&["container-concurrency-target-default"], &FLOAT, 100.0, is_wrong, allowed);
}

/// Gives the limit.
fn scale_bounds(data: &mut Data) -> i32 {
    let limit = data.check(&["max-scale-limit"], &INT32, &COUNT).unwrap_or(0);
    let max = if limit > 0 {
        let allowed = format_args!("1 to max-scale-limit, which is {limit}");
        data.bounded(&["max-scale"], &INT32, 0, |max| !(1..=limit).contains(&max), allowed)
    } else {
        data.check(&["max-scale"], &INT32, &COUNT)
    };
    if let (Some(min), Some(max @ 1..)) = (data.check(&["min-scale"], &INT32, &COUNT), max)
        && min > max
    {
        data.report
            .error(data.field(&["min-scale"]), format_args!("{min} is over max-scale, which is {max}. Lower it"));
    }
    limit
}
