//! Leader election over Leases, compatible with client-go's, so that stock and kn-usher can contend for the same ones.
//!
//! Once a round the shell lists the Leases, asks for a [`plan`](Elector::plan), reports each write that went through,
//! and reads off the [`Leadership`]. Times are durations since the process began: a Lease expires when *we* have not seen it
//! change for its duration, so no two clocks are ever compared.

mod buckets;
mod lease;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

pub use buckets::{Election, Leadership};
pub use lease::{Lease, identity};

pub struct Elector {
    identity: String,
    take_over: bool,
    /// Each Lease as last seen, and since when its record has been so.
    sightings: BTreeMap<String, (Lease, Duration)>,
    terms: BTreeMap<String, Term>,
}

#[derive(Clone, Copy)]
struct Term {
    /// When the round began in which it was last renewed.
    renewed: Duration,
    /// Until then a stock leader that lost the Lease may still be writing.
    passive_until: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaseState {
    Leading,
    /// We hold it, but stock may still be writing.
    Passive,
    BehindStock,
    BehindPeer,
}

impl Elector {
    pub fn new(identity: String, take_over: bool) -> Self {
        Self { identity, take_over, sightings: BTreeMap::new(), terms: BTreeMap::new() }
    }

    /// The Leases to write, each by compare-and-swap.
    pub fn plan(&mut self, election: &Election, listed: Vec<Lease>, now: Duration, wall: Timestamp) -> Vec<Lease> {
        self.observe(election, listed, now);
        let mut counts = self.holdings(election, now);
        let (mut writes, mut has_asked) = (Vec::new(), false);
        for (name, (lease, _)) in &self.sightings {
            let is_current = election.names.contains(name);
            let count = |holder: &str| counts.get(holder).copied().unwrap_or(0);
            let is_lopsided = |from: &str, to: &str| is_current && count(from) >= count(to) + 2;
            let held_by = |holder: &str| lease.held_by(holder, election, wall);
            if lease.holder() == self.identity {
                match lease.wanted_by().filter(|peer| is_lopsided(&self.identity, peer)) {
                    // Handed over and not released, or stock could step in.
                    Some(peer) => {
                        counts.entry(self.identity.clone()).and_modify(|count| *count -= 1);
                        *counts.entry(peer.to_owned()).or_default() += 1;
                        self.terms.remove(name);
                        writes.push(held_by(peer));
                    }
                    None => {
                        let is_passive =
                            self.terms.get(name).map_or(lease.is_seized(), |term| now < term.passive_until);
                        writes.push(held_by(&self.identity).seized(is_passive));
                    }
                }
            } else if !self.is_live(name, now) {
                writes.push(held_by(&self.identity).seized(lease.is_seized() && !lease.is_stocks()));
            } else if lease.is_stocks() {
                writes.extend(self.take_over.then(|| held_by(&self.identity).seized(true)));
            } else if !has_asked
                && is_lopsided(lease.holder(), &self.identity)
                && lease.wanted_by().is_none_or(|peer| peer == self.identity)
            {
                has_asked = true;
                writes.extend(lease.wanted_by().is_none().then(|| lease.asked_for_by(Some(&self.identity))));
            }
        }
        writes
    }

    fn observe(&mut self, election: &Election, listed: Vec<Lease>, now: Duration) {
        let included = listed.into_iter().filter(|lease| election.includes(lease));
        let mut leases = BTreeMap::from_iter(included.map(|lease| (lease.name().to_owned(), lease)));
        for name in &election.names {
            leases.entry(name.clone()).or_insert_with(|| Lease::absent(name));
        }
        self.terms.retain(|name, _| leases.get(name).is_some_and(|lease| lease.holder() == self.identity));
        self.sightings.retain(|name, _| leases.contains_key(name));
        leases.into_values().for_each(|lease| self.sight(lease, now));
    }

    fn sight(&mut self, lease: Lease, now: Duration) {
        let unchanged = self.sightings.get(lease.name()).filter(|(seen, _)| seen.has_record_of(&lease));
        let since = unchanged.map_or(now, |(_, since)| *since);
        self.sightings.insert(lease.name().to_owned(), (lease, since));
    }

    fn is_live(&self, name: &str, now: Duration) -> bool {
        self.sightings
            .get(name)
            .is_some_and(|(lease, since)| !lease.holder().is_empty() && now < *since + lease.duration())
    }

    /// How many of the buckets each holder has.
    fn holdings(&self, election: &Election, now: Duration) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for (name, (lease, _)) in self.sightings.iter().filter(|(name, _)| election.names.contains(name)) {
            let holder = if self.is_live(name, now) { lease.holder() } else { &self.identity };
            *counts.entry(holder.to_owned()).or_default() += 1;
        }
        counts
    }

    /// `stored` is the API server's answer to a write that was planned at `began` and answered by `now`.
    pub fn wrote(&mut self, election: &Election, stored: Lease, began: Duration, now: Duration) {
        if stored.holder() == self.identity {
            let wait =
                if stored.is_seized() { now + election.retry_period + election.renew_deadline } else { Duration::ZERO };
            let term = Term { renewed: began, passive_until: wait };
            self.terms.entry(stored.name().to_owned()).or_insert(term).renewed = began;
        }
        self.sight(stored, now);
    }

    pub fn leadership(&self, election: &Election, now: Duration) -> Leadership {
        let deadline = |name: &String| match (self.terms.get(name), self.sightings.get(name)) {
            (Some(term), _) => (now >= term.passive_until).then(|| term.renewed + election.renew_deadline),
            (None, Some((lease, since))) if lease.is_a_peers(&self.identity) && !lease.is_seized() => {
                Some(*since + election.renew_deadline)
            }
            _ => None,
        };
        // Under a former name, stock would cut the keys differently. Those Leases must all be in our replicas' hands.
        let former = self.sightings.keys().filter(|name| !election.names.contains(name));
        let safe_until = former.map(|name| deadline(name).unwrap_or_default()).min().unwrap_or(Duration::MAX);
        let led = election.names.iter().filter(|name| self.terms.contains_key(*name));
        let until = led
            .filter_map(|name| Some((name.clone(), deadline(name)?.min(safe_until))))
            .filter(|(_, until)| now < *until);
        Leadership { names: election.names.clone(), until: until.collect() }
    }

    pub fn lease_states(&self, election: &Election, now: Duration) -> BTreeMap<String, LeaseState> {
        let led: BTreeSet<_> = self.leadership(election, now).led(now).map(String::from).collect();
        let lease_state = |name: &String| match self.sightings.get(name) {
            _ if led.contains(name) => LeaseState::Leading,
            _ if self.terms.contains_key(name) => LeaseState::Passive,
            Some((lease, _)) if lease.is_stocks() => LeaseState::BehindStock,
            _ => LeaseState::BehindPeer,
        };
        election.names.iter().map(|name| (name.clone(), lease_state(name))).collect()
    }

    /// When the next round is due.
    pub fn next_round(&self, election: &Election, now: Duration) -> Duration {
        let ends_of_passivity = self.terms.values().map(|term| term.passive_until).filter(|end| *end > now);
        ends_of_passivity.fold(now + election.retry_period, Duration::min)
    }

    /// The writes that give up the Leases which we hold, and take back our requests for others.
    pub fn release(&self, listed: Vec<Lease>) -> Vec<Lease> {
        let release = |lease: Lease| match lease.holder() == self.identity {
            true => Some(lease.released()),
            false => (lease.wanted_by() == Some(&self.identity)).then(|| lease.asked_for_by(None)),
        };
        listed.into_iter().filter_map(release).collect()
    }
}
