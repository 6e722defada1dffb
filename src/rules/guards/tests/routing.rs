use super::*;
use crate::knative::keys::{ROUTES, ROUTING_STATE, VISIBILITY};
use crate::testing::{merged, settings};

fn service(rest: Value) -> Case {
    create(object(Kind::Service, "cart", rest))
}

fn on_template(part: &str, entries: Value) -> Value {
    json!({"spec": {"template": {"metadata": {part: entries}}}})
}

#[test]
fn near_misses_of_a_class_are_denied_and_third_parties_pass() {
    let with_class = |class: &str| create(annotated(Kind::Route, json!({CLASS: class})));
    for typo in
        ["kourier", "Kourier.example.com", "kourer", "kuorier.ingress.networking.knative.dev", &format!("{KOURIER} ")]
    {
        with_class(typo).is_denied("ingress-class-typo", &format!("Use {KOURIER}"));
    }
    for class in [KOURIER, "", "kong", "traefik", "contoso", "gloo.ingress.networking.knative.dev"] {
        with_class(class).passes();
    }
    create(annotated(Kind::Route, json!({"networking.knative.dev/ingress.class": ""})))
        .is_denied("ingress-class-typo", "empty");
}

#[test]
fn spellings_of_an_annotation_must_agree() {
    let both = json!({CLASS: KOURIER, "networking.knative.dev/ingress.class": ISTIO});
    create(annotated(Kind::DomainMapping, both))
        .is_denied("spelling-conflict", "as networking.knative.dev/ingress.class is");
    let scales = json!({"autoscaling.knative.dev/minScale": "1", "autoscaling.knative.dev/min-scale": "2"});
    service(on_template("annotations", scales)).is_warned("spelling-conflict", "wins with \"2\"");
}

#[test]
fn every_ignored_request_for_privacy_is_one_finding() {
    let labels = |labels: Value| json!({"metadata": {"labels": labels}});
    for (mistake, cause) in [
        (labels(json!({"serving.knative.dev/visibility": "cluster-local"})), "no longer"),
        (labels(json!({"network.knative.dev/Visiblity": "cluster-local"})), "does not know"),
        (labels(json!({VISIBILITY: "ClusterLocal"})), "only the value"),
        (json!({"metadata": {"annotations": {VISIBILITY: "cluster-local"}}}), "not annotations"),
        (on_template("labels", json!({VISIBILITY: "cluster-local"})), "template"),
        (on_template("annotations", json!({VISIBILITY: "cluster_local"})), "template"),
    ] {
        service(mistake.clone()).is_denied("visibility-public", cause);
        service(merged(mistake, labels(json!({VISIBILITY: "cluster-local"})))).passes();
    }
    service(labels(json!({VISIBILITY: "public", "example.com/visibility": "cluster-local"}))).passes();
}

#[test]
fn an_ignored_request_is_no_mistake_where_it_changes_nothing() {
    let on_the_template = object(Kind::Service, "cart", on_template("labels", json!({VISIBILITY: "cluster-local"})));
    let labelled = |labels| merged(on_the_template.clone(), json!({"metadata": {"labels": labels}}));
    let settings =
        settings(json!({"config-domain": {"example.com": "", "svc.cluster.local": "selector: {app: secret}"}}));
    let with_selector = |app| Case { settings: settings.clone(), ..create(labelled(json!({"app": app}))) };
    with_selector("secret").passes();
    with_selector("shop").is_denied("visibility-public", "template");

    let private = json!({VISIBILITY: "cluster-local"});
    update(labelled(private.clone()), on_the_template.clone()).is_warned("visibility-public", "template");
    update(object(Kind::Service, "cart", json!({"metadata": {"labels": private}})), on_the_template)
        .is_denied("visibility-public", "template");
}

#[test]
fn annotation_values_are_those_that_knative_parses() {
    let with = |key: &str, value: &str| {
        create(annotated(Kind::Service, json!({format!("networking.knative.dev/{key}"): value})))
    };
    with("httpOption", "disabled").is_denied("annotation-value", "enabled or redirected");
    with("disableAutoTLS", "yes").is_denied("annotation-value", "not a boolean");
    for (key, value) in [("http-protocol", "REDIRECTED"), ("http-protocol", ""), ("disable-external-domain-tls", "T")] {
        with(key, value).passes();
    }
}

