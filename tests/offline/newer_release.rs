//! A release of Knative that is newer than those we know gets no denial for what it may have gained.

use crate::support::{Server, kn_usher, sample};
use serde_json::{Value, json};

fn service(metadata: Value, pod: Value, container: Value) -> Value {
    let mut spec = json!({"containers": [{"image": "example.com/app"}]});
    json_patch::merge(&mut spec["containers"][0], &container);
    json_patch::merge(&mut spec, &pod);
    json!({
        "apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": {"name": "cart"},
        "spec": {"template": {"metadata": metadata, "spec": spec}, "traffic": [{"latestRevision": true, "percent": 100}]},
    })
}

fn novelties() -> Vec<Value> {
    let none = || json!({});
    vec![
        service(json!({"annotations": {"networking.knative.dev/zone": "a"}}), none(), none()),
        service(none(), json!({"zone": "a"}), none()),
        service(none(), none(), json!({"lifecycle": {"preStop": {"sleep": {"seconds": 1}}}})),
        service(none(), none(), json!({"readinessProbe": {"quic": {"port": 8080}}})),
        service(none(), none(), json!({"env": [{"name": "A", "valueFrom": {"vaultRef": {"name": "a"}}}]})),
        service(
            none(),
            json!({"volumes": [{"name": "a", "bucket": {"name": "a"}}]}),
            json!({"volumeMounts": [{"name": "a", "mountPath": "/a", "readOnly": true}]}),
        ),
    ]
}

fn passes_check(object: &Value, release: &str) -> bool {
    let mut command = assert_cmd::Command::from_std(kn_usher());
    let output = command.args(["check", "--knative-version", release, "-"]).write_stdin(object.to_string()).output();
    output.unwrap().status.success()
}

#[test]
fn check_only_warns_of_an_unknown_field_or_key() {
    let config =
        json!({"network": {"zone": "a"}, "zones": {"a": "b"}, "features": {"kubernetes.podspec-zone": "enabled"}});
    let serving = json!({
        "apiVersion": "operator.knative.dev/v1beta1", "kind": "KnativeServing",
        "metadata": {"name": "knative-serving", "namespace": "knative-serving"}, "spec": {"zones": 2, "config": config},
    });
    for object in novelties().iter().chain([&serving]) {
        assert_eq!(["1.23", "1.99"].map(|release| passes_check(object, release)), [false, true], "{object}");
    }
    let also_wrong = service(json!({}), json!({"zone": "a", "timeoutSeconds": -1}), json!({}));
    assert!(!passes_check(&also_wrong, "1.99"));
}

#[test]
fn no_endpoint_denies_one() {
    let server = Server::start(&["--knative-version=1.99"], &[]);
    for object in novelties() {
        let mut review = sample(json!({}));
        review["request"]["object"] = object;
        for path in ["/mutate", "/defaulting", "/resource-validation", "/validate"] {
            let (_, answer) = server.post(path, review.to_string()).unwrap();
            assert!(answer.contains(r#""allowed":true"#), "{path}: {answer}");
        }
    }
}
