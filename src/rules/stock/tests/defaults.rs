use super::*;
use crate::knative::config::autoscaler::{HPA, KPA};
use crate::knative::keys::{CREATOR, LAST_MODIFIER};
use crate::testing::owned_by;

impl Case {
    /// After defaulting. `null` stands for absent.
    #[track_caller]
    fn gets(&self, pointer: &str, expected: Value) {
        assert_eq!(self.defaulted().object.pointer(pointer).unwrap_or(&Value::Null), &expected, "{}", self.object);
    }

    fn names(&self, list: &str) -> Value {
        self.defaulted().object["spec"][list]
            .as_array()
            .unwrap()
            .iter()
            .map(|container| container["name"].clone())
            .collect()
    }
}

#[test]
fn a_bare_service_gets_every_default() {
    let service = Case::service(json!({"spec": {"traffic": null}}));
    let probe = json!({"successThreshold": 1, "tcpSocket": {"port": 0}});
    let container = json!({"name": "user-container", "image": "cart", "resources": {}, "readinessProbe": probe});
    let spec = json!({"containers": [container], "containerConcurrency": 0, "timeoutSeconds": 300, "enableServiceLinks": false});
    service.gets(
        "/spec",
        json!({"template": {"metadata": {}, "spec": spec}, "traffic": [{"latestRevision": true, "percent": 100}]}),
    );
    service.gets("/metadata/annotations", json!({CREATOR: "bo", LAST_MODIFIER: "bo"}));
}

#[test]
fn config_defaults_fills_only_what_is_absent() {
    let config = json!({
        "revision-timeout-seconds": "100", "revision-idle-timeout-seconds": "50", "container-concurrency": "7",
        "revision-cpu-limit": "0.5", "revision-memory-limit": "1Gi", "enable-service-links": "default",
    });
    let revision = |spec| Case::revision(spec).under("config-defaults", config.clone());
    for (spec, field, expected) in [
        (json!({"timeoutSeconds": 0}), "timeoutSeconds", json!(100)),
        (json!({}), "idleTimeoutSeconds", json!(50)),
        (json!({"timeoutSeconds": 50}), "idleTimeoutSeconds", json!(null)),
        (json!({}), "responseStartTimeoutSeconds", json!(null)),
        (json!({"timeoutSeconds": 101}), "responseStartTimeoutSeconds", json!(100)),
        (json!({}), "containerConcurrency", json!(7)),
        (json!({"containerConcurrency": 0}), "containerConcurrency", json!(0)),
        (json!({}), "enableServiceLinks", json!(null)),
    ] {
        revision(spec).gets(&format!("/spec/{field}"), expected);
    }
    for (limits, cpu) in [(json!({}), "500m"), (json!({"cpu": "2"}), "2")] {
        revision(json!({"containers": [{"resources": {"limits": limits}}]}))
            .gets("/spec/containers/0/resources", json!({"limits": {"cpu": cpu, "memory": "1Gi"}}));
    }
}

#[test]
fn containers_get_free_names() {
    let revision =
        Case::revision(json!({"containers": [{}, {"name": "user-container-1"}, {}], "initContainers": [{}]}));
    assert_eq!(revision.names("containers"), json!(["user-container-0", "user-container-1", "user-container-2"]));
    assert_eq!(revision.names("initContainers"), json!(["init-container"]));
    assert_eq!(
        Case::revision(json!({"initContainers": [{"name": "user-container"}]})).names("containers"),
        json!(["user-container-0"])
    );
    Case::service(json!({}))
        .under("config-defaults", json!({"container-name-template": "{{.Name}}-{{.Namespace}}"}))
        .gets("/spec/template/spec/containers/0/name", json!("cart-shop"));
}

#[test]
fn probes_and_mounts_are_completed() {
    Case::container(json!({"readinessProbe": {"grpc": {}, "periodSeconds": 5}})).gets(
        "/spec/containers/0/readinessProbe",
        json!({"grpc": {"port": 0, "service": ""}, "periodSeconds": 5, "successThreshold": 1, "failureThreshold": 3, "timeoutSeconds": 1}),
    );
    Case::revision(json!({"containers": [{"ports": [{}]}, {}]})).gets("/spec/containers/1/readinessProbe", json!(null));
    for (source, read_only) in [("secret", json!(true)), ("emptyDir", json!(null))] {
        Case::revision(json!({"containers": [{"volumeMounts": [{"name": "a", "readOnly": false}]}], "volumes": [{"name": "a", source: {}}]}))
            .gets("/spec/containers/0/volumeMounts/0/readOnly", read_only);
    }
}

