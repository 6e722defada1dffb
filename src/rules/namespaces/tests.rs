use serde_json::{Value, json};

use super::*;
use crate::document::Document;
use crate::finding::Severity::{Error, Warning};
use crate::knative::keys::{DEFAULTED, VISIBILITY, WAIVER};
use crate::rules::guards::{Guard, Policy};
use crate::rules::{Endpoint, Operation, Origin, Request, Stage, Verdict, judge};
use crate::testing::{merged, object, owned_by, policy, settings, try_policy, world};
use crate::world::World;

const MAX: &str = "autoscaling.knative.dev/max-scale";
const CONTROLLER: &str = "system:serviceaccount:knative-serving:controller";

struct Shop {
    policy: Policy,
    world: World,
    user: &'static str,
}

fn shop(entry: &str) -> Shop {
    let policy = policy(&format!("[[namespaces]]\nnames = ['sh*']\n{entry}"));
    Shop { policy, world: World::default(), user: "ada" }
}

impl Shop {
    fn run(&self, endpoint: Endpoint, old: &Value, new: &Value) -> Verdict {
        let (new, old) = (Document::of(new).unwrap(), Document::of(old).unwrap());
        let operation = if old.root().exists() { Operation::Update } else { Operation::Create };
        let create = Request::create(new.root().kind().unwrap(), "shop", new.root());
        let request = Request { origin: Origin::Review, operation, old: old.root(), user: self.user, ..create };
        judge(self.world.lister(), &self.policy, &request, &[Stage::Webhook(endpoint)])
    }

    /// Also expects a second pass to change nothing.
    fn mutated(&self, old: &Value, new: &Value) -> Value {
        let mut object = new.clone();
        json_patch::patch(&mut object, &self.run(Endpoint::Mutate, old, new).edits.to_patch()).unwrap();
        assert!(self.run(Endpoint::Mutate, old, &object).edits.is_empty(), "{object}");
        object
    }

    fn denial_of_update(&self, old: &Value, new: &Value) -> String {
        self.run(Endpoint::Validate, old, new).report.lines(Error, 9999).join("\n")
    }

    fn denial(&self, new: &Value) -> String {
        self.denial_of_update(&Value::Null, new)
    }
}

fn scaled(kind: Kind, annotations: Value) -> Value {
    let template =
        json!({"metadata": {"annotations": annotations}, "spec": {"containers": [{"image": "example.com/a"}]}});
    object(kind, "cart", if kind == Kind::Revision { template } else { json!({"spec": {"template": template}}) })
}

fn service(annotations: Value) -> Value {
    scaled(Kind::Service, annotations)
}

fn waiving(id: &str, object: Value) -> Value {
    merged(object, json!({"metadata": {"annotations": {WAIVER: id}}}))
}

fn scales(service: &Value) -> &Value {
    &service["spec"]["template"]["metadata"]["annotations"]
}

#[test]
fn a_default_goes_where_knative_reads_it() {
    let class = "networking.knative.dev/ingress-class";
    let shop = shop(&format!("defaults = {{'{MAX}' = 10, '{VISIBILITY}' = 'cluster-local', '{class}' = 'kong'}}"));
    let given = |object: Value| {
        let object = shop.mutated(&Value::Null, &object);
        let metadata = &object["metadata"];
        [&metadata["annotations"][class], &metadata["labels"][VISIBILITY], &scales(&object)[MAX]].map(Value::is_string)
    };
    assert_eq!(given(service(json!({}))), [true; 3]);
    assert_eq!(given(service(json!({"autoscaling.knative.dev/maxScale": "3"}))), [true, true, false]);
    assert_eq!(given(service(json!({"autoscaling.knative.dev/min-scale": "11"}))), [true, true, false]);
    assert_eq!(given(object(Kind::Route, "a", json!({}))), [true, true, false]);
    assert_eq!(given(object(Kind::DomainMapping, "a.example", json!({}))), [true, false, false]);
    assert_eq!(given(owned_by(Kind::Service, "a", object(Kind::Route, "a", json!({})))), [false; 3]);
    assert_eq!(given(waiving("namespace-default", service(json!({})))), [false; 3]);
}

