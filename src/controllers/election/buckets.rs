//! Which Leases a reconciler contends for, and which of them covers an object.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hasher;
use std::time::Duration;

use fnv::FnvHasher;

use super::Lease;
use crate::knative::config::leader_election::LeaderElection;

/// The size of the ring on which Knative places Leases and keys.
const RING: u64 = 2048;

#[derive(Clone, Debug)]
pub struct Election {
    pub(super) reconciler: &'static str,
    /// One for each bucket, in name order.
    pub names: Vec<String>,
    /// Every prefix that this reconciler's Leases are known to have had.
    prefixes: BTreeSet<String>,
    pub lease_duration: Duration,
    pub renew_deadline: Duration,
    pub retry_period: Duration,
}

impl Election {
    /// One Lease of our own, with client-go's usual timings.
    pub fn own(reconciler: &'static str) -> Self {
        let [lease_duration, renew_deadline, retry_period] = [15, 10, 2].map(Duration::from_secs);
        let names = vec![format!("kn-usher-{reconciler}")];
        Self { reconciler, names, prefixes: BTreeSet::new(), lease_duration, renew_deadline, retry_period }
    }

    /// The Leases of the reconciler in stock's Go `package`. A stock process may still be following an `earlier` election.
    pub fn stocks(reconciler: &'static str, package: &str, settings: &LeaderElection, earlier: Option<&Self>) -> Self {
        let standard = format!("controller.knative.dev.serving.pkg.reconciler.{package}.Reconciler");
        let written = settings.lease_prefixes.get(&standard).filter(|prefix| !prefix.is_empty());
        let prefix = written.unwrap_or(&standard).to_lowercase();
        let names =
            (0..settings.buckets).map(|bucket| format!("{prefix}.{bucket:02}-of-{:02}", settings.buckets)).collect();
        let mut prefixes = earlier.map(|earlier| earlier.prefixes.clone()).unwrap_or_default();
        prefixes.extend([standard.to_lowercase(), prefix]);
        // Knative validates none of the timings, and client-go will not run on those that contradict each other.
        let is_coherent = |timings: &&LeaderElection| {
            !timings.retry_period.is_zero()
                && timings.retry_period < timings.renew_deadline
                && timings.renew_deadline < timings.lease_duration
        };
        let LeaderElection { lease_duration, renew_deadline, retry_period, .. } =
            Some(settings).filter(is_coherent).cloned().unwrap_or_default();
        Self { reconciler, names, prefixes, lease_duration, renew_deadline, retry_period }
    }

    pub(super) fn includes(&self, lease: &Lease) -> bool {
        let is_number = |text: &str| text.parse::<u8>().is_ok();
        let is_bucket =
            |suffix: &str| suffix.split_once("-of-").is_some_and(|(at, all)| is_number(at) && is_number(all));
        let (prefix, suffix) = lease.name().rsplit_once('.').unwrap_or_default();
        (self.prefixes.contains(prefix) && is_bucket(suffix))
            || self.names.iter().any(|name| name == lease.name())
            || lease.reconciler() == Some(self.reconciler)
    }
}

/// What this replica may write, and until when.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Leadership {
    pub names: Vec<String>,
    pub(super) until: BTreeMap<String, Duration>,
}

impl Leadership {
    pub fn led(&self, now: Duration) -> impl Iterator<Item = &str> {
        self.until.iter().filter(move |(_, until)| now < **until).map(|(name, _)| name.as_str())
    }

    pub fn covers(&self, namespace: &str, name: &str, now: Duration) -> bool {
        let owner = || owner(&self.names, &format!("{namespace}/{name}"));
        !self.until.is_empty() && owner().and_then(|lease| self.until.get(lease)).is_some_and(|until| now < *until)
    }
}

/// Knative's consistent hash: the first Lease at or after the key on the ring. Both sides must cut the keys alike.
pub(super) fn owner<'a>(leases: &'a [String], key: &str) -> Option<&'a String> {
    let hash = |text: &str| {
        let mut hasher = FnvHasher::default();
        hasher.write(text.as_bytes());
        hasher.finish()
    };
    let mut ring = BTreeMap::new();
    for lease in leases {
        let mut seed = format!("{lease}{key}");
        while ring.contains_key(&(hash(&seed) % RING)) {
            seed += &format!("{:x}", hash(&seed));
        }
        ring.insert(hash(&seed) % RING, lease);
    }
    let position = hash(&format!("{key}start-angle-salt")) % RING;
    ring.range(position..).chain(&ring).next().map(|(_, lease)| *lease)
}
