use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::knative::config::leader_election::LeaderElection;
use crate::testing::{at, seeded};

const PREFIX: &str = "controller.knative.dev.serving.pkg.reconciler.labeler.reconciler";

/// With stock's timings: a Lease lasts 60 s, the renew deadline is 40 s and the retry period 10 s.
fn election(buckets: u32) -> Election {
    Election::stocks("labeler", "labeler", &LeaderElection { buckets, ..LeaderElection::default() }, None)
}

fn replica(name: &str, take_over: bool) -> Elector {
    Elector::new(identity(name, 0), take_over)
}

#[derive(Default)]
struct Store(BTreeMap<String, Lease>);

impl Store {
    fn list(&self) -> Vec<Lease> {
        self.0.values().cloned().collect()
    }

    /// By compare-and-swap.
    fn write(&mut self, mut lease: Lease) -> Option<Lease> {
        let version = |lease: &Lease| lease.0["metadata"]["resourceVersion"].as_str().map(String::from);
        let stored = self.0.get(lease.name()).and_then(version);
        (stored == version(&lease)).then(|| {
            lease.0["metadata"]["resourceVersion"] = (stored.unwrap_or_default() + "+").into();
            self.0.insert(lease.name().into(), lease.clone());
            lease
        })
    }

    fn renew_as_stock(&mut self, suffix: &str, second: u64) {
        let name = format!("{PREFIX}.{suffix}");
        let mut lease = self.0.get(&name).cloned().unwrap_or(Lease::absent(&name));
        lease.0["spec"] = json!({"holderIdentity": "controller_1", "leaseDurationSeconds": 60, "renewTime": second});
        self.write(lease);
    }

    fn round_on(
        &mut self,
        listed: Vec<Lease>,
        elector: &mut Elector,
        election: &Election,
        second: u64,
    ) -> Vec<LeaseState> {
        let now = Duration::from_secs(second);
        for stored in
            elector.plan(election, listed, now, at(second as i64)).into_iter().filter_map(|lease| self.write(lease))
        {
            elector.wrote(election, stored, now, now);
        }
        elector.lease_states(election, now).into_values().collect()
    }

    fn round(&mut self, elector: &mut Elector, election: &Election, second: u64) -> Vec<LeaseState> {
        self.round_on(self.list(), elector, election, second)
    }
}

fn may_write(elector: &Elector, election: &Election, route: &str, second: u64) -> bool {
    let now = Duration::from_secs(second);
    elector.leadership(election, now).covers("demo", route, now)
}

#[test]
fn keys_fall_into_stocks_buckets() {
    let names = election(3).names;
    let buckets = ["route-0", "route-1", "route-3"]
        .map(|route| buckets::owner(&names, &format!("demo/{route}")).unwrap().clone());
    assert_eq!(buckets, ["00", "02", "01"].map(|bucket| format!("{PREFIX}.{bucket}-of-03")));
}

#[test]
fn a_mapped_prefix_renames_the_leases() {
    let standard = "controller.knative.dev.serving.pkg.reconciler.labeler.Reconciler";
    let settings =
        LeaderElection { lease_prefixes: [(standard.into(), "Short".into())].into(), ..LeaderElection::default() };
    assert_eq!(Election::stocks("labeler", "labeler", &settings, None).names, ["short.00-of-01"]);
}

#[test]
fn a_leader_stops_at_the_renew_deadline_and_a_peer_waits_for_the_duration() {
    let (mut store, election, mut first, mut second) =
        (Store::default(), election(1), replica("a", true), replica("b", true));
    assert_eq!(store.round(&mut first, &election, 0), [LeaseState::Leading]);
    assert_eq!([39, 40].map(|second| may_write(&first, &election, "r", second)), [true, false]);
    // Counted from its own first sighting, whatever the record's times say. `take_over` is for stock's Leases alone.
    let lease_states = [500, 559, 560].map(|time| store.round(&mut second, &election, time)[0]);
    assert_eq!(lease_states, [LeaseState::BehindPeer, LeaseState::BehindPeer, LeaseState::Leading]);
}

