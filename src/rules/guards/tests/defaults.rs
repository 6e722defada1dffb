use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::knative::keys::{CREATOR, LAST_MODIFIER};
use crate::testing::{merged, seeded};

fn on(plugin: &str) -> Value {
    json!({"ingress": {plugin: {"enabled": true}}})
}

fn class(class: &str) -> Value {
    json!({"config": {"network": {"ingress-class": class}}})
}

fn istio_off() -> Value {
    json!({"ingress": {"istio": {"enabled": false}}})
}

#[track_caller]
fn assert_adds(case: Case, addition: Value) {
    let expected = merged(case.new.clone(), json!({"spec": addition}));
    let (defaulted, warned) = case.defaulted();
    assert_eq!((&defaulted["spec"], warned), (&expected["spec"], addition != json!({})));
}

#[test]
fn on_create_plugin_and_class_complete_each_other() {
    for (spec, addition) in [
        (on("kourier"), class(KOURIER)),
        (class(CONTOUR), merged(istio_off(), on("contour"))),
        (
            merged(on("kourier"), json!({"config": {"config-network": {}}})),
            json!({"config": {"config-network": {"ingress-class": KOURIER}}}),
        ),
        (json!({}), json!({})),
        (on("istio"), json!({})),
        (class(ISTIO), json!({})),
        (class("traefik"), istio_off()),
        (merged(class("traefik"), json!({"config": {"istio": {}}})), json!({})),
        (merged(class(KOURIER), json!({"config": {"istio": {}}})), merged(on("istio"), on("kourier"))),
        (class("kourier"), json!({})),
        (merged(on("kourier"), on("contour")), json!({})),
        (merged(on("kourier"), class("traefik")), json!({})),
    ] {
        assert_adds(create(serving(spec)), addition);
    }
}

#[test]
fn the_default_class_applies_only_when_nothing_is_chosen() {
    for (default, spec, addition) in [
        (KOURIER, json!({}), merged(merged(istio_off(), on("kourier")), class(KOURIER))),
        ("traefik", json!({}), merged(istio_off(), class("traefik"))),
        (ISTIO, json!({}), json!({})),
        (KOURIER, on("istio"), json!({})),
        (KOURIER, json!({"config": {"istio": {}}}), json!({})),
        (KOURIER, class(ISTIO), json!({})),
    ] {
        let policy = Policy { default_ingress_class: Some(default.into()), ..Policy::default() };
        assert_adds(Case { policy, ..create(serving(spec)) }, addition);
    }
}

#[test]
fn a_plugin_that_the_operator_lacks_is_not_turned_on() {
    let with = |version| {
        create(serving(merged(class("gateway-api.ingress.networking.knative.dev"), json!({"version": version}))))
    };
    assert_adds(with("1.21"), json!({}));
    assert_adds(with("1.22"), merged(istio_off(), on("gateway-api")));
}

#[test]
fn a_class_set_by_hand_is_not_overridden() {
    let policy = Policy { default_ingress_class: Some(KOURIER.into()), ..Policy::default() };
    let beside = |class, spec| among(&[network(class)], Case { policy: policy.clone(), ..create(serving(spec)) });
    for class in [ISTIO, CONTOUR, "traefik"] {
        assert_adds(beside(class, json!({})), json!({}));
    }
    assert_adds(beside("traefik", on("kourier")), json!({}));
    assert_adds(beside(KOURIER, json!({})), merged(merged(istio_off(), on("kourier")), class(KOURIER)));
}

#[test]
fn a_new_long_section_takes_over_the_class_from_a_short_one_that_holds_nothing_else() {
    let stored = merged(on("kourier"), class(KOURIER));
    let long = |settings| json!({"config": {"network": null, "config-network": settings}});
    for (written, in_effect) in [
        (json!({"http-protocol": "enabled"}), json!({"ingress-class": KOURIER})),
        (json!({"ingress-class": "traefik"}), json!({})),
    ] {
        let new = merged(stored.clone(), json!({"config": {"config-network": written}}));
        assert_adds(update(serving(stored.clone()), serving(new)), long(in_effect));
    }
    let with_a_key = merged(stored.clone(), json!({"config": {"network": {"a": "b"}, "config-network": {}}}));
    let (defaulted, _) = update(serving(stored.clone()), serving(with_a_key)).defaulted();
    update(serving(stored), defaulted).is_denied("config-shadowed", "so \"a\" would be dropped");
}

