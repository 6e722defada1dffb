//! A cluster for one test, with `deploy/` applied, in which the binary runs under the deployed ServiceAccount.

mod api;
mod control_plane;
mod endpoints;
pub mod objects;
mod relay;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

pub use api::{merged, owned_by};
pub use relay::Relay;

use self::control_plane::{ADMIN_TOKEN, ControlPlane};
use self::endpoints::Endpoints;
pub use crate::support::tools::tool;
use crate::support::{Server, checkout, eventually, http};

pub struct Cluster {
    pub plane: ControlPlane,
    /// Of the webhook's Service.
    pub endpoints: Endpoints,
    http: ureq::Agent,
}

/// A folder with Knative's own CRDs, to use in place of our small ones.
pub fn shared() -> Option<PathBuf> {
    env::var_os("KN_USHER_SHARED").map(PathBuf::from)
}

impl Cluster {
    /// With the namespaces `knative-serving` and `shop`, and nothing else.
    pub fn empty() -> Self {
        let cluster = Self { plane: ControlPlane::start(), endpoints: Endpoints::open(), http: http() };
        cluster.create("namespaces/knative-serving", json!({}));
        cluster.create("namespaces/shop", json!({}));
        cluster
    }

    /// With Knative's CRDs, and `deploy/` with those components.
    pub fn start(components: &[&str]) -> Self {
        let cluster = Self::empty();
        cluster.install_knative_crds();
        cluster.deploy(components);
        cluster
    }

    pub fn install_knative_crds(&self) {
        self.install_crds(
            shared().map_or(checkout().join("tests/cluster/crds.yaml"), |shared| shared.join("knative-1.23/crds")),
        );
    }

    pub fn install_crds(&self, path: PathBuf) {
        self.kubectl(&["create", "--validate=false", "-f", path.to_str().unwrap()], "").unwrap();
        eventually("the CRDs", || {
            let crds =
                self.request("GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &Value::Null).ok()?;
            let is_established =
                |condition: &Value| condition["type"] == "Established" && condition["status"] == "True";
            let mut all = crds["items"].as_array()?.iter().map(|crd| crd["status"]["conditions"].as_array());
            all.all(|conditions| conditions.is_some_and(|conditions| conditions.iter().any(is_established)))
                .then_some(())
        });
    }

    /// A kustomization of `deploy/` with those components.
    pub fn overlay(&self, components: &[&str]) -> String {
        let overlay = self.plane.folder.path().join("overlay");
        fs::create_dir_all(&overlay).unwrap();
        assert!(
            Command::new("cp")
                .arg("-r")
                .arg(checkout().join("deploy"))
                .arg(self.plane.folder.path())
                .status()
                .unwrap()
                .success()
        );
        let components: Vec<_> = components.iter().map(|component| format!("../deploy/{component}")).collect();
        fs::write(
            overlay.join("kustomization.yaml"),
            json!({"resources": ["../deploy"], "components": components}).to_string(),
        )
        .unwrap();
        overlay.to_str().unwrap().into()
    }

    pub fn deploy(&self, components: &[&str]) {
        let output = self.kubectl(&["apply", "-k", &self.overlay(components)], "").unwrap();
        assert!(!output.contains("Warning"), "the namespace's Pod Security profile objects: {output}");
        self.keep_on_loopback();
    }

    /// Points the deployed Service and webhooks at the test's replicas.
    pub fn keep_on_loopback(&self) {
        self.patch(
            "kn-usher:services/kn-usher",
            json!({"spec": {"type": "ExternalName", "externalName": "localhost"}}),
        );
        self.route_to_endpoints("mutatingwebhookconfigurations/kn-usher");
        self.route_to_endpoints("validatingwebhookconfigurations/kn-usher");
    }

    /// With its Service an ExternalName for localhost, this keeps a webhook's traffic on loopback.
    pub fn route_to_endpoints(&self, configuration: &str) {
        let mut webhooks = self.get(configuration)["webhooks"].take();
        for webhook in webhooks.as_array_mut().unwrap() {
            webhook["clientConfig"]["service"]["port"] = self.endpoints.port.into();
        }
        self.patch(configuration, json!({"webhooks": webhooks}));
    }

    pub fn admin_kubeconfig(&self) -> String {
        self.plane.kubeconfig("admin", || ADMIN_TOKEN.into(), "shop").to_str().unwrap().into()
    }

    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> String {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let token = || self.request("POST", &path, &json!({"spec": {}})).unwrap()["status"]["token"].take();
        self.plane.kubeconfig(account, token, namespace).to_str().unwrap().into()
    }

    /// A copy of a kubeconfig, with a merge patch applied to its cluster.
    pub fn rerouted(&self, kubeconfig: &str, patch: Value) -> String {
        let mut copy: Value = serde_json::from_slice(&fs::read(kubeconfig).unwrap()).unwrap();
        json_patch::merge(&mut copy["clusters"][0]["cluster"], &patch);
        let (_, file) = tempfile::NamedTempFile::new_in(&self.plane.folder).unwrap().keep().unwrap();
        fs::write(&file, copy.to_string()).unwrap();
        file.to_str().unwrap().into()
    }

    /// All that it printed, as an error if it failed. Runs as an administrator, in the namespace `shop`.
    pub fn kubectl(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        let mut command = tool("kubectl");
        command
            .env("KUBECONFIG", self.admin_kubeconfig())
            .env("KUBECACHEDIR", self.plane.folder.path().join("cache"))
            .args(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        if output.status.success() { Ok(text) } else { Err(text) }
    }

    pub fn apply(&self, manifest: &str) -> Result<String, String> {
        self.kubectl(&["apply", "-f", "-"], manifest)
    }

    /// A replica that is not behind the Service yet.
    pub fn launch(&self, arguments: &[&str]) -> Server {
        let kubeconfig = self.kubeconfig_of("kn-usher", "kn-usher");
        Server::start(
            arguments,
            &[
                ("KN_USHER_KUBECONFIG", &kubeconfig),
                ("KN_USHER_CERT_SECRET", "kn-usher-certs"),
                ("KN_USHER_DRAIN", "1s"),
            ],
        )
    }

    pub fn admit(&self, replica: Server) -> Server {
        let replica = replica.ready();
        self.endpoints.add(replica.port);
        replica
    }

    /// A replica that is ready, and that the API server is known to reach.
    pub fn serve(&self, arguments: &[&str]) -> Server {
        let replica = self.admit(self.launch(arguments));
        self.await_guards();
        replica
    }

    /// Waits until passes over everything, brought on by changes of a setting, write nothing. A loop never gets there.
    #[track_caller]
    pub fn comes_to_rest(&self, replica: &Server) {
        eventually("a rest", || {
            let writes = replica.metric("writes_total");
            for state in ["enabled", "disabled"].repeat(5) {
                let passes = replica.metric("reconciles_total");
                self.configure("config-features", json!({"kubernetes.podspec-hostaliases": state}));
                eventually("a pass", || (replica.metric("reconciles_total") > passes).then_some(()));
            }
            (replica.metric("writes_total") == writes).then_some(())
        });
    }

    pub fn await_guards(&self) {
        let create =
            "-n knative-serving create cm config-network --from-literal=ingress-class=kourier --dry-run=server";
        // Under --warn-only nothing is refused, so only kubectl shows that they answered.
        eventually("the guards to answer", || {
            let (Ok(said) | Err(said)) = self.kubectl(&Vec::from_iter(create.split(' ')), "");
            said.contains("[ingress-class-typo]").then_some(())
        });
    }
}