#[test]
fn secure_defaults_leave_choices_alone() {
    let secure = json!({
        "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "runAsNonRoot": true,
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    let pod = json!({"runAsNonRoot": false, "seccompProfile": {"type": "Unconfined"}});
    for (flag, case, difference) in [
        ("enabled", Case::container(json!({"securityContext": {"seccompProfile": {}}})), json!({})),
        ("allowrootbounded", Case::container(json!({})), json!({"runAsNonRoot": null})),
        (
            "enabled",
            Case::container(json!({"ports": [{"containerPort": 1023}]})),
            json!({"capabilities": {"add": ["NET_BIND_SERVICE"]}}),
        ),
        (
            "enabled",
            Case::container(json!({"securityContext": {"capabilities": {}}})),
            json!({"capabilities": {"drop": null}}),
        ),
        (
            "enabled",
            Case::revision(json!({"securityContext": pod})),
            json!({"runAsNonRoot": null, "seccompProfile": null}),
        ),
    ] {
        case.under("config-features", json!({"secure-pod-defaults": flag}))
            .gets("/spec/containers/0/securityContext", merged(secure.clone(), difference));
    }
}

#[test]
fn what_stands_for_an_existing_revision_gets_no_defaults() {
    Case::revision(json!({})).then(json!({})).gets("/spec/timeoutSeconds", json!(null));
    let named = |name| json!({"spec": {"template": {"metadata": {"name": name}}}});
    let (stored, timeout) = (Case::service(named("cart-v1")), "/spec/template/spec/timeoutSeconds");
    stored.then(named("cart-v1")).gets(timeout, json!(null));
    stored.then(named("cart-v2")).gets(timeout, json!(300));
    stored.then(named("cart-v2")).gets("/spec/template/spec/enableServiceLinks", json!(null));
}

#[test]
fn the_modifier_changes_only_with_the_defaulted_spec() {
    let stored = Case::service(json!({})).defaulted();
    let stored = Case {
        object: merged(stored.object.clone(), json!({"metadata": {"annotations": {LAST_MODIFIER: "al"}}})),
        ..stored
    };
    for (spec, modifier) in [
        (json!({}), "al"),
        (json!({"timeoutSeconds": null, "containers": [{"image": "cart", "env": []}]}), "al"),
        (json!({"timeoutSeconds": null, "containerConcurrency": 1}), "bo"),
        (json!({"timeoutSeconds": 1}), "bo"),
        (json!({"containers": [{"image": "other"}]}), "bo"),
    ] {
        stored
            .then(json!({"spec": {"template": {"spec": spec}}}))
            .gets("/metadata/annotations", json!({CREATOR: "bo", LAST_MODIFIER: modifier}));
    }
    Case::new(Kind::Route, owned_by(Kind::Service, "cart", json!({}))).gets("/metadata/annotations", json!(null));
}

#[test]
fn a_null_item_that_stays_is_no_change() {
    let spec = json!({"template": {"spec": {"securityContext": {"sysctls": [null]}}}});
    let stored = Case::service(json!({"metadata": {"annotations": {LAST_MODIFIER: "al"}}, "spec": spec}));
    stored.then(json!({})).gets("/metadata/annotations", json!({LAST_MODIFIER: "al"}));
}

#[test]
fn the_other_kinds_get_their_defaults() {
    Case::new(Kind::Route, json!({"spec": {"traffic": [{"revisionName": "a"}, {"percent": 5}]}})).gets(
        "/spec/traffic",
        json!([{"revisionName": "a", "latestRevision": false, "percent": 0}, {"latestRevision": true, "percent": 5}]),
    );
    Case::new(Kind::DomainMapping, json!({})).gets("/spec/ref/namespace", json!("shop"));
    for (class, metric) in [(KPA, "concurrency"), (HPA, "cpu"), ("example.com/mine", "")] {
        Case::new(Kind::PodAutoscaler, json!({"metadata": {"annotations": {}}}))
            .under("config-autoscaler", json!({"pod-autoscaler-class": class}))
            .gets(
                "/metadata/annotations",
                json!({"autoscaling.knative.dev/class": class, "autoscaling.knative.dev/metric": metric}),
            );
    }
    let ingress = Case::new(Kind::Ingress, json!({"spec": {"rules": [{}, {"http": {"paths": [{"splits": [{}]}]}}]}}));
    ingress.gets("/spec/rules/0", json!({"visibility": "ExternalIP"}));
    ingress.gets("/spec/rules/1/http/paths/0/splits/0/percent", json!(100));
}

#[test]
fn manifests_that_depend_on_gos_form_are_accepted() {
    let container =
        json!({"image": "cart", "resources": {"limits": {"cpu": 0.5}}, "securityContext": {"seccompProfile": {}}});
    let (volume, mounts) =
        (json!({"name": "a", "projected": {}}), json!({"volumeMounts": [{"name": "a", "mountPath": "/a"}]}));
    let revision =
        Case::revision(json!({"containers": [merged(container, mounts)], "tolerations": [], "volumes": [volume]}));
    revision.defaulted().fault("");
    revision.gets("/spec/containers/0/resources/limits/cpu", json!("500m"));
    revision.gets("/spec/containers/0/securityContext/seccompProfile", json!({"type": ""}));
    revision.gets("/spec/volumes/0", volume);
    Case::new(Kind::DomainMapping, json!({"spec": {"tls": {}}})).gets("/spec/tls", json!({"secretName": ""}));
}

#[test]
fn a_key_in_another_letter_case_is_the_same_field() {
    let revision =
        Case::revision(json!({"initContainers": [{"Name": "init-container", "Image": "init", "TTY": true}]}));
    revision.gets(
        "/spec/initContainers/0",
        json!({"name": "init-container", "image": "init", "tty": true, "resources": {}}),
    );
    revision.enabling(&["kubernetes.podspec-init-containers"]).fault("initContainers[0].tty");
}

#[test]
fn an_unknown_field_is_dropped_only_where_the_crd_vets_nothing() {
    let revision = Case::revision(json!({"future": 1, "tolerations": [{"key": "a", "future": 1}]}));
    revision.gets("/spec/future", json!(1));
    revision.gets("/spec/tolerations", json!([{"key": "a"}]));
}

#[test]
fn times_urls_and_bare_numbers_take_the_form_that_go_writes() {
    for (written, stored) in
        [("2030-01-31T9:00:00.5+01:00", json!("2030-01-31T08:00:00Z")), ("0001-01-01T00:00:00Z", json!(null))]
    {
        for field in ["creationTimestamp", "deletionTimestamp"] {
            Case::service(json!({"spec": {"template": {"metadata": {field: written}}}}))
                .gets(&format!("/spec/template/metadata/{field}"), stored.clone());
        }
    }
    Case::service(json!({"status": {"url": "HTTP://cart/a b#"}})).gets("/status/url", json!("http://cart/a%20b"));
    for (written, stored) in [(1e21, "1e+21"), (1e18, "1E"), (0.00001, "10u"), (1e-7, "100e-9")] {
        Case::container(json!({"resources": {"limits": {"cpu": written}}}))
            .gets("/spec/containers/0/resources/limits/cpu", json!(stored));
    }
}

#[test]
fn two_spellings_of_one_key_are_merged() {
    for (earlier, later, merged) in [
        (json!({"a": "1"}), json!({"b": "2"}), json!({"a": "1", "b": "2"})),
        (json!({"a": "1"}), json!({"a": "2"}), json!({"a": "2"})),
    ] {
        Case::revision(json!({"NodeSelector": earlier, "nodeSelector": later})).gets("/spec/nodeSelector", merged);
    }
    let mut revision = Case::revision(json!({"Tolerations": [{"key": "a"}, {}], "tolerations": [{"value": "b"}]}));
    revision.gets("/spec/tolerations", json!([{"key": "a", "value": "b"}]));
    revision.object["spec"]["tolerations"] = json!(null);
    revision.gets("/spec/tolerations", json!(null));
}
