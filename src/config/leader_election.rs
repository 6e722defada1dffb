//! `config-leader-election`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::data::Data;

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
        let seconds = |text: &str| text.strip_suffix('s')?.parse().ok().map(Duration::from_secs);
        let prefixes = data.fields.members().filter_map(|(key, value)| {
            Some((key.strip_prefix("map-lease-prefix.")?.to_owned(), value.text().to_owned()))
        });
        Self {
            lease_prefixes: prefixes.collect(),
            buckets: data.read(&["buckets"], "a number", |text| text.parse().ok()).unwrap_or(default.buckets),
            lease_duration: data.read(&["lease-duration"], "a duration", seconds).unwrap_or(default.lease_duration),
            renew_deadline: data.read(&["renew-deadline"], "a duration", seconds).unwrap_or(default.renew_deadline),
            retry_period: data.read(&["retry-period"], "a duration", seconds).unwrap_or(default.retry_period),
        }
    }
}
