//! Status conditions, with Knative's semantics.

use compact_str::CompactString;
use jiff::Timestamp;
use serde::Serialize;

use super::Object;
use crate::document::Field;

pub const READY: &str = "Ready";

/// Ordered from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum State {
    False,
    Unknown,
    True,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: CompactString,
    #[serde(rename = "status")]
    pub state: State,
    /// Empty for a condition on which Ready depends; otherwise `Info` or `Warning`.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub severity: Box<str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub reason: Box<str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub message: Box<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Timestamp>,
}

impl Condition {
    pub fn new(kind: &str, state: State) -> Self {
        let none = Box::<str>::default;
        Self { kind: kind.into(), state, severity: none(), reason: none(), message: none(), last_transition_time: None }
    }

    pub fn because(self, reason: &str, message: impl Into<Box<str>>) -> Self {
        Self { reason: reason.into(), message: message.into(), ..self }
    }

    /// Takes over another's state and, unless that is True, its explanation.
    pub fn following(kind: &str, source: &Self) -> Self {
        match source.state {
            State::True => Self::new(kind, State::True),
            state => Self::new(kind, state).because(&source.reason, source.message.clone()),
        }
    }

    /// Gives it a severity, without which Knative would let it decide Ready.
    pub fn advisory(self) -> Self {
        Self { severity: if self.is_true() && self.reason.is_empty() { "Info" } else { "Warning" }.into(), ..self }
    }

    pub fn is_true(&self) -> bool {
        self.state == State::True
    }

    fn read(condition: Field) -> Self {
        let text = |name| condition.get(name).text();
        let state = match text("status") {
            "True" => State::True,
            "False" => State::False,
            _ => State::Unknown,
        };
        Self {
            severity: text("severity").into(),
            last_transition_time: text("lastTransitionTime").parse().ok(),
            ..Self::new(text("type"), state).because(text("reason"), text("message"))
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Conditions(Vec<Condition>);

impl Conditions {
    pub fn get(&self, kind: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| &*condition.kind == kind)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Condition> {
        self.0.iter()
    }

    pub fn remove(&mut self, kind: &str) {
        self.0.retain(|stored| &*stored.kind != kind);
    }

    /// Adds or replaces one condition. Its time moves only if something else about it does.
    pub fn set(&mut self, mut condition: Condition, now: Timestamp) {
        let stored = self.get(&condition.kind);
        condition.last_transition_time = stored.and_then(|stored| stored.last_transition_time);
        if stored != Some(&condition) {
            // Knative stores whole seconds, and a finer time would read back as a difference.
            condition.last_transition_time = Timestamp::from_second(now.as_second()).ok();
            self.remove(&condition.kind);
            self.0.push(condition);
            self.0.sort_by(|a, b| a.kind.cmp(&b.kind));
        }
    }
}

/// The conditions on which an object's Ready depends.
pub struct ConditionSet(pub &'static [&'static str]);

impl ConditionSet {
    /// The stored conditions after one pass of a reconciler, with Ready brought in line. Those it did not reach, and
    /// those of other writers, stay.
    pub fn update(&self, stored: &Conditions, updates: &[Condition], now: Timestamp) -> Conditions {
        let mut conditions = stored.clone();
        let last_update = |kind: &str| updates.iter().rposition(|update| &*update.kind == kind);
        for (position, update) in updates.iter().enumerate() {
            if last_update(&update.kind) == Some(position) {
                conditions.set(update.clone(), now);
            }
        }
        for dependent in self.0 {
            if conditions.get(dependent).is_none() {
                conditions.set(Condition::new(dependent, State::Unknown), now);
            }
        }
        // The worst state lends its reason; among equals, the latest word does.
        let worst = conditions.0.iter().filter(|c| c.severity.is_empty() && &*c.kind != READY).max_by_key(|c| {
            (std::cmp::Reverse(c.state), last_update(&c.kind), !c.reason.is_empty(), c.last_transition_time)
        });
        let ready = worst.map_or(Condition::new(READY, State::True), |worst| Condition::following(READY, worst));
        conditions.set(ready, now);
        conditions
    }
}

/// The part of `status` that all of Knative's kinds share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    pub observed_generation: i64,
    pub conditions: Conditions,
}

impl Status {
    pub fn read(object: Field) -> Self {
        let status = object.status();
        let mut conditions: Vec<_> = status.get("conditions").items().map(Condition::read).collect();
        conditions.shrink_to_fit();
        Self {
            observed_generation: status.get("observedGeneration").as_i64().unwrap_or(0),
            conditions: Conditions(conditions),
        }
    }

