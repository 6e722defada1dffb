use super::*;
use crate::knative::config::autoscaler::{HPA, KPA};
use crate::knative::keys::{CREATOR, LAST_MODIFIER};
use crate::testing::owned_by;

fn template_metadata(metadata: Value) -> Case {
    Case::service(json!({"spec": {"template": {"metadata": metadata}}}))
}

fn scaling(annotations: &[(&str, &str)]) -> Case {
    let annotations: Value =
        annotations.iter().map(|(key, value)| (format!("autoscaling.knative.dev/{key}"), *value)).collect();
    template_metadata(json!({"annotations": annotations}))
}

fn route(traffic: Value) -> Case {
    Case::new(Kind::Route, json!({"spec": {"traffic": traffic}}))
}

#[test]
fn metadata_has_its_rules() {
    for (metadata, fault) in [
        (json!({"name": null, "generateName": "cart-"}), ""),
        (json!({"name": null}), "metadata.name: name is required, unless generateName"),
        (json!({"name": "1st"}), "starting with a letter"),
        (json!({"generateName": "Cart-"}), "metadata.generateName"),
        (json!({"annotations": {"autoscaling.knative.dev/min-scale": "1"}}), "Move it to spec.template.metadata"),
        (json!({"annotations": {"serving.knative.dev/rollout-duration": ""}}), ""),
        (json!({"annotations": {"serving.knative.dev/rolloutDuration": "1.5s"}}), "in whole seconds"),
    ] {
        Case::service(json!({})).then(json!({"metadata": metadata})).fault(fault);
        route(json!([{"revisionName": "a", "percent": 100}])).then(json!({"metadata": metadata})).fault(fault);
    }
}

#[test]
fn an_owners_label_needs_its_reference() {
    for (case, label, owner) in [
        (Case { kind: Kind::Configuration, ..Case::service(json!({})) }, "service", Kind::Service),
        (route(json!([{"revisionName": "a", "percent": 100}])), "service", Kind::Service),
        (Case::revision(json!({})), "configuration", Kind::Configuration),
    ] {
        let labelled = case.then(json!({"metadata": {"labels": {format!("serving.knative.dev/{label}"): "cart"}}}));
        for (name, fault) in [("cart", ""), ("other", "in metadata.ownerReferences")] {
            Case { object: owned_by(owner, name, labelled.object.clone()), ..labelled.clone() }.fault(fault);
        }
    }
}

