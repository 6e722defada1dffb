//! `kn-usher ensure`. The tests play the operator.

use std::process::Command;

use serde_json::json;

use crate::harness::objects::{conditions, deployment, with_pods};
use crate::harness::{Cluster, owned_by};
use crate::support::{Process, eventually, kn_usher};

const SERVING: &str = "knative-serving:knativeservings/knative-serving";

fn ensure(cluster: &Cluster, flags: &str) -> Command {
    let mut command = kn_usher();
    command.env("KUBECONFIG", cluster.admin_kubeconfig()).arg("ensure").args(flags.split(' '));
    command
}

fn fails(command: &mut Command, code: i32, cause: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(code) && said.contains(cause), "{said}");
}

#[test]
fn creates_what_is_absent_and_waits_until_it_works() {
    let cluster = Cluster::empty();
    fails(&mut ensure(&cluster, "--timeout=9s"), 2, "Install the Knative Operator first");
    cluster.install_knative_crds();
    fails(&mut ensure(&cluster, "--set=autoscaler.min-scale=many"), 2, "[config-invalid]");

    fails(&mut ensure(&cluster, "--ingress-class=kong --set=network.ingress-class=gloo"), 2, "different classes");

    fails(&mut ensure(&cluster, "--timeout=3s -n set --set=network.ingress-class=acme.example"), 1, "Timed out");
    fails(ensure(&cluster, "--timeout=3s -n new").env("INGRESS_CLASS", "acme.example"), 1, "the operator to report");
    let spec =
        json!({"ingress": {"istio": {"enabled": false}}, "config": {"network": {"ingress-class": "acme.example"}}});
    for namespace in ["set", "new"] {
        assert_eq!(cluster.get(&format!("{namespace}:knativeservings/knative-serving"))["spec"], spec);
    }

    let mut command =
        ensure(&cluster, "--ingress-class=kourier.ingress.networking.knative.dev --set=autoscaler.min-scale=1");
    let mut waiting = Process::spawn(&mut command, cluster.plane.folder.path().join("ensure.log"));
    let created = eventually("the KnativeServing", || Some(cluster.get(SERVING)).filter(|found| !found.is_null()));
    assert_eq!(created["spec"]["ingress"]["kourier"]["enabled"], true);

    cluster.create("knative-serving:deployments/controller", owned_by(&created, deployment()));
    cluster.set_status(SERVING, conditions(&["Ready True"]));
    let lacks = "Ready=True\nStill waiting for:\n  Deployments to be available: controller\n  the ConfigMap \"config-autoscaler\" to hold \"min-scale\"";
    fails(&mut ensure(&cluster, "--timeout=3s --set=autoscaler.min-scale=7"), 1, lacks);
    assert_eq!(cluster.get(SERVING)["spec"], created["spec"]);

    cluster.set_status("knative-serving:deployments/controller", with_pods(1));
    cluster.configure("config-network", created["spec"]["config"]["network"].clone());
    assert_eq!(waiting.exit_status(), None);
    cluster.configure("config-autoscaler", json!({"min-scale": "1"}));
    assert!(eventually("ensure to end", || waiting.exit_status()).success());
    assert!(waiting.log().contains("Waiting for ") && waiting.log().ends_with("Knative Serving is ready\n"));

    cluster.patch(SERVING, json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    cluster.delete(SERVING);
    cluster.set_status(SERVING, conditions(&["Ready True"]));
    fails(&mut ensure(&cluster, "--timeout=3s"), 1, "being deleted");
}
