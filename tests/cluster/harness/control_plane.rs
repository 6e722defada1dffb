//! A real etcd and kube-apiserver on loopback.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::tools::tool;
use crate::support::{Process, eventually, http};

pub const ADMIN_TOKEN: &str = "admin";

pub struct ControlPlane {
    api_server: Option<Process>,
    _etcd: Process,
    etcd_url: String,
    pub url: String,
    pub folder: TempDir,
}

/// Below the range that the kernel hands out, so that nothing takes it before its program binds it.
fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 100) as u16 * 200;
    let mut ports = std::iter::repeat_with(|| first + NEXT.fetch_add(1, Ordering::Relaxed));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

impl ControlPlane {
    pub fn start() -> Self {
        let (folder, key) = (TempDir::new().unwrap(), rcgen::KeyPair::generate().unwrap());
        fs::write(folder.path().join("accounts.key"), key.serialize_pem()).unwrap();
        fs::write(folder.path().join("accounts.pub"), key.public_key_pem()).unwrap();
        fs::write(folder.path().join("tokens.csv"), format!("{ADMIN_TOKEN},admin,admin,system:masters\n")).unwrap();
        let [etcd_url, peer_url] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let mut etcd = tool("etcd");
        etcd.current_dir(&folder).args(["--data-dir=etcd", "--unsafe-no-fsync", "--listen-peer-urls", &peer_url]);
        etcd.args(["--listen-client-urls", &etcd_url, "--advertise-client-urls", &etcd_url]);
        let _etcd = Process::spawn(&mut etcd, folder.path().join("etcd.log"));
        let mut plane =
            Self { api_server: None, _etcd, etcd_url, url: format!("https://127.0.0.1:{}", free_port()), folder };
        plane.start_api_server();
        plane
    }

    pub fn start_api_server(&mut self) {
        let mut command = tool("kube-apiserver");
        command.current_dir(&self.folder).args([
            "--etcd-servers",
            &self.etcd_url,
            "--secure-port",
            self.url.rsplit(':').next().unwrap(),
        ]);
        command.args([
            "--cert-dir=certs",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/16",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            "--disable-admission-plugins=ServiceAccount",
            "--service-account-key-file=accounts.pub",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=https://kubernetes.default.svc",
        ]);
        let process =
            self.api_server.insert(Process::spawn(&mut command, self.folder.path().join("kube-apiserver.log")));
        eventually("the API server", || {
            assert_eq!(process.exit_status(), None);
            let ready = http()
                .get(format!("{}/readyz", self.url))
                .header("Authorization", format!("Bearer {ADMIN_TOKEN}"))
                .call();
            ready.ok().filter(|response| response.status() == 200)
        });
    }

    pub fn kill_api_server(&mut self) {
        self.api_server = None;
    }

    /// Garbage collection and the deletion of namespaces, each under its own account as in a real cluster.
    pub fn start_controller_manager(&self) -> Process {
        let mut command = tool("kube-controller-manager");
        command.arg("--kubeconfig").arg(self.kubeconfig("controllers", || ADMIN_TOKEN.into(), "default"));
        command.args([
            "--controllers=garbagecollector,namespace",
            "--use-service-account-credentials",
            "--leader-elect=false",
            "--secure-port=0",
        ]);
        Process::spawn(&mut command, self.folder.path().join("kube-controller-manager.log"))
    }

    /// Written once for each user, so that it can be had while the API server is away.
    pub fn kubeconfig(&self, user: &str, token: impl FnOnce() -> Value, namespace: &str) -> PathBuf {
        let file = self.folder.path().join(format!("{user}.kubeconfig"));
        if !file.exists() {
            let authority = self.folder.path().join("certs/apiserver.crt");
            let kubeconfig = json!({
                "apiVersion": "v1", "kind": "Config", "current-context": "test",
                "clusters": [{"name": "test", "cluster": {"server": self.url, "certificate-authority": authority}}],
                "users": [{"name": user, "user": {"token": token()}}],
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": user, "namespace": namespace}}],
            });
            fs::write(&file, kubeconfig.to_string()).unwrap();
        }
        file
    }
}
