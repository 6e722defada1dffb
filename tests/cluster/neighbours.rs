//! What kn-usher leaves alone: namespaces that opted out, and other projects' ConfigMaps.

use serde_json::{Value, json};

use crate::harness::objects::{retired_visibility, template};
use crate::harness::{Cluster, merged};
use crate::support::{becomes, eventually};

fn ignored(value: impl Into<Value>) -> Value {
    json!({"metadata": {"labels": {"kn-usher.io/ignore": value.into()}}})
}

#[test]
fn a_namespace_that_opted_out_gets_no_denial_and_no_condition() {
    let (cluster, leaky) = (Cluster::start(&[]), merged(template(), retired_visibility()));
    for (namespace, value) in [("empty", ""), ("yes", "true"), ("no", "false")] {
        cluster.create(&format!("namespaces/{namespace}"), ignored(value));
        cluster.create(&format!("{namespace}:ksvc/stored"), leaky.clone());
    }
    let server = cluster.serve(&[]);
    let admits = |namespace| cluster.dry_run(&format!("{namespace}:ksvc/new"), leaky.clone()).is_ok();
    assert_eq!(["empty", "yes", "no"].map(admits), [true, true, false]);

    let state = |namespace| cluster.state(&format!("{namespace}:ksvc/stored"), "RoutingValid");
    becomes("False VisibilityPublic", || state("no"));
    cluster.comes_to_rest(&server);
    assert_eq!(["empty", "yes"].map(state), ["", ""]);
    assert!(cluster.list("yes:events").is_empty());

    cluster.patch("namespaces/no", ignored("true"));
    cluster.patch("namespaces/yes", ignored(Value::Null));
    becomes(["", "False VisibilityPublic"], || ["no", "yes"].map(state));
}

#[test]
fn failing_closed_holds_up_only_knatives_config_maps() {
    // No replica runs.
    let cluster = Cluster::start(&["fail-closed"]);
    let refusal = eventually("a refusal", || cluster.dry_run("knative-serving:configmaps/config-gc", json!({})).err());
    assert!(refusal.contains("failed calling webhook"), "{refusal}");
    let of = |project: &str| json!({"metadata": {"labels": {"app.kubernetes.io/name": project}}});
    let admits = |object| cluster.dry_run("configmaps/config-logging", object).is_ok();
    assert_eq!([json!({}), of("tekton"), of("knative-serving")].map(admits), [true, true, false]);
}
