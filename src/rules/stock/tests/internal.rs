use super::*;

#[track_caller]
fn assert_verdicts(kind: Kind, valid: Value, cases: &[(Value, &str)]) {
    Case::new(kind, json!({"spec": valid})).fault("");
    for (spec, fault) in cases {
        Case::new(kind, json!({"spec": merged(valid.clone(), spec.clone())})).fault(fault);
    }
}

fn deployment() -> Value {
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "cart"})
}

#[test]
fn a_pod_autoscaler_has_its_rules() {
    let cases = [
        (json!({"protocolType": null}), "protocolType: protocolType is required. Use one of http1, h2c"),
        (json!({"containerConcurrency": 1001}), "Use 0 to 1000"),
        (json!({"scaleTargetRef": {"apiVersion": "a/b/c"}}), "scaleTargetRef.apiVersion"),
        (json!({"scaleTargetRef": {"kind": "a-b"}}), "scaleTargetRef.kind"),
        (json!({"scaleTargetRef": {"name": null}}), "scaleTargetRef.name: name is required"),
        (json!({"scaleTargetRef": {"namespace": "shop"}}), "Knative does not support"),
    ];
    assert_verdicts(Kind::PodAutoscaler, json!({"scaleTargetRef": deployment(), "protocolType": "h2c"}), &cases);
}

#[test]
fn a_metric_needs_something_in_its_spec() {
    assert_verdicts(Kind::Metric, json!({"panicWindow": 1}), &[(json!({"panicWindow": 0}), "spec: spec is empty")]);
}

#[test]
fn annotations_are_judged_on_internal_kinds_too() {
    let annotations = json!({"autoscaling.knative.dev/window": "1s", "networking.knative.dev/typo": ""});
    let spec = json!({"scaleTargetRef": deployment(), "objectRef": deployment(), "protocolType": "h2c", "mode": "Serve", "panicWindow": 1});
    for (kind, fault) in [(Kind::PodAutoscaler, "window"), (Kind::Metric, "window"), (Kind::ServerlessService, "typo")]
    {
        Case::new(kind, json!({"metadata": {"annotations": annotations}, "spec": spec})).fault(fault);
    }
}

#[test]
fn a_serverless_service_has_its_rules() {
    let cases = [
        (json!({"mode": "serve"}), "Use one of Serve, Proxy"),
        (json!({"numActivators": -1}), "numActivators: -1 is out of range"),
        (json!({"objectRef": {"uid": "1"}}), "objectRef.uid"),
        (json!({"protocolType": "http"}), "protocolType"),
    ];
    assert_verdicts(
        Kind::ServerlessService,
        json!({"mode": "Proxy", "objectRef": deployment(), "protocolType": "http1"}),
        &cases,
    );
}

#[test]
fn a_certificate_has_its_rules() {
    let cases = [
        (json!({"domain": "shop.example.com"}), ""),
        (json!({"domain": "ample.com"}), "covers none of dnsNames"),
        (json!({"dnsNames": []}), "dnsNames: dnsNames is required"),
        (json!({"dnsNames": ["example.com", ""]}), "dnsNames[1]: dnsNames[1] is required"),
        (json!({"secretName": ""}), "secretName: secretName is required"),
    ];
    assert_verdicts(
        Kind::Certificate,
        json!({"dnsNames": ["shop.example.com"], "domain": "example.com", "secretName": "a"}),
        &cases,
    );
}

#[test]
fn an_ingress_has_its_rules() {
    let splitting = |splits: &[Value]| {
        let backend = json!({"serviceName": "cart", "serviceNamespace": "shop", "servicePort": 80});
        let splits: Value = splits.iter().map(|split| merged(backend.clone(), split.clone())).collect();
        json!({"rules": [{"http": {"paths": [{"splits": splits}]}}]})
    };
    let cases = [
        (json!({"rules": null}), "spec.rules: rules is required"),
        (json!({"rules": [{"hosts": ["a"]}]}), "rules[0].http.paths: paths is required"),
        (json!({"tls": [{"secretName": "a"}]}), "tls[0].secretNamespace: secretNamespace is required"),
        (json!({"httpOption": "Disabled"}), "Use one of Enabled, Redirected"),
        (splitting(&[]), "splits: splits is required"),
        (splitting(&[json!({"percent": 100}), json!({})]), ""),
        (splitting(&[json!({"percent": 50})]), "add up to 50"),
        (splitting(&[json!({}), json!({})]), "add up to 0"),
        (splitting(&[json!({"serviceName": ""})]), "serviceName: serviceName is required"),
        (splitting(&[json!({"serviceNamespace": "other"})]), "is not the Ingress's own namespace"),
        (splitting(&[json!({"servicePort": 0})]), "servicePort: servicePort is required"),
    ];
    assert_verdicts(Kind::Ingress, splitting(&[json!({})]), &cases);
}