#[test]
fn an_update_keeps_the_default_that_the_object_was_given_and_gains_none() {
    let (plain, [before, after]) =
        (service(json!({})), [10, 5].map(|it| shop(&format!("defaults = {{'{MAX}' = {it}}}"))));
    let stored = before.mutated(&Value::Null, &plain);
    assert_eq!(after.mutated(&stored, &plain), stored);

    let chosen = after.mutated(&stored, &service(json!({MAX: "7"})));
    assert_eq!(scales(&chosen)[MAX], "7");
    assert_eq!(after.mutated(&chosen, &plain), stored);

    let respelt = json!({"autoscaling.knative.dev/maxScale": "7"});
    let applied = merged(stored.clone(), service(respelt.clone()));
    assert_eq!(*scales(&after.mutated(&stored, &applied)), respelt);

    for older in [plain.clone(), service(json!({MAX: "5"}))] {
        assert_eq!(after.mutated(&older, &plain), plain);
    }
    assert_eq!(shop("").mutated(&stored, &plain)["metadata"]["annotations"][DEFAULTED], Value::Null);
}

#[test]
fn nothing_gets_round_a_limit_on_scale() {
    let mut shop = shop("limits = {max-scale = 20, min-scale = 2}");
    let key = |name: &str| format!("autoscaling.knative.dev/{name}");
    for (annotations, fault) in [
        (json!({}), "no bound"),
        (json!({MAX: "0"}), "no bound"),
        (json!({key("maxScale"): "21"}), "at most 20"),
        (json!({MAX: "21", key("maxScale"): "1"}), "at most 20"),
        (json!({MAX: "20", key("minScale"): "3"}), "at most 2."),
        (json!({MAX: "20", key("initial-scale"): "21"}), "at most 20"),
    ] {
        let of = |kind| scaled(kind, annotations.clone());
        for forged in [
            owned_by(Kind::Deployment, "a", of(Kind::Service)),
            owned_by(Kind::Service, "a", of(Kind::Configuration)),
            owned_by(Kind::Configuration, "a", of(Kind::Revision)),
        ] {
            assert!(shop.denial(&forged).contains(fault), "{forged}");
            assert_eq!(shop.denial_of_update(&forged, &forged), "");
        }
    }
    let at = |scale: &str| service(json!({MAX: scale}));
    assert_eq!(shop.denial(&at("20")), "");
    assert_ne!(shop.denial_of_update(&at("30"), &at("40")), "");
    for (old, new) in [(at("50"), at("30")), (at("0"), at("30")), (service(json!({key("maxScale"): "50"})), at("50"))] {
        assert_eq!(shop.denial_of_update(&old, &new), "");
    }

    shop.world.settings = settings(json!({"config-autoscaler": {"max-scale": "10"}})).into();
    assert_eq!(shop.denial(&service(json!({}))), "");
    for (user, is_trusted) in [(CONTROLLER, true), ("system:serviceaccount:shop:controller", false)] {
        shop.user = user;
        assert_eq!(shop.denial(&scaled(Kind::Revision, json!({MAX: "99"}))).is_empty(), is_trusted);
    }
}

#[test]
fn a_private_namespace_has_no_public_host_but_its_domains() {
    let mut private = shop("limits = {public = false}");
    let route = |labels: Value| object(Kind::Route, "a", json!({"metadata": {"labels": labels}}));
    let mapping = |domain| object(Kind::DomainMapping, domain, json!({}));
    for public in [route(json!({})), owned_by(Kind::Service, "a", route(json!({}))), mapping("a.example")] {
        assert!(private.denial(&public).ends_with("[namespace-limit]"), "{public}");
    }
    assert_eq!(private.denial(&route(json!({VISIBILITY: "cluster-local"}))), "");
    let domains = json!({"svc.cluster.local": "", "example.com": "selector: {tier: outer}"});
    private.world.settings = settings(json!({"config-domain": domains})).into();
    assert_eq!([json!({}), json!({"tier": "outer"})].map(|it| private.denial(&route(it)).is_empty()), [true, false]);

    let to =
        |name: &str| merged(route(json!({"tier": "outer"})), json!({"spec": {"traffic": [{"revisionName": name}]}}));
    assert_eq!(["old-2", "new-1"].map(|it| private.denial_of_update(&to("old-1"), &to(it)).is_empty()), [true, false]);
    let by_name = json!({"example.com": "selector: {serving.knative.dev/service: cart}"});
    private.world.settings = settings(json!({"config-domain": by_name})).into();
    assert_ne!(private.denial(&service(json!({}))), "");

    let shop = shop("limits = {public = false, domains = ['*.shop.example']}");
    let domains = ["a.shop.example", "shop.example", "ashop.example", "a.shop.example.org"];
    assert_eq!(domains.map(|it| shop.denial(&mapping(it)).is_empty()), [true, false, false, false]);
}

