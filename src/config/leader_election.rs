//! `config-leader-election`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::bound::Bound;
use super::data::{DURATION, Data, Syntax};
use crate::syntax::number;

const UNSIGNED: Syntax<i64> = Syntax { expected: "a whole number without a sign", parse: number::unsigned };
const BUCKETS: Bound<i64> = Bound { excludes: |count| !(1..=10).contains(&count), allowed: "1 to 10" };

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeaderElection {
    pub buckets: u32,
    pub lease_duration: Duration,
    pub renew_deadline: Duration,
    pub retry_period: Duration,
    /// From `map-lease-prefix.<standard prefix>: <prefix to use>`.
    pub lease_prefixes: BTreeMap<String, String>,
}

impl Default for LeaderElection {
    fn default() -> Self {
        Self {
            buckets: 1,
            lease_duration: Duration::from_secs(60),
            renew_deadline: Duration::from_secs(40),
            retry_period: Duration::from_secs(10),
            lease_prefixes: BTreeMap::new(),
        }
    }
}

impl LeaderElection {
    pub(super) fn parse(data: &mut Data) -> Self {
        let default = Self::default();
        let prefixes = data.fields.members().filter_map(|(key, value)| {
            let standard = key.strip_prefix("map-lease-prefix.").filter(|standard| !standard.is_empty())?;
            Some((standard.to_owned(), value.text().to_owned()))
        });
        let lease_prefixes = prefixes.collect();
        let buckets = data.check(&["buckets"], &UNSIGNED, &BUCKETS).map_or(default.buckets, |count| count as u32);
        // Knative admits a time of zero or less, but nobody can hold an election by it.
        let mut time = |key: &[&str], default| {
            data.read(key, &DURATION).filter(|time| time.is_positive()).map_or(default, |time| time.unsigned_abs())
        };
        Self {
            buckets,
            lease_duration: time(&["lease-duration", "leaseDuration"], default.lease_duration),
            renew_deadline: time(&["renew-deadline", "renewDeadline"], default.renew_deadline),
            retry_period: time(&["retry-period", "retryPeriod"], default.retry_period),
            lease_prefixes,
        }
    }
}
