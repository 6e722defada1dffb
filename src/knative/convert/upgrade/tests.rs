use serde_json::{Value, json};

use super::*;

fn old(kind: Kind, spec: Value) -> Draft {
    upgrade(kind, json!({"apiVersion": format!("{}/v1alpha1", kind.group()), "kind": kind.name(), "spec": spec}))
}

fn configuration(spec: Value) -> Value {
    json!({"revisionTemplate": {"spec": spec}})
}

#[test]
fn each_old_shape_keeps_its_meaning() {
    let app = || configuration(json!({"container": {"image": "app"}}));
    let template = json!({"spec": {"containers": [{"image": "app"}]}});
    let cases = [
        (Kind::Service, json!({"runLatest": {"configuration": app()}, "generation": 3}), json!({"template": template})),
        (
            Kind::Service,
            json!({"pinned": {"revisionName": "a", "configuration": app()}}),
            json!({"template": template, "traffic": [{"revisionName": "a", "percent": 100}]}),
        ),
        (
            Kind::Service,
            json!({"release": {"revisions": ["a", "@latest"], "rolloutPercent": 20, "configuration": app()}}),
            json!({"template": template, "traffic": [
                {"tag": "current", "revisionName": "a", "percent": 80},
                {"tag": "candidate", "latestRevision": true, "percent": 20},
                {"tag": "latest", "latestRevision": true, "percent": 0},
            ]}),
        ),
        (
            Kind::Configuration,
            configuration(json!({"concurrencyModel": "Single"})),
            json!({"template": {"spec": {"containerConcurrency": 1}}}),
        ),
        (Kind::Route, json!({"traffic": [{"name": "blue"}]}), json!({"traffic": [{"tag": "blue"}]})),
        (
            Kind::KnativeServing,
            json!({"high-availability": {}, "controller-custom-certs": {"name": "ca"}, "resources": []}),
            json!({"controller-custom-certs": {"name": "ca", "type": ""}, "resources": []}),
        ),
        (
            Kind::DomainMapping,
            json!({"ref": {"apiVersion": "serving.knative.dev/v1beta1", "kind": "Service"}}),
            json!({"ref": {"apiVersion": "serving.knative.dev/v1", "kind": "Service"}}),
        ),
    ];
    for (kind, before, after) in cases {
        let draft = old(kind, before);
        assert!(draft.remarks.is_empty(), "{}", draft.remarks[0].message);
        assert_eq!(draft.object, json!({"apiVersion": kind.api_version(), "kind": kind.name(), "spec": after}));
    }
}

#[test]
fn what_is_uncertain_is_refused_at_the_place_where_it_was_written() {
    let latest = |configuration: Value| json!({"runLatest": {"configuration": configuration}});
    let cases = [
        (json!({"manual": {}}), "spec.manual"),
        (json!({"runLatest": {}}), "spec.runLatest"),
        (json!({"runLatest": {"configuration": {}}, "traffic": []}), "spec.runLatest"),
        (json!({"runLatest": {"configuration": {}, "extra": 1}}), "spec.runLatest.extra"),
        (json!({"release": {"revisions": ["a"], "rolloutPercent": 5}}), "spec.release"),
        (json!({"traffic": [{"name": "a", "tag": "b"}]}), "spec.traffic[0].name"),
        (latest(json!({"build": {}})), "spec.runLatest.configuration.build"),
        (
            latest(configuration(json!({"container": {}, "containers": []}))),
            "spec.runLatest.configuration.revisionTemplate.spec.container",
        ),
    ];
    for (spec, path) in cases {
        let draft = old(Kind::Service, spec);
        assert!(draft.is_refused(), "{path}");
        assert_eq!(draft.remarks.iter().map(|remark| remark.path.to_string()).collect::<Vec<_>>(), [path]);
    }
}

#[test]
fn a_private_service_stays_private() {
    let labels = json!({"serving.knative.dev/visibility": "cluster-local"});
    let draft =
        upgrade(Kind::Service, json!({"apiVersion": "serving.knative.dev/v1beta1", "metadata": {"labels": labels}}));
    assert_eq!(draft.object["metadata"]["labels"], json!({"networking.knative.dev/visibility": "cluster-local"}));
}

#[test]
fn a_field_that_has_become_required_is_asked_for() {
    let spec = json!({"manifests": [{"URL": "u"}, {}], "deployments": [{"resources": [{}]}]});
    let places = Vec::from_iter(old(Kind::KnativeServing, spec).remarks.iter().map(|remark| remark.path.to_string()));
    assert_eq!(places, ["spec.manifests[1]", "spec.deployments[0]", "spec.deployments[0].resources[0]"]);
}
