//! `config-leader-election`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::table::leader_election::*;
use super::{Key, Values};
use crate::knative::release::Release;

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
        Self::new(Values { entries: None, release: Release::NEWEST })
    }
}

impl LeaderElection {
    pub(super) fn new(values: Values) -> Self {
        // Knative admits a time of zero or less, but nobody can hold an election by it.
        let time = |key: &'static Key| {
            let usable = values.get(key).duration().filter(|time| time.is_positive());
            usable.or_else(|| Values { entries: None, ..values }.get(key).duration()).unwrap_or_default().unsigned_abs()
        };
        Self {
            buckets: values.get(BUCKETS).integer().unwrap_or(1) as u32,
            lease_duration: time(LEASE_DURATION),
            renew_deadline: time(RENEW_DEADLINE),
            retry_period: time(RETRY_PERIOD),
            lease_prefixes: values
                .all(LEASE_PREFIXES)
                .map(|(standard, prefix)| (standard.into(), prefix.into()))
                .collect(),
        }
    }
}