#[test]
fn a_waiver_counts_only_where_the_policy_allows_it() {
    let retired = json!({"metadata": {"labels": {"serving.knative.dev/visibility": "cluster-local"}}});
    let leaky = waiving("visibility-public", merged(service(json!({MAX: "1"})), retired));
    let large = waiving("namespace-limit", service(json!({MAX: "2"})));
    for (waivers, expected) in [("", [true, false]), ("waivers = ['namespace-limit']", [false, true])] {
        let shop = shop(&format!("limits = {{max-scale = 1}}\n{waivers}"));
        let denials = [&leaky, &large].map(|object| shop.denial(object));
        assert_eq!(denials.each_ref().map(String::is_empty), expected);
        let forged = owned_by(Kind::Service, "a", object(Kind::Route, "a", json!({"metadata": leaky["metadata"]})));
        assert_eq!(shop.denial(&forged).is_empty(), waivers.is_empty());
        assert!(denials.concat().contains("The waiver has no effect"), "{denials:?}");
    }
}

#[test]
fn the_first_entry_that_matches_sets_the_levels() {
    let policy = policy(
        "rules = {visibility-public = 'deny', host-too-long = 'off'}
        [[namespaces]]
        selector = 'tier=new'
        rules = {all = 'warn'}
        [[namespaces]]
        names = ['*']
        rules = {routing = 'off', host-too-long = 'deny'}",
    );
    let namespace = |name, labels: Value| object(Kind::Namespace, name, json!({"metadata": {"labels": labels}}));
    let world = world(&[namespace("new", json!({"tier": "new"})), namespace("old", json!({}))]);
    let levels = |namespace, origin| {
        let local = policy.in_namespace(world.lister(), namespace, origin);
        ["visibility-public", "host-too-long"].map(|id| {
            let guard = Guard::with_id(id).unwrap();
            local.is_on(guard).then(|| local.severity(guard, Error))
        })
    };
    assert_eq!(levels("new", Origin::Review), [Some(Warning), None]);
    assert_eq!(levels("old", Origin::Review), [None, Some(Error)]);
    assert_eq!(levels("unseen", Origin::File), [None, Some(Error)]);
    assert_eq!(levels("unseen", Origin::Cluster), [Some(Error), None]);
    assert_eq!(["old", "unseen"].map(|it| policy.lacks_labels_of(world.lister(), it)), [false, true]);
}

#[test]
fn an_entry_that_cannot_work_is_refused() {
    let key = |name: &str| format!("'autoscaling.knative.dev/{name}'");
    for (entry, fault) in [
        ("name = ['a']".into(), "unknown field `name`"),
        ("selector = 'tier: a'".into(), "not a label selector"),
        ("waivers = ['host-to-long']".into(), "Did you mean host-too-long?"),
        ("limits = {max-scale = 0}".into(), "nonzero"),
        ("limits = {domains = ['A.example']}".into(), "matches no name"),
        (format!("defaults = {{{} = 1}}", key("max-scael")), "Did you mean autoscaling.knative.dev/max-scale?"),
        (format!("defaults = {{{} = 'many'}}", key("max-scale")), "many"),
        (format!("defaults = {{{} = 1, {} = 2}}", key("max-scale"), key("min-scale")), "min-scale"),
        (format!("defaults = {{{} = 1, {} = 2}}", key("max-scale"), key("maxScale")), "two spellings"),
        (format!("defaults = {{{} = 9}}\nlimits = {{max-scale = 8}}", key("max-scale")), "[namespace-limit]"),
        (format!("defaults = {{'{VISIBILITY}' = 'cluster_local'}}"), "visibility"),
        ("defaults = {'networking.knative.dev/ingress-class' = 'kourier'}".into(), "[ingress-class-typo]"),
    ] {
        let refusal = try_policy(&format!("[[namespaces]]\nnames = ['a']\n{entry}")).expect_err(&entry);
        assert!(refusal.contains(fault), "{refusal}");
    }
    assert!(try_policy("[[namespaces]]").is_err_and(|it| it.contains("for no namespace")));
    // Whether these work depends on the cluster's settings.
    shop(&format!(
        "defaults = {{{} = 0, 'networking.knative.dev/http-protocol' = 'redirected'}}",
        key("initial-scale")
    ));
}
