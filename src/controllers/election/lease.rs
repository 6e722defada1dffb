//! A Lease, and the changes that we make to one.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Election;

/// Tells our replicas from stock's, whose identity is a Pod's name, an underscore and a UUID.
const OUR_PREFIX: &str = "kn-usher/";

/// Names the reconciler, so that the Lease is still known for its own after a renaming and a restart.
const RECONCILER: &str = "kn-usher.io/reconciler";
/// Present while a stock leader that lost the Lease may still be writing, for whichever replica holds it next.
const SEIZED: &str = "kn-usher.io/seized";
/// A replica that has less than its share of the buckets.
const WANTED_BY: &str = "kn-usher.io/wanted-by";

pub fn identity(host: &str, nonce: u64) -> String {
    format!("{OUR_PREFIX}{host}_{nonce:016x}")
}

/// The whole object, so that a write keeps whatever others have put on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Lease(pub Value);

impl Lease {
    pub(super) fn absent(name: &str) -> Self {
        Self(json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": name}}))
    }

    pub fn name(&self) -> &str {
        self.0["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub(super) fn holder(&self) -> &str {
        self.0["spec"]["holderIdentity"].as_str().unwrap_or_default()
    }

    pub(super) fn duration(&self) -> Duration {
        Duration::from_secs(self.0["spec"]["leaseDurationSeconds"].as_u64().unwrap_or(0))
    }

    pub(super) fn has_record_of(&self, other: &Self) -> bool {
        self.0["spec"] == other.0["spec"]
    }

    pub(super) fn is_stocks(&self) -> bool {
        !self.holder().is_empty() && !self.holder().starts_with(OUR_PREFIX)
    }

    pub(super) fn is_a_peers(&self, identity: &str) -> bool {
        self.holder().starts_with(OUR_PREFIX) && self.holder() != identity
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.0["metadata"]["annotations"][key].as_str()
    }

    pub(super) fn reconciler(&self) -> Option<&str> {
        self.annotation(RECONCILER)
    }

    pub(super) fn is_seized(&self) -> bool {
        self.annotation(SEIZED).is_some()
    }

    pub(super) fn wanted_by(&self) -> Option<&str> {
        self.annotation(WANTED_BY).filter(|peer| peer.starts_with(OUR_PREFIX))
    }

    fn annotated(mut self, key: &str, value: Option<&str>) -> Self {
        let annotations = &mut self.0["metadata"]["annotations"];
        match value {
            Some(value) => annotations[key] = value.into(),
            None => drop(annotations.as_object_mut().map(|annotations| annotations.remove(key))),
        }
        self
    }

    pub(super) fn held_by(&self, holder: &str, election: &Election, wall: Timestamp) -> Self {
        let (mut next, now) = (self.clone(), format!("{wall:.6}"));
        let spec = &mut next.0["spec"];
        if self.holder() != holder {
            spec["leaseTransitions"] = spec["leaseTransitions"].as_i64().map_or(0, |count| count + 1).into();
            (spec["holderIdentity"], spec["acquireTime"]) = (holder.into(), now.clone().into());
        }
        // Rounded up, since others must not take it before we stop.
        let seconds = election.lease_duration.as_secs() + u64::from(election.lease_duration.subsec_nanos() > 0);
        (spec["leaseDurationSeconds"], spec["renewTime"]) = (seconds.into(), now.into());
        next.annotated(RECONCILER, Some(election.reconciler)).annotated(WANTED_BY, None)
    }

    pub(super) fn seized(self, is_seized: bool) -> Self {
        self.annotated(SEIZED, is_seized.then_some("true"))
    }

    pub(super) fn asked_for_by(&self, identity: Option<&str>) -> Self {
        self.clone().annotated(WANTED_BY, identity)
    }

    pub(super) fn released(mut self) -> Self {
        (self.0["spec"]["holderIdentity"], self.0["spec"]["leaseDurationSeconds"]) = ("".into(), 1.into());
        self
    }
}
