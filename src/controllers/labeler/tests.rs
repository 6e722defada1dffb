use serde_json::{Value, json};

use super::*;
use crate::finding::Level;
use crate::knative::keys::{ROUTE, ROUTES, ROUTING_STATE, ROUTING_STATE_MODIFIED};
use crate::rules::guards::{Policy, Selector};
use crate::testing::{at, merged, object, owned_by, world};

/// Settled, and with its finalizer.
pub(super) fn route(name: &str, traffic: Value) -> Value {
    let status = json!({"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "True"}]});
    object(
        Kind::Route,
        name,
        json!({"metadata": {"finalizers": [FINALIZER]}, "spec": {"traffic": traffic}, "status": status}),
    )
}

fn marked(object: Value, routes: &str) -> Value {
    merged(object, json!({"metadata": {"annotations": {ROUTES: Some(routes).filter(|routes| !routes.is_empty())}}}))
}

/// Of the Configuration `cart`.
pub(super) fn revision(ordinal: usize, routes: &str) -> Value {
    let state = if routes.is_empty() { "pending" } else { "active" };
    let labels = json!({ROUTING_STATE: state, "serving.knative.dev/configurationGeneration": ordinal.to_string()});
    let revision = object(Kind::Revision, &format!("cart-{ordinal}"), json!({"metadata": {"labels": labels}}));
    owned_by(Kind::Configuration, "cart", marked(revision, routes))
}

pub(super) fn configuration(name: &str, routes: &str) -> Value {
    marked(
        object(Kind::Configuration, name, json!({"status": {"latestCreatedRevisionName": format!("{name}-1")}})),
        routes,
    )
}

fn actions(route: &str, objects: &[Value], policy: &Policy) -> Vec<Action> {
    let mut world = world(objects);
    world.store_mut(Kind::Route).set_coverage(None, crate::world::Coverage::All);
    let context = Context { policy, world: &world };
    plan(&Key::new(Kind::Route, "shop", route), &context, at(0)).actions
}

/// Each action as its object's name, and the metadata that it patches, or what else it does.
fn outline(actions: Vec<Action>) -> Value {
    let step = |action| match action {
        Action::Patch(object, patch) => json!({object.name: patch["metadata"]}),
        Action::Confirm(object) => json!({object.name: "confirm"}),
        Action::Warn { reason, note, .. } => json!({reason: note}),
        other => panic!("{other:?}"),
    };
    actions.into_iter().map(step).collect()
}

fn pass(objects: &[Value]) -> Value {
    outline(actions("web", objects, &Policy::default()))
}

fn routes(list: Option<&str>) -> Value {
    json!({"annotations": {ROUTES: list}})
}

fn turned(state: &str, list: Option<&str>) -> Value {
    json!({"annotations": {ROUTES: list, ROUTING_STATE_MODIFIED: "2027-01-15T08:00:00Z"}, "labels": {ROUTING_STATE: state}})
}

#[test]
fn marks_each_target_with_the_least_patch() {
    for target in [json!({"revisionName": "cart-1", "percent": 0}), json!({"configurationName": "cart"})] {
        let route = route("web", json!([target, {"revisionName": "missing"}]));
        let with = |list| pass(&[route.clone(), revision(1, list), configuration("cart", list)]);
        assert_eq!(with(""), json!([{"cart-1": turned("active", Some("web"))}, {"cart": routes(Some("web"))}]));
        assert_eq!(
            with("zed,api"),
            json!([{"cart-1": routes(Some("api,web,zed"))}, {"cart": routes(Some("api,web,zed"))}])
        );
        assert_eq!(with("api,web"), json!([]));
    }
}

#[test]
fn a_dropped_target_is_released_once_ready_is_known_for_the_generation() {
    let moved = route("web", json!([{"revisionName": "cart-2"}]));
    let with = |change| {
        pass(&[merged(moved.clone(), change), revision(1, "web"), revision(2, "web"), configuration("cart", "web")])
    };
    let ready = |state| json!({"status": {"conditions": [{"type": "Ready", "status": state}]}});
    for state in ["True", "False"] {
        assert_eq!(with(ready(state)), json!([{"web": "confirm"}, {"cart-1": turned("reserve", None)}]));
    }
    let still_serving = json!({"status": {"traffic": [{"revisionName": "cart-1"}]}});
    for change in [ready("Unknown"), json!({"metadata": {"generation": 2}}), still_serving] {
        assert_eq!(with(change), json!([]));
    }
}

#[test]
fn the_finalizer_comes_first_and_goes_last() {
    let pinned = route("web", json!([{"revisionName": "cart-1"}]));
    let new = merged(pinned.clone(), json!({"metadata": {"finalizers": ["other"]}}));
    assert_eq!(pass(&[new, revision(1, "")])[0], json!({"web": {"finalizers": ["other", FINALIZER]}}));
    let leaving = merged(pinned, json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    let expected = json!([{"web": "confirm"}, {"cart-1": routes(Some("api"))}, {"web": {"finalizers": []}}]);
    assert_eq!(pass(&[leaving, revision(1, "api,web"), route("api", json!([{"revisionName": "cart-1"}]))]), expected);
}

#[test]
fn a_dead_name_is_swept_but_not_a_services_own() {
    let objects = [revision(1, "web"), configuration("cart", "web")];
    assert_eq!(
        pass(&objects),
        json!([{"web": "confirm"}, {"cart-1": turned("reserve", None)}, {"cart": routes(None)}])
    );
    assert!(everything(&world(&objects)).contains(&Key::new(Kind::Route, "shop", "web")));

    let services = owned_by(Kind::Service, "web", configuration("cart", "web"));
    assert_eq!(pass(&[services.clone(), revision(1, "web")]), json!([]));
    assert_eq!(pass(&[services, route("web", json!([{"revisionName": "deleted"}]))]), json!([]));
}

#[test]
fn the_last_name_leaves_no_gap_before_a_route_that_is_not_marked_yet() {
    let objects = [revision(1, "web"), route("api", json!([{"revisionName": "cart-1"}]))];
    assert_eq!(pass(&objects), json!([{"web": "confirm"}, {"cart-1": routes(Some("api"))}]));
}

#[test]
fn one_patch_serves_every_route_that_comes_or_goes() {
    let to = |name, revision: &str| route(name, json!([{"revisionName": revision}]));
    let coming = [
        to("web", "cart-1"),
        to("api", "cart-1"),
        to("new", "cart-2"),
        route("top", json!([{"configurationName": "cart"}])),
    ];
    assert_eq!(
        pass(&[&coming[..], &[revision(1, ""), revision(2, "new"), configuration("cart", "")]].concat()),
        json!([{"cart-1": turned("active", Some("api,top,web"))}, {"cart": routes(Some("api,new,top,web"))}])
    );
    let moving = merged(to("moving", "cart-2"), json!({"metadata": {"generation": 2}}));
    assert_eq!(
        pass(&[revision(1, "api,gone,moved,moving,web"), to("api", "cart-1"), to("moved", "cart-2"), moving]),
        json!([{"gone": "confirm"}, {"moved": "confirm"}, {"web": "confirm"}, {"cart-1": routes(Some("api,moving"))}])
    );
}

#[test]
fn a_route_gets_all_its_configurations_to_itself_or_none() {
    let policy = Policy { levels: [(Selector::Id("configuration-in-use"), Level::Deny)].into(), ..Policy::default() };
    let label = |holder: Option<&str>| json!({"labels": {ROUTE: holder}});
    let held = |name, holder| merged(configuration(name, "web"), json!({"metadata": label(holder)}));
    let web = route("web", json!([{"configurationName": "b"}, {"configurationName": "a"}]));
    let with = |others: &[Value]| outline(actions("web", &[&[web.clone(), held("a", None)], others].concat(), &policy));

    assert_eq!(with(&[held("b", None)]), json!([{"a": label(Some("web"))}, {"b": label(Some("web"))}]));
    assert_eq!(with(&[held("b", Some("gone"))]), with(&[held("b", None)]));
    let refused = with(&[held("b", Some("api")), route("api", json!([{"configurationName": "b"}]))]);
    let note = refused[0]["ConfigurationInUse"].as_str().unwrap();
    assert!(
        refused[1].is_null() && ["\"b\"", "\"api\"", "\"web\""].iter().all(|name| note.contains(name)),
        "{refused}"
    );
    let dropped = with(&[held("b", Some("web")), held("c", Some("web"))]);
    assert_eq!(dropped[2], json!({"c": {"annotations": {ROUTES: null}, "labels": {ROUTE: null}}}));
}

#[test]
fn a_refused_route_keeps_nobody_from_its_other_configurations() {
    let policy = Policy { levels: [(Selector::Id("configuration-in-use"), Level::Deny)].into(), ..Policy::default() };
    let to = |names: &[&str]| names.iter().map(|name| json!({"configurationName": name})).collect();
    let taken = merged(configuration("b", "api"), json!({"metadata": {"labels": {ROUTE: "api"}}}));
    let objects = [
        route("api", to(&["b"])),
        route("older", to(&["a", "b"])),
        route("web", to(&["a"])),
        taken,
        configuration("a", "web"),
    ];
    assert_eq!(outline(actions("web", &objects, &policy)), json!([{"a": {"labels": {ROUTE: "web"}}}]));
}