#[test]
fn a_templates_metadata_has_its_rules() {
    let annotated = |key: &str, value| json!({"annotations": {key: value}});
    for (metadata, fault) in [
        (json!({"name": "cart-v1"}), ""),
        (json!({"name": "cartv1"}), r#"must start with "cart-""#),
        (json!({"name": "cart-v1.0"}), "is not a valid name"),
        (annotated("networking.knative.dev/ingress.class", "a"), ""),
        (annotated("networking.knative.dev/visibility", "a"), "is not a known annotation"),
        (annotated("serving.knative.dev/progress-deadline", "-1s"), "Use 0s or more"),
        (annotated("queue.sidecar.serving.knative.dev/cpu-resource-limit", "a"), "is not a quantity"),
        (annotated("queue.sidecar.serving.knative.dev/resourcePercentage", "0.09"), "Use 0.1 to 100"),
    ] {
        template_metadata(metadata).fault(fault);
    }
    template_metadata(json!({"name": "cart-v1"}))
        .then(json!({"metadata": {"name": null, "generateName": "cart"}}))
        .fault("not known yet");
    let deprecated = template_metadata(annotated("queue.sidecar.serving.knative.dev/resource-percentage", "5"));
    assert!(deprecated.lines(Severity::Warning)[0].contains("is deprecated"));
}

#[test]
fn each_autoscaling_annotation_has_its_values() {
    for (key, good, bad) in [
        ("class", &[KPA, HPA, "example.com/mine"][..], &["kpa.knative.dev"][..]),
        ("metric", &["rps", "concurrency"], &["cpu", ""]),
        ("min-scale", &["0", "+1"], &["-1", "1.0", "", "2147483648"]),
        ("maxScale", &["0"], &["-1"]),
        ("initial-scale", &["1", "2147483648"], &["0", "a"]),
        ("activation-scale", &["2"], &["1"]),
        ("target", &["0.01", "1e3"], &["0"]),
        ("target-utilization-percentage", &["1", "100"], &["0.7", "101"]),
        ("target-burst-capacity", &["-1", "0"], &["-0.5"]),
        ("panic-window-percentage", &["1", "100"], &["0", "10%"]),
        ("panicThresholdPercentage", &["110", "1000"], &["109", "1001"]),
        ("window", &["6s", "1h"], &["5s", "6.5s", "2h", "60"]),
        ("scale-down-delay", &["0s", "1h"], &["-1s", "1.5s", "61m"]),
        ("scale-to-zero-pod-retention-period", &["1.5s"], &["-1s", "61m"]),
    ] {
        good.iter().for_each(|value| scaling(&[(key, value)]).fault(""));
        bad.iter().for_each(|value| scaling(&[(key, value)]).fault(&format!("{key}\"]: {value:?}")));
    }
}

#[test]
fn autoscaling_annotations_are_judged_together_and_by_the_config_map() {
    for (annotations, fault) in [
        ([("min-scale", "3"), ("max-scale", "0")], ""),
        ([("min-scale", "3"), ("max-scale", "2")], "3 is over max-scale, which is 2"),
        ([("min-scale", "3"), ("activation-scale", "2")], "3 is over activation-scale"),
        ([("activation-scale", "3"), ("max-scale", "2")], "3 is over max-scale"),
        ([("min-scale", "1"), ("minScale", "never read")], ""),
        ([("class", HPA), ("metric", "queue-depth")], ""),
        ([("class", HPA), ("metric", "")], "is empty"),
        ([("class", KPA), ("metric-aggregation-algorithm", "mean")], "Use one of linear"),
        ([("class", HPA), ("metric-aggregation-algorithm", "mean")], ""),
    ] {
        scaling(&annotations).fault(fault);
    }
    let config = json!({"max-scale-limit": "9", "max-scale": "9", "allow-zero-initial-scale": "true", "pod-autoscaler-class": HPA});
    for (key, value, fault) in [
        ("max-scale", "9", ""),
        ("max-scale", "10", "Use 1 to 9, the max-scale-limit"),
        ("max-scale", "0", "Use 1 to 9"),
        ("initial-scale", "0", ""),
        ("metric", "cpu", ""),
    ] {
        scaling(&[(key, value)]).under("config-autoscaler", config.clone()).fault(fault);
    }
}

#[test]
fn traffic_has_its_rules() {
    for (target, fault) in [
        (json!({"tag": "blue", "latestRevision": false}), ""),
        (json!({"revisionName": null, "configurationName": "a", "latestRevision": true}), ""),
        (json!({"revisionName": null}), "needs revisionName or configurationName"),
        (json!({"configurationName": "a"}), "has both"),
        (json!({"revisionName": "a b"}), "revisionName: \"a b\" is not a valid name"),
        (json!({"latestRevision": true}), "is true, but revisionName is \"a\""),
        (json!({"revisionName": null, "configurationName": "a", "latestRevision": false}), "is false, but"),
        (json!({"tag": "1st"}), "tag: \"1st\" is not a valid name"),
        (json!({"url": "http://a"}), "url: url is for Knative to set"),
        (json!({"percent": 99}), "spec.traffic: the percent values add up to 99"),
    ] {
        route(json!([merged(json!({"revisionName": "a", "percent": 100}), target)])).fault(fault);
    }
    let service = |traffic| Case::service(json!({"spec": {"traffic": traffic}}));
    service(json!([{"configurationName": "a", "percent": 100}])).fault("is not allowed in a Service");
    service(json!([{"percent": 101, "tag": "a"}, {"percent": -1, "tag": "a"}])).faults(&[
        "[0].percent: 101",
        "[1].percent: -1",
        "[1].tag: \"a\" is the tag of an earlier target",
    ]);
}

#[test]
fn the_creator_is_fixed_and_the_modifier_follows_the_spec() {
    let stored = Case::service(json!({})).defaulted();
    let by = |key: &str| json!({"metadata": {"annotations": {key: "al"}}});
    stored.then(by(CREATOR)).fault(r#"cannot change, but goes from "bo" to "al""#);
    stored.then(by(LAST_MODIFIER)).fault("changes only with the spec");
    stored.then(merged(by(LAST_MODIFIER), json!({"spec": {"template": {"spec": {"timeoutSeconds": 1}}}}))).fault("");
    let owned =
        Case { kind: Kind::Configuration, object: owned_by(Kind::Service, "cart", stored.object.clone()), ..stored };
    owned.then(by(CREATOR)).fault("");
}

#[test]
fn a_named_template_changes_only_with_its_name() {
    let stored = template_metadata(json!({"name": "cart-v1"}));
    let changed = |name| stored.then(json!({"spec": {"template": {"metadata": {"name": name, "labels": {"a": "b"}}}}}));
    changed("cart-v2").fault("");
    changed("").fault("");
    changed("cart-v1")
        .fault("spec.template.metadata.labels: labels goes from nothing to a map. A changed template needs a new name");
}

#[test]
fn a_revisions_spec_never_changes_and_is_not_judged_again() {
    let spec = |container| json!({"containers": [merged(json!({"image": "Bad", "resources": {"limits": {"cpu": "1"}}}), container)]});
    for (container, fault) in [
        (json!({"resources": {"limits": {"cpu": "1000m"}}, "workingDir": "", "future": 1}), ""),
        (
            json!({"image": "cart"}),
            r#"spec.containers[0].image: image goes from "Bad" to "cart". A Revision's spec cannot change"#,
        ),
        (json!({"resources": {"limits": {"memory": "0"}}}), "limits.memory: memory goes from nothing"),
        (json!({"resources": {"limits": {"cpu": null}}}), "limits: limits has other entries than before"),
        (json!({"securityContext": {}}), "securityContext: securityContext goes from nothing to a map"),
    ] {
        Case::revision(spec(json!({}))).then(json!({"spec": spec(container)})).fault(fault);
    }
}

#[test]
fn a_services_status_is_writable_under_any_settings() {
    let update = Case::service(json!({"spec": {"template": {"spec": {"hostPID": true}}}})).then(json!({"status": {}}));
    update.fault("hostPID");
    Case { subresource: "status", ..update }.fault("");
}

#[test]
fn a_domain_mapping_has_its_rules() {
    let reference = |rest| json!({"spec": {"ref": rest}});
    for (rest, fault) in [
        (reference(json!({"namespace": "shop"})), ""),
        (reference(json!({"namespace": "other"})), r#"Use "shop", or remove it"#),
        (reference(json!({"group": "a"})), "Give the group in apiVersion"),
        (reference(json!({"kind": null})), "spec.ref.kind: kind is required"),
        (json!({"metadata": {"name": "cart"}}), "Use a domain such as"),
        (json!({"metadata": {"name": "a.svc.cluster.local"}}), "the cluster's own domain"),
        (json!({"metadata": {"generateName": "a"}}), "generateName: generateName is not allowed"),
    ] {
        let valid = json!({"metadata": {"name": "example.com"}, "spec": {"ref": {"apiVersion": "v1", "kind": "Service", "name": "a"}}});
        Case::new(Kind::DomainMapping, merged(valid, rest)).fault(fault);
    }
}

#[test]
fn a_change_is_seen_inside_fields_that_no_rule_reads() {
    let sysctl = |name| json!({"securityContext": {"sysctls": [{"name": name}]}});
    let template = |entry| json!({"spec": {"template": {"metadata": {"name": "cart-1", "managedFields": [entry]}}}});
    let (revision, service) = (Case::revision(sysctl("a")), Case::service(template(json!({"manager": "a"}))));
    for (stored, patch, fault) in [
        (&revision, json!({"spec": sysctl("a")}), ""),
        (&revision, json!({"spec": sysctl("b")}), "sysctls[0]: sysctls[0] has other entries than before"),
        (&service, template(json!({"manager": "a", "subresource": ""})), ""),
        (&service, template(json!({"manager": "b"})), r#"managedFields[0].manager: manager goes from "a" to "b""#),
    ] {
        stored.then(patch).fault(fault);
    }
}
