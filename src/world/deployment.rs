//! What is kept of a Deployment: its status as a condition set, and what a guard needs of a neighbour or a component.

use jiff::Timestamp;

use super::labels::Labels;
use super::model::workloads::{OPERATOR, Workload};
use super::{Address, Cached, Link, Meta, Summary};
use crate::document::Field;
use crate::knative::condition::{Condition, ConditionSet, Conditions, READY, State, Status};
use crate::knative::{Kind, Object, keys};

const PROGRESSING: &str = "Progressing";
const REPLICA_SET_READY: &str = "ReplicaSetReady";
const SET: ConditionSet = ConditionSet(&[PROGRESSING, REPLICA_SET_READY]);

#[derive(Clone, Debug, PartialEq)]
pub struct Deployment {
    /// Over `Progressing` and `ReplicaSetReady`.
    pub ready: Condition,
    /// Whether its `Available` condition is True.
    pub available: bool,
    /// Whether every Pod is of the current generation, and available. `kubectl rollout status` waits for the same.
    pub rolled_out: bool,
    pub wanted_pods: i64,
    pub available_pods: i64,
    /// `None` for a Revision's.
    pub pod: Option<Box<PodSummary>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PodSummary {
    pub labels: Labels,
    /// Its annotation that asks for Istio's sidecar, or declines it.
    pub injection: Box<str>,
    /// The addresses in its own namespace that would fail if they were a Knative Service's.
    pub calls: Box<[Address]>,
}

impl PodSummary {
    fn read(deployment: Field) -> Self {
        let template = deployment.spec().get("template");
        let calls = template.spec().get("containers").items().flat_map(Address::suspects).map(|(_, address)| address);
        Self {
            labels: Labels::read(template.labels()),
            injection: template.annotations().get(keys::INJECT_SIDECAR).text().into(),
            calls: calls.filter(|it| it.namespace.is_empty() || it.namespace == deployment.namespace()).collect(),
        }
    }
}

impl Summary for Deployment {
    fn read(object: Field) -> Self {
        let status = Status::read(object);
        let count = |name| object.status().get(name).as_i64().unwrap_or(0);
        let wanted_pods = object.spec().get("replicas").as_i64().unwrap_or(1);
        let (updated, available_pods) = (count("updatedReplicas"), count("availableReplicas"));
        let is_current = status.observed_generation >= object.metadata().get("generation").as_i64().unwrap_or(0);
        let is_complete = updated >= wanted_pods && count("replicas") <= updated && available_pods >= updated;
        Self {
            ready: readiness(&status.conditions),
            available: status.conditions.get("Available").is_some_and(Condition::is_true),
            rolled_out: is_current && is_complete,
            wanted_pods,
            available_pods,
            pod: object.controlled_by(Kind::Revision).is_none().then(|| PodSummary::read(object).into()),
        }
    }

    fn is_wanted(deployment: &Cached<Self>) -> bool {
        Self::has_excerpt(&deployment.meta) || Self::links(deployment).iter().any(|(kind, _)| kind.is_knatives())
    }

    fn has_excerpt(meta: &Meta) -> bool {
        meta.name == OPERATOR || Workload::named(&meta.name).is_some()
    }

    fn links(deployment: &Cached<Self>) -> Vec<Link> {
        let calls = deployment.pod.iter().flat_map(|pod| &pod.calls).map(|it| (Kind::Route, (*it.name).into()));
        deployment.meta.link_to_controller().into_iter().chain(calls).collect()
    }
}

fn readiness(native: &Conditions) -> Condition {
    let progressing = native.get(PROGRESSING).map(|native| Condition::following(PROGRESSING, native));
    let replica_set_ready = match native.get("ReplicaFailure") {
        Some(failure) if failure.state != State::False => {
            let state = if failure.is_true() { State::False } else { State::Unknown };
            Condition::new(REPLICA_SET_READY, state).because(&failure.reason, failure.message.clone())
        }
        _ => Condition::new(REPLICA_SET_READY, State::True),
    };
    // Last, so that it wins when both fail: it names the cause, where the other names only the delay.
    let updates: Vec<_> = progressing.into_iter().chain([replica_set_ready]).collect();
    let set = SET.update(&Conditions::default(), &updates, Timestamp::UNIX_EPOCH);
    set.get(READY).cloned().unwrap_or(Condition::new(READY, State::Unknown))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::stored;

    fn with_conditions(conditions: &[(&str, &str)]) -> Deployment {
        let conditions: Vec<Value> =
            conditions.iter().map(|(kind, state)| json!({"type": kind, "status": state, "reason": kind})).collect();
        stored::<Deployment>(&json!({"status": {"conditions": conditions}})).summary
    }

    #[test]
    fn ready_is_progressing_and_no_replica_failure() {
        for (conditions, state, reason) in [
            (&[][..], State::Unknown, ""),
            (&[("Progressing", "True")], State::True, ""),
            (&[("Progressing", "Unknown")], State::Unknown, "Progressing"),
            (&[("Progressing", "False")], State::False, "Progressing"),
            (&[("Progressing", "True"), ("ReplicaFailure", "False")], State::True, ""),
            (&[("Progressing", "True"), ("ReplicaFailure", "Unknown")], State::Unknown, "ReplicaFailure"),
            (&[("ReplicaFailure", "True"), ("Progressing", "False")], State::False, "ReplicaFailure"),
            (&[("Progressing", "True"), ("Available", "False")], State::True, ""),
        ] {
            let ready = with_conditions(conditions).ready;
            assert_eq!((ready.state, &*ready.reason), (state, reason), "{conditions:?}");
        }
    }

    #[test]
    fn available_only_when_the_condition_says_so() {
        let available = ["True", "False", "Unknown"].map(|state| with_conditions(&[("Available", state)]).available);
        assert_eq!((available, with_conditions(&[]).available), ([true, false, false], false));
    }

    #[test]
    fn old_pods_or_a_stale_status_mean_not_rolled_out() {
        let rolled_out = |observed, replicas, updated, available| {
            let status = json!({"observedGeneration": observed, "replicas": replicas, "updatedReplicas": updated, "availableReplicas": available});
            stored::<Deployment>(&json!({"metadata": {"generation": 2}, "spec": {"replicas": 2}, "status": status}))
                .rolled_out
        };
        assert!(rolled_out(2, 2, 2, 2));
        assert_eq!(
            [rolled_out(1, 2, 2, 2), rolled_out(2, 3, 1, 2), rolled_out(2, 3, 2, 2), rolled_out(2, 2, 2, 1)],
            [false; 4]
        );
    }
}
