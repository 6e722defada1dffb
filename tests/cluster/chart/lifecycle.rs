//! Helm against a real API server. The tests play the kubelet: they run what a Pod would, under its account.

use std::thread;

use serde_json::{Value, json};

use super::{chart, helm, run, variables};
use crate::harness::objects::{retired_visibility, template};
use crate::harness::{Cluster, merged};
use crate::support::{Server, becomes, checkout, eventually, kn_usher};

const CONFIGURATIONS: [&str; 2] =
    ["mutatingwebhookconfigurations/kn-usher", "validatingwebhookconfigurations/kn-usher"];
const MAPPINGS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/domainmappings.serving.knative.dev";

/// A name that sorts after that of Knative's webhook, in a namespace that is not the default.
struct Release(Cluster);

impl Release {
    fn helm(&self, arguments: &[&str]) -> Result<String, String> {
        let mut helm = helm(self.0.plane.folder.path());
        run(helm.env("KUBECONFIG", self.0.admin_kubeconfig()).arg("--namespace=ops").args(arguments))
    }

    /// Gives the notes.
    #[track_caller]
    fn upgrade(&self, values: &str) -> String {
        self.helm(&["upgrade", "--install", "zebra", &chart(), "--set", values]).unwrap()
    }

    /// Helm owns the fields that keep a webhook's traffic on loopback, so they are changed only after its last upgrade.
    fn route_to(&self, server: Server) -> Server {
        self.0.patch("ops:services/kn-usher", json!({"spec": {"type": "ExternalName", "externalName": "localhost"}}));
        CONFIGURATIONS.iter().for_each(|configuration| self.0.route_to_endpoints(configuration));
        self.0.admit(server)
    }

    fn run_deployment(&self) -> Server {
        let (pod, kubeconfig) = (self.0.get("ops:deployments/kn-usher"), self.0.kubeconfig_of("ops", "kn-usher"));
        let arguments = ["--kubeconfig", &kubeconfig, "--cert-secret=kn-usher-certs", "--drain=1s"];
        Server::start(&arguments, &variables(&pod["spec"]["template"])).ready()
    }

    fn run_uninstall_hook(&self) {
        let path = "/apis/batch/v1/namespaces/ops/jobs/kn-usher-uninstall";
        let job = eventually("the hook", || self.0.request("GET", path, &Value::Null).ok());
        let pod = &job["spec"]["template"]["spec"];
        self.0
            .request("POST", "/api/v1/namespaces/ops/pods?dryRun=All", &json!({"metadata": {"name": "a"}, "spec": pod}))
            .unwrap();
        let kubeconfig = self.0.kubeconfig_of("ops", pod["serviceAccountName"].as_str().unwrap());
        for container in pod["containers"].as_array().unwrap() {
            let arguments = Vec::from_iter(container["args"].as_array().unwrap().iter().filter_map(Value::as_str));
            // A Job is tried again too, as when its rights have not reached the API server's cache.
            becomes(None::<String>, || run(kn_usher().env("KUBECONFIG", &kubeconfig).args(&arguments)).err());
        }
        let now = jiff::Timestamp::now();
        let conditions = ["SuccessCriteriaMet", "Complete"].map(|kind| json!({"type": kind, "status": "True"}));
        let status = json!({"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions});
        self.0.request("PATCH", &format!("{path}/status"), &json!({"status": status})).unwrap();
    }
}

/// Each object of a kind that the chart or the server makes, and that is named after kn-usher.
fn traces(cluster: &Cluster) -> Vec<String> {
    let kinds = "deployments,pdb,jobs,services,serviceaccounts,secrets,configmaps,leases,roles,rolebindings,clusterroles,\
                 clusterrolebindings,mutatingwebhookconfigurations,validatingwebhookconfigurations";
    let all = cluster.kubectl(&["get", kinds, "--all-namespaces", "--output=name"], "").unwrap();
    all.lines().filter(|name| name.contains("kn-usher") || name.contains("zebra")).map(String::from).collect()
}

#[test]
fn helm_installs_upgrades_and_leaves_nothing_behind() {
    let release = Release(Cluster::empty());
    let cluster = &release.0;
    cluster.install_crds(checkout().join("tests/cluster/crds.yaml"));
    cluster.create(
        "namespaces/ops",
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}),
    );
    cluster.create("ksvc/stored", merged(template(), retired_visibility()));
    release.upgrade("replicas=2");
    let refusal = release.helm(&["install", "second", &chart()]).unwrap_err();
    assert!(refusal.contains("zebra"), "{refusal}");

