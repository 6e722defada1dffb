//! Replays recordings of stock's DomainMapping reconciler: given the same inputs, we must write the same objects.

use std::fs;

use serde_json::{Value, json};

use crate::harness::objects::{route_to, template};
use crate::harness::{Cluster, merged, shared};
use crate::support::{becomes, eventually};

fn target_of(object: &Value) -> String {
    let plural = match object["kind"].as_str().unwrap() {
        "Ingress" => "ingresses".into(),
        kind => kind.to_lowercase() + "s",
    };
    let metadata = &object["metadata"];
    format!("{}:{plural}/{}", metadata["namespace"].as_str().unwrap_or_default(), metadata["name"].as_str().unwrap())
}

/// Without what the API server adds, times and messages, and our label on claims.
fn comparable(object: Value) -> Value {
    let added = json!({"uid": null, "resourceVersion": null, "generation": null, "creationTimestamp": null, "managedFields": null});
    let mut object = merged(object, json!({"metadata": added}));
    if object["kind"] == "ClusterDomainClaim" {
        object = merged(object, json!({"metadata": {"labels": null}}));
    }
    let mut strip = |pointer: &str, keys: Value| match object.pointer_mut(pointer) {
        Some(Value::Array(items)) => items.iter_mut().for_each(|item| json_patch::merge(item, &keys)),
        Some(map) => json_patch::merge(map, &keys),
        None => {}
    };
    strip("/metadata/ownerReferences", json!({"uid": null}));
    strip("/status", json!({"observedGeneration": null}));
    strip("/status/conditions", json!({"message": null, "lastTransitionTime": null}));
    object
}

#[test]
#[ignore = "needs the recordings, in $KN_USHER_SHARED/behaviour"]
fn each_recording_is_reproduced() {
    let cluster = Cluster::start(&["reconcilers"]);
    cluster.create("namespaces/demo", json!({}));
    cluster.create("demo:services/legacy", json!({"spec": {"ports": [{"port": 80}]}}));
    for (target, rest) in [("demo:ksvc/hello", template()), ("demo:routes/hello", route_to("hello-1"))] {
        cluster.create(target, rest);
        cluster.set_status(target, json!({"address": {"url": "http://hello.demo.svc.cluster.local"}}));
    }
    let files = Vec::from_iter(fs::read_dir(shared().unwrap().join("behaviour")).unwrap());
    assert!(!files.is_empty());
    for file in files {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        let [network, mapping, children @ ..] = &serde_saphyr::from_multiple::<Value>(&text).unwrap()[..] else {
            panic!("{text}")
        };
        cluster.create(&target_of(network), network.clone());
        let server = cluster.launch(&["--reconcilers=domain-mapping"]);
        let created = cluster.create(
            &target_of(mapping),
            merged(mapping.clone(), json!({"metadata": {"finalizers": null}, "status": null})),
        );
        let uid = created["metadata"]["uid"].as_str().unwrap();

        for child in children {
            let mut expected: Value =
                serde_json::from_str(&child.to_string().replace("DOMAINMAPPING-UID", uid)).unwrap();
            let (target, status) = (target_of(child), expected.as_object_mut().unwrap().remove("status"));
            becomes(expected, || comparable(cluster.get(&target)));
            status.into_iter().for_each(|status| cluster.set_status(&target, status));
        }
        becomes(comparable(mapping.clone()), || comparable(cluster.get(&target_of(mapping))));

        cluster.delete(&target_of(mapping));
        eventually("the mapping to go", || cluster.get(&target_of(mapping)).is_null().then_some(()));
        server.stop();
        ["demo:ingresses", "demo:certificates", &target_of(network)]
            .into_iter()
            .for_each(|target| cluster.delete(target));
    }
}