#[test]
fn on_update_only_what_just_changed_is_followed() {
    let kourier = merged(on("kourier"), class(KOURIER));
    let both_spellings = |class| json!({"config": {"network": {"ingress-class": class, "ingress.class": class}}});
    for (old, new, addition) in [
        (json!({}), on("kourier"), class(KOURIER)),
        (kourier.clone(), on("kourier"), class(KOURIER)),
        (kourier.clone(), merged(on("contour"), class(KOURIER)), class(CONTOUR)),
        (kourier.clone(), merged(on("istio"), both_spellings(KOURIER)), both_spellings(ISTIO)),
        (kourier.clone(), class(KOURIER), on("kourier")),
        (kourier, json!({}), json!({})),
        (merged(istio_off(), class("kong")), class("kong"), istio_off()),
        (on("kourier"), on("kourier"), json!({})),
        (json!({}), class(KOURIER), json!({})),
    ] {
        assert_adds(update(serving(old), serving(new)), addition);
    }
}

#[test]
fn omitted_user_annotations_come_back_and_changed_ones_stay() {
    let stored = annotated(Kind::Route, json!({CREATOR: "ada", LAST_MODIFIER: "ada"}));
    assert_eq!(update(stored.clone(), object(Kind::Route, "cart", json!({}))).defaulted(), (stored.clone(), true));
    let changed = annotated(Kind::Route, json!({CREATOR: "eve", LAST_MODIFIER: ""}));
    assert_eq!(update(stored, changed.clone()).defaulted(), (changed, false));
}

#[test]
fn a_waived_default_changes_nothing() {
    let waived = merged(
        serving(on("kourier")),
        json!({"metadata": {"annotations": {"kn-usher.io/allow": "ingress-class-default"}}}),
    );
    assert_adds(create(waived), json!({}));
}

fn any_serving() -> impl Strategy<Value = Value> {
    let plugin = (select(&["istio", "kourier", "contour", "gateway-api"][..]), any::<bool>())
        .prop_map(|(plugin, enabled)| json!({"ingress": {plugin: {"enabled": enabled, "new/field": 1}}}));
    let keys = (select(&["network", "config-network"][..]), select(&["ingress-class", "ingress.class", "other"][..]));
    let setting = (keys, select(&[ISTIO, KOURIER, CONTOUR, "traefik", ""][..]))
        .prop_map(|((section, key), class)| json!({"config": {section: {key: class}}}));
    let odd = select(vec![
        json!({"ingress": {}}),
        json!({"config": 7}),
        json!({"config": {"network": []}}),
        json!({"future": [1]}),
    ]);
    prop::collection::vec(prop_oneof![plugin, setting, odd], 0..5)
        .prop_map(|parts| serving(parts.into_iter().fold(json!({}), merged)))
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn patches_apply_drop_nothing_and_settle_in_one_pass(
        new in any_serving(),
        old in prop::option::of(any_serving()),
        default_ingress_class in prop::option::of(select(&[KOURIER, "traefik"][..]).prop_map(String::from)),
    ) {
        let policy = Policy { default_ingress_class, ..Policy::default() };
        let case = Case { policy, ..update(old.unwrap_or_default(), new.clone()) };
        let (once, warned) = case.defaulted();
        prop_assert_eq!(warned, once != new);
        for step in json_patch::diff(&new, &once).iter().filter(|step| matches!(step, json_patch::PatchOperation::Remove(_))) {
            prop_assert_eq!(step.path().as_str(), "/spec/config/network");
            prop_assert!(new["spec"]["config"]["network"].get("other").is_none());
        }
        prop_assert_eq!(Case { new: once.clone(), ..case }.defaulted(), (once, false));
    }
}