    // With the server gone, nothing would repair a bundle that an upgrade had wiped.
    let bundles = || CONFIGURATIONS.map(|it| cluster.get(it)["webhooks"][0]["clientConfig"]["caBundle"].take());
    release.run_deployment().stop();
    let (published, secret) = (bundles(), cluster.get("ops:secrets/kn-usher-certs"));
    assert!(published.iter().all(Value::is_string) && secret.is_object());
    let values = "failurePolicy=Fail,conversion.enabled=true,references.enabled=true";
    let notes = release.upgrade(values);
    assert_eq!(cluster.get(CONFIGURATIONS[1])["webhooks"][0]["failurePolicy"], "Fail");
    // As Argo CD applies by default, and as it and Flux do on the server's side.
    let rendered = release.helm(&["get", "manifest", "zebra"]).unwrap();
    cluster.apply(&rendered).unwrap();
    cluster
        .kubectl(&["apply", "--server-side", "--force-conflicts", "--field-manager=gitops", "-f", "-"], &rendered)
        .unwrap();
    assert_eq!((bundles(), cluster.get("ops:secrets/kn-usher-certs")), (published, secret));

    let patch = notes.lines().find(|line| line.contains("patch crd domainmappings")).unwrap();
    let patch = shlex::split(
        &patch.replace(r#""path":"/convert""#, &format!(r#""path":"/convert","port":{}"#, cluster.endpoints.port)),
    )
    .unwrap();
    cluster.kubectl(&Vec::from_iter(patch.iter().skip(1).map(String::as_str)), "").unwrap();
    let server = release.route_to(release.run_deployment());
    eventually("a denial", || {
        let outcome = cluster.dry_run("ksvc/cart", merged(template(), retired_visibility()));
        outcome.err().filter(|denial| denial.contains("[visibility-public]"))
    });
    let mapping = "{apiVersion: serving.knative.dev/v1beta1, kind: DomainMapping, metadata: {name: shop.example}, spec: \
                   {ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: stored}, tls: {secretName: gone}}}";
    eventually("a warning of the missing Secret", || {
        let output = cluster.kubectl(&["create", "--dry-run=server", "-f", "-"], &format!("---\n{mapping}"));
        output.unwrap_or_else(|denial| denial).contains("[reference-missing]").then_some(())
    });
    eventually("a condition", || cluster.condition("ksvc/stored", "RoutingValid").as_object().map(drop));
    let crd = || cluster.request("GET", MAPPINGS, &Value::Null).unwrap()["spec"].take();
    assert!(crd()["conversion"]["webhook"]["clientConfig"]["caBundle"].is_string());
    assert!(cluster.get("ops:leases/kn-usher-health").is_object());
    assert_eq!(server.metric("watch_errors_total"), 0.0, "the chart's RBAC falls short");

    // The server runs on, as a Pod does while it drains.
    thread::scope(|scope| {
        let uninstall = scope.spawn(|| release.helm(&["uninstall", "zebra", "--timeout=90s"]));
        release.run_uninstall_hook();
        uninstall.join().unwrap().unwrap();
    });
    server.stop();
    assert_eq!(traces(cluster), [""; 0]);
    assert_eq!(cluster.condition("ksvc/stored", "RoutingValid"), Value::Null);
    assert_eq!(crd()["conversion"], json!({"strategy": "None"}));
    assert_eq!([&crd()["versions"][0]["served"], &crd()["versions"][1]["served"]], [true, false]);
}