    /// Ready, if it speaks of this generation.
    pub fn ready_at(&self, generation: i64) -> Option<&Condition> {
        self.conditions.get(READY).filter(|_| self.observed_generation == generation)
    }

    pub fn is_ready_at(&self, generation: i64) -> bool {
        self.ready_at(generation).is_some_and(Condition::is_true)
    }
}

#[cfg(test)]
mod tests {
    use super::State::{False, True, Unknown};
    use super::*;
    use crate::testing::at;

    const SET: ConditionSet = ConditionSet(&["B", "A"]);

    fn said(kind: &str, state: State) -> Condition {
        Condition::new(kind, state).because(&format!("{kind}Reason"), format!("{kind} says so"))
    }

    fn ready(conditions: &Conditions) -> (State, &str, &str) {
        let ready = conditions.get(READY).unwrap();
        (ready.state, &ready.reason, &ready.message)
    }

    #[test]
    fn all_start_unknown_and_sorted() {
        let conditions = SET.update(&Conditions::default(), &[], at(1));
        let listed: Vec<_> = conditions.0.iter().map(|c| (&*c.kind, c.state)).collect();
        assert_eq!(listed, [("A", Unknown), ("B", Unknown), (READY, Unknown)]);
    }

    #[test]
    fn false_outranks_unknown_and_lends_its_reason() {
        let conditions = SET.update(&Conditions::default(), &[said("A", False), said("B", Unknown)], at(1));
        assert_eq!(ready(&conditions), (False, "AReason", "A says so"));
        let conditions = SET.update(&conditions, &[said("A", True)], at(2));
        assert_eq!(ready(&conditions), (Unknown, "BReason", "B says so"));
    }

    #[test]
    fn true_may_carry_a_reason_which_ready_does_not_take() {
        let conditions = SET.update(&Conditions::default(), &[said("A", True), said("B", True)], at(1));
        assert_eq!(ready(&conditions), (True, "", ""));
        assert_eq!(&*conditions.get("A").unwrap().reason, "AReason");
    }

    #[test]
    fn other_writers_conditions_are_kept_and_count_only_without_a_severity() {
        let mut stored = Conditions::default();
        stored.set(said("Other", False).advisory(), at(1));
        let conditions = SET.update(&stored, &[said("A", True), said("B", True)], at(2));
        assert_eq!((ready(&conditions).0, conditions.get("Other")), (True, stored.get("Other")));
        assert_eq!(ready(&SET.update(&conditions, &[said("Other", False)], at(3))).1, "OtherReason");
    }

    #[test]
    fn time_moves_only_on_a_change() {
        let first = SET.update(&Conditions::default(), &[said("A", True), said("B", False)], at(1));
        assert_eq!(SET.update(&first, &[said("A", Unknown), said("A", True), said("B", False)], at(2)), first);
        let second = SET.update(&first, &[said("B", True)], at(3));
        let times: Vec<_> = second.0.iter().map(|c| c.last_transition_time.unwrap()).collect();
        assert_eq!(times, [at(1), at(3), at(3)]);
    }

    #[test]
    fn ready_counts_only_for_the_observed_generation() {
        let conditions = SET.update(&Conditions::default(), &[said("A", True), said("B", True)], at(1));
        let status = Status { observed_generation: 4, conditions };
        assert_eq!((status.is_ready_at(4), status.is_ready_at(5)), (true, false));
    }
}
