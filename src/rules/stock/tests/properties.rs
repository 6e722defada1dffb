//! What holds for any object that decodes.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::document::Field;
use crate::knative::schema::{Empty, Mark};

const UNKNOWN: &str = "fieldOfANewerKnative";

/// Mostly small and often zero, where the defaults are. Each struct outside open fields has an unknown one.
fn values(shape: Shape, is_open: bool) -> BoxedStrategy<Value> {
    let among = |values: Value| select(values.as_array().unwrap().clone()).boxed();
    match shape {
        Shape::Text => among(json!(["", "a", "user-container", null])),
        Shape::Bool => among(json!([true, false, null])),
        Shape::Int32 | Shape::Int64 | Shape::IntOrText => among(json!([0, 1, 900, null])),
        Shape::Quantity => among(json!([0, 0.5, "1000m", "1Gi", null])),
        Shape::Time | Shape::Url => among(json!([null])),
        Shape::List(item) => prop::collection::vec(values(*item, is_open), 0..3).prop_map(Value::from).boxed(),
        Shape::Map(value) => prop::collection::btree_map(select(&["cpu", "a/b~"]), values(*value, is_open), 0..2)
            .prop_map(Value::from_iter)
            .boxed(),
        Shape::Struct(members) => {
            // The API server drops an empty list of owners, which Knative would take for an owner.
            let members = members.iter().filter(|member| member.name != "ownerReferences").map(|member| {
                let (name, share) = (member.name, if member.is_always_written() { 0.9 } else { 0.4 });
                prop::option::weighted(
                    share,
                    values(member.shape, is_open || member.is(Mark::Open)).prop_map(move |value| (name, value)),
                )
            });
            members
                .collect::<Vec<_>>()
                .prop_map(move |members| {
                    members.into_iter().flatten().chain((!is_open).then(|| (UNKNOWN, json!(0)))).collect()
                })
                .boxed()
        }
    }
}

fn cases() -> impl Strategy<Value = (Kind, Value)> {
    prop::strategy::Union::new(KINDS.iter().map(|kind| (Just(*kind), values(shape_of(*kind), false))))
}

fn demanding(kind: Kind, object: Value) -> Case {
    let defaults = json!({"revision-cpu-limit": "1", "revision-idle-timeout-seconds": "9"});
    Case { object, ..Case::new(kind, json!({})) }.under("config-defaults", defaults).enabling(&["secure-pod-defaults"])
}

/// With one of the values in its spec, at any depth, made `null`.
fn without_one(object: &Value, cut: Index) -> Value {
    fn all(field: Field) -> Vec<Field> {
        field.members().map(|(_, member)| member).chain(field.items()).flat_map(all).chain([field]).collect()
    }
    let (document, mut edits) = (Document::of(object).unwrap(), Edits::default());
    edits.set(*cut.get(&all(document.root().spec())), ());
    edits.applied_to(document.root()).to_document().root().to_value()
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn the_patch_applies_keeps_unknown_fields_and_leaves_nothing_to_do((kind, object) in cases()) {
        let case = demanding(kind, object);
        let once = case.defaulted();
        let unknown = |case: &Case| case.object.to_string().matches(UNKNOWN).count();
        prop_assert_eq!(unknown(&once), unknown(&case));
        prop_assert_eq!(&once.defaulted().object, &once.object);
    }

    #[test]
    fn edits_are_compared_as_if_they_had_been_applied((kind, object) in cases(), cuts in any::<[Index; 3]>()) {
        let case = demanding(kind, object);
        let stored = case.defaulted();
        let variants = [&case, &stored].map(|case| cuts.map(|cut| Case { object: without_one(&case.object, cut), ..case.clone() }));
        for (new, old) in variants.iter().flatten().flat_map(|variant| [(variant, &case), (&stored, variant)]) {
            let [applied_new, applied_old] = [new, old].map(|side| side.defaulted().object);
            let [applied_new, applied_old] = [&applied_new, &applied_old].map(|side| Document::of(side).unwrap());
            let shape = spec_shape(kind);
            let differs = shape.differs(applied_new.root().spec(), applied_old.root().spec(), Empty::Absent, &mut |_, _| true);
            let [new, old] = [new, old].map(|side| (Document::of(&side.object).unwrap(), side.edits()));
            let [new, old] = [&new, &old].map(|(document, edits)| edits.applied_to(document.root().spec()));
            prop_assert_eq!(shape.differs_once_edited(new, old), differs);
        }
    }

    #[test]
    fn writing_a_stored_object_back_adds_no_fault((kind, object) in cases()) {
        let stored = demanding(kind, object).defaulted();
        let (update, faults) = (stored.then(json!({})).defaulted(), stored.lines(Severity::Error));
        prop_assert_eq!(&update.object, &stored.object);
        prop_assert!(update.lines(Severity::Error).iter().all(|fault| faults.contains(fault)));
    }
}