#[test]
fn a_released_lease_is_taken_at_once() {
    let (mut store, election, mut first) = (Store::default(), election(1), replica("a", false));
    store.round(&mut first, &election, 0);
    assert_eq!(replica("b", false).release(store.list()), []);
    let released = store.write(first.release(store.list()).remove(0)).unwrap();
    assert_eq!(released.holder(), "");
    assert_eq!(store.round(&mut replica("b", false), &election, 1), [LeaseState::Leading]);
}

#[test]
fn stands_by_for_as_long_as_stock_renews() {
    let (mut store, election, mut ours) = (Store::default(), election(1), replica("a", false));
    for second in (0..=200).step_by(10) {
        store.renew_as_stock("00-of-01", second);
        assert_eq!(store.round(&mut ours, &election, second), [LeaseState::BehindStock]);
    }
    assert_eq!(store.round(&mut ours, &election, 260), [LeaseState::Leading]);
}

#[test]
fn a_seized_lease_is_passive_for_retry_plus_deadline_whoever_holds_it() {
    let (mut store, election, mut first) = (Store::default(), election(1), replica("a", true));
    store.renew_as_stock("00-of-01", 0);
    let lease_states = [0, 30, 49, 50].map(|second| store.round(&mut first, &election, second)[0]);
    assert_eq!(lease_states, [LeaseState::Passive, LeaseState::Passive, LeaseState::Passive, LeaseState::Leading]);

    store.renew_as_stock("00-of-01", 60);
    store.round(&mut first, &election, 60);
    store.write(first.release(store.list()).remove(0));
    assert_eq!(store.round(&mut replica("b", false), &election, 61), [LeaseState::Passive]);
}

#[test]
fn after_a_renaming_stocks_old_lease_blocks_and_is_then_kept() {
    let (mut store, election, mut ours) = (Store::default(), election(2), replica("a", false));
    store.renew_as_stock("00-of-01", 0);
    assert_eq!(store.round(&mut ours, &election, 0), [LeaseState::Passive; 2]);
    assert_eq!(store.round(&mut ours, &election, 60), [LeaseState::Leading; 2]);
    assert_eq!(store.0.values().map(Lease::holder).collect::<Vec<_>>(), [identity("a", 0).as_str(); 3]);
}

#[test]
fn buckets_spread_over_the_replicas() {
    let (mut store, election) = (Store::default(), election(7));
    let (mut replicas, mut led) = (["a", "b", "c"].map(|name| replica(name, false)), [0; 3]);
    for second in (0..200).step_by(10) {
        for (replica, led) in replicas.iter_mut().zip(&mut led) {
            *led = store
                .round(replica, &election, second)
                .iter()
                .filter(|lease_state| **lease_state == LeaseState::Leading)
                .count();
        }
    }
    led.sort_unstable();
    assert_eq!(led, [2, 2, 3]);
}

#[test]
fn no_bucket_is_handed_to_a_replica_that_has_left() {
    let (mut store, election, mut first, mut second) =
        (Store::default(), election(2), replica("a", false), replica("b", false));
    store.round(&mut first, &election, 0);
    store.round(&mut second, &election, 1);
    store.write(second.release(store.list()).remove(0));
    assert_eq!(store.round(&mut first, &election, 10), [LeaseState::Leading; 2]);
}

proptest! {
    #![proptest_config(seeded(64))]

    /// Replicas stall for any time, and plan on lists that others have overtaken.
    #[test]
    fn no_key_ever_has_two_writers(steps in prop::collection::vec((0..3_usize, 0..25_u64, any::<bool>()), 60)) {
        let (mut store, election, mut second) = (Store::default(), election(3), 0);
        let (mut replicas, mut lists) = (["a", "b", "c"].map(|name| replica(name, true)), [None, None, None]);
        for (who, pause, is_overtaken) in steps {
            second += pause;
            let listed = lists[who].take().unwrap_or_else(|| store.list());
            store.round_on(listed, &mut replicas[who], &election, second);
            lists[who] = is_overtaken.then(|| store.list());
            for route in ["route-0", "route-1", "route-3"] {
                prop_assert!(replicas.iter().filter(|replica| may_write(replica, &election, route, second)).count() <= 1);
            }
        }
    }
}
