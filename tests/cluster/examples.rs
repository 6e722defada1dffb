//! Every guard's example gives the same finding in `check`, at admission, in `health` and in `audit`.

use serde_json::{Value, json};

use crate::harness::Cluster;
use crate::support::{checkout, eventually, kn_usher};

const OPT_IN: &str = "--rule=configuration-in-use=warn";

struct Example {
    id: String,
    bad: String,
    good: String,
    needs: Vec<String>,
    mutates: bool,
}

/// Of the guards that judge Knative's objects. `audit.rs` has the one for CRDs, `releases.rs` those of an upgrade,
/// and `policy.rs` those of a policy.
fn examples() -> Vec<Example> {
    let rules: Vec<Value> =
        serde_json::from_slice(&kn_usher().args(["rules", "--format=json"]).output().unwrap().stdout).unwrap();
    let is_about_knative = |rule: &&Value| rule["kinds"].get(0).is_some_and(|kind| kind != "CustomResourceDefinition");
    let example = |rule: &Value| {
        let [id, bad, good] =
            [&rule["id"], &rule["example"]["bad"], &rule["example"]["good"]].map(|it| it.as_str().unwrap().into());
        let needs = serde_json::from_value(rule["needs"].clone()).unwrap();
        Example { id, bad, good, needs, mutates: rule["level"] == "mutate" }
    };
    rules.iter().filter(is_about_knative).map(example).filter(|it| !it.needs(&["upgrade", "policy"])).collect()
}

impl Example {
    fn needs(&self, any_of: &[&str]) -> bool {
        self.needs.iter().any(|need| any_of.contains(&&**need))
    }
}

/// Each finding of a JSON report, as the webhook and the conditions word it.
fn findings(arguments: &[&str], input: &str) -> Vec<String> {
    let mut command = assert_cmd::Command::from_std(kn_usher());
    let output = command.args(arguments).args(["--format=json", OPT_IN]).write_stdin(input).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let worded = |it: &Value| {
        let [field, message, rule] = ["field", "message", "rule"].map(|key| it[key].as_str().unwrap_or_default());
        format!("{field}: {message} [{rule}]")
    };
    report["findings"].as_array().unwrap().iter().map(worded).collect()
}

fn checked(manifests: &str) -> Vec<String> {
    findings(&["check", "--namespace=shop", "--rule=insecure-defaults=off", "-"], manifests)
}

/// `kubectl create` drops a status, so one that an example has is written after it.
fn store(cluster: &Cluster, manifests: &str) -> String {
    let said = cluster.kubectl(&["create", "-f", "-"], manifests).unwrap();
    for document in manifests.split("---\n").filter(|document| document.contains("\nstatus:")) {
        cluster.kubectl(&["apply", "--server-side", "--subresource=status", "-f", "-"], document).unwrap();
    }
    said
}

#[test]
fn every_example_gives_its_finding_wherever_its_inputs_exist() {
    let cluster = Cluster::start(&["references"]);
    cluster.install_crds(checkout().join("tests/cluster/neighbours.yaml"));
    let _server = cluster.serve(&["--warn-only", "--grace=0s", OPT_IN]);
    let audit = ["audit", "--kubeconfig", &cluster.admin_kubeconfig()];
    for example in examples() {
        let (id, bad, tag) = (&example.id, &example.bad, format!("[{}]", example.id));
        let said_of = |verb: &str, manifests: &str, finding: &str| {
            let said = || cluster.kubectl(&[verb, "--dry-run=server", "-f", "-"], manifests).unwrap();
            eventually(&format!("{finding} at admission"), || said().contains(finding).then_some(()));
        };
        let in_files = !example.needs(&["update", "delete", "cluster"]);
        // Only `check` foresees that Kubernetes refuses the Pod, and a refusal keeps its own rule.
        let by_check = Vec::from_iter(checked(bad).iter().map(|it| it.replace("[pod]", &tag)));
        assert!(!in_files || by_check.iter().any(|it| it.ends_with(&tag)), "check misses {id}");
        assert!(!in_files || checked(&example.good).is_empty(), "{id}: {:?}", checked(&example.good));

        if example.needs(&["files"]) {
            continue;
        }
        let (earlier, last) = bad.rsplit_once("---\n").unwrap_or(("", bad));
        let stored = if example.needs(&["update"]) { earlier } else { bad };
        let on_create = store(&cluster, stored);
        if example.needs(&["update", "delete"]) {
            said_of(if example.needs(&["update"]) { "replace" } else { "delete" }, last, &tag);
        } else if example.mutates {
            assert!(on_create.contains(&tag), "{on_create}");
        } else {
            let finding = findings(&audit, "").into_iter().find(|it| it.ends_with(&tag)).expect(id);
            // The advice differs: a cluster shows more, and no name is suggested that the object's readers may not list.
            let is_alike = |it: &String| it.split(". ").next() == finding.split(". ").next();
            assert!(!in_files || by_check.iter().any(is_alike), "audit says {finding}, check {by_check:?}");
            let finding = finding.split(". ").next().unwrap();
            if !example.needs(&["stored"]) {
                said_of("replace", bad, finding);
            }
            eventually(&format!("{finding} from health"), || {
                let events = cluster.request("GET", "/api/v1/events", &Value::Null).unwrap();
                let in_an_event = events.to_string().contains(json!(finding).to_string().trim_matches('"'));
                let conditions = || cluster.kubectl(&["get", "-f", "-", "-o", "jsonpath={..message}"], bad).unwrap();
                (in_an_event || conditions().contains(finding)).then_some(())
            });
        }
        // The server keeps the settings of a ConfigMap that is deleted.
        for config_map in cluster.list("knative-serving:configmaps") {
            cluster.configure(config_map["metadata"]["name"].as_str().unwrap(), Value::Null);
        }
        cluster.kubectl(&["delete", "--wait=false", "-f", "-"], stored).unwrap();
    }
}
