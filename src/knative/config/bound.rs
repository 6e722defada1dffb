//! Bounds on numbers and durations. ConfigMaps and annotations share most of them.

use jiff::SignedDuration;

pub const MAX_WINDOW: SignedDuration = SignedDuration::from_hours(1);
const MIN_WINDOW: SignedDuration = SignedDuration::from_secs(6);
pub const MIN_TARGET: f64 = 0.01;

/// What is wrong for a value, and the words for what is right. Asked this way round, NaN passes, as it does in Knative.
#[derive(Clone, Copy)]
pub struct Bound<T> {
    pub excludes: fn(T) -> bool,
    pub allowed: &'static str,
}

pub const fn any<T>() -> Bound<T> {
    Bound { excludes: |_| false, allowed: "any value" }
}

pub const WINDOW: Bound<SignedDuration> = Bound {
    excludes: |window| window < MIN_WINDOW || window > MAX_WINDOW || window.subsec_nanos() != 0,
    allowed: "6s to 1h, in whole seconds",
};
pub const WHOLE_SECONDS: Bound<SignedDuration> =
    Bound { excludes: |time| time.is_negative() || time.subsec_nanos() != 0, allowed: "0s or more, in whole seconds" };
pub const NOT_NEGATIVE: Bound<SignedDuration> = Bound { excludes: |time| time.is_negative(), allowed: "0s or more" };
pub const POSITIVE: Bound<SignedDuration> = Bound { excludes: |time| !time.is_positive(), allowed: "more than 0s" };
pub const PERCENTAGE: Bound<f64> = Bound { excludes: |share| is_outside(share, 1.0, 100.0), allowed: "1 to 100" };
pub const TARGET: Bound<f64> = Bound { excludes: |target| target < MIN_TARGET, allowed: "0.01 or more" };
pub const BURST_CAPACITY: Bound<f64> =
    Bound { excludes: |capacity| capacity < 0.0 && capacity != -1.0, allowed: "0 or more, or -1 for no limit" };
pub const COUNT: Bound<i32> = Bound { excludes: |count| count < 0, allowed: "0 or more" };
pub const RATE: Bound<f64> = Bound { excludes: |rate| rate <= 1.0, allowed: "more than 1" };
pub const SHARE: Bound<f64> =
    Bound { excludes: |share| share <= 0.0 || share > 100.0, allowed: "more than 0, up to 100" };
pub const FRACTION: Bound<f64> = Bound { excludes: |fraction| is_outside(fraction, 0.0, 1.0), allowed: "0 to 1" };
pub const CAPACITY: Bound<f64> = Bound { excludes: |capacity| capacity < 1.0, allowed: "1 or more" };
pub const ONE_OR_MORE: Bound<i64> = Bound { excludes: |count| count < 1, allowed: "1 or more" };
pub const ONE_TO_TEN: Bound<i64> = Bound { excludes: |count| !(1..=10).contains(&count), allowed: "1 to 10" };
pub const SECONDS: Bound<i64> = Bound { excludes: |seconds| seconds < 0, allowed: "0 or more seconds" };
pub const BITS_32: Bound<i64> = Bound { excludes: |count| count > u32::MAX as i64, allowed: "at most 4294967295" };
pub const DEADLINE: Bound<SignedDuration> =
    Bound { excludes: |time| !time.is_positive() || time.subsec_nanos() != 0, allowed: "1s or more, in whole seconds" };

pub fn is_outside(value: f64, least: f64, most: f64) -> bool {
    value < least || value > most
}