#[test]
fn keys_that_resemble_a_known_one_get_a_suggestion() {
    for (key, meant) in [
        ("networking.knative.dev/ingressClass", CLASS),
        ("serving.knative.dev/ingress.class", CLASS),
        ("networking.knative.dev.ingress-class", CLASS),
        ("networking.knative.dev/http-option", "networking.knative.dev/http-protocol"),
        ("autoscaling.knative.dev/maxscale", "autoscaling.knative.dev/max-scale"),
        ("autoscaler.knative.dev/min-scale", "autoscaling.knative.dev/min-scale"),
        ("autoscaling.knative.dev/metrics", "autoscaling.knative.dev/metric"),
        ("minScale", "autoscaling.knative.dev/min-scale"),
    ] {
        service(on_template("annotations", json!({key: "1"}))).is_warned("annotation-unknown", &format!("Use {meant}"));
    }
    for key in [
        "kubernetes.io/ingress.class",
        "run.googleapis.com/minScale",
        "eventing.knative.dev/class",
        "target",
        "serving.knative.dev/lastPinned",
    ] {
        create(annotated(Kind::Service, json!({key: "1"}))).passes();
    }
}

#[test]
fn a_routing_annotation_works_only_at_the_top() {
    let misplaced = on_template("annotations", json!({"serving.knative.dev/rolloutDuration": "60s"}));
    service(misplaced.clone()).is_warned("annotation-misplaced", "metadata.annotations");
    service(merged(misplaced, json!({"metadata": {"annotations": {"serving.knative.dev/rollout-duration": "60s"}}})))
        .passes();
    service(json!({"metadata": {"labels": {CLASS: KOURIER}}})).is_warned("annotation-misplaced", "metadata.labels[");
}

#[test]
fn hosts_fit_in_dns() {
    let named = |length, rest| create(object(Kind::Route, &"n".repeat(length), rest));
    let tagged = |length| json!({"spec": {"traffic": [{}, {"tag": "t".repeat(length)}]}});
    named(50, tagged(12)).passes();
    named(50, tagged(13)).is_denied("host-too-long", "spec.traffic[1].tag: ");

    let template = r#"{{.Name}}-{{index .Annotations "team"}}.{{.Domain}}"#;
    let long_domain = vec!["d".repeat(60); 4].join(".");
    let domains = json!({"example.com": "", long_domain: "selector: {size: long}"});
    let settings = settings(json!({"config-network": {"domain-template": template}, "config-domain": domains}));
    let public =
        |length, metadata: Value| Case { settings: settings.clone(), ..named(length, json!({"metadata": metadata})) };
    public(62, json!({})).passes();
    public(60, json!({"annotations": {"team": "web"}})).is_denied("host-too-long", "label of 64 characters where 63");
    public(9, json!({"labels": {"size": "long"}})).is_denied("host-too-long", "254 characters where 253");
    public(63, json!({"labels": {VISIBILITY: "cluster-local"}})).passes();
}

#[test]
fn routing_marks_are_well_formed() {
    let routes = |list: &str| create(annotated(Kind::Revision, json!({ROUTES: list})));
    routes("b,a").passes();
    routes("a,b,a").is_denied("routing-marks", "\"a\" is listed twice");
    for list in ["a, b", "a,", "", "A"] {
        routes(list).is_denied("routing-marks", "is not a Route's name");
    }
    let state = json!({"metadata": {"labels": {ROUTING_STATE: "Active"}}});
    create(object(Kind::Revision, "cart-1", state)).is_denied("routing-marks", "active, reserve or pending");
}

#[test]
fn a_common_word_is_a_near_miss_only_under_a_prefix_like_its_own() {
    let with_key = |key: &str| service(on_template("annotations", json!({key: "1"})));
    for key in ["autoscale.knative.dev/target", "autoscaling.knative.io/target"] {
        with_key(key).is_warned("annotation-unknown", "Use autoscaling.knative.dev/target");
    }
    with_key("eventing.knative.dev/target").passes();
    with_key("autoscaling.example.com/target").passes();
}
