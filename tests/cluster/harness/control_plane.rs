//! A real etcd and kube-apiserver on loopback.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::tools::tool;
use crate::support::{Process, eventually, http};

pub const ADMIN_TOKEN: &str = "admin";

pub struct ControlPlane {
    api_server: Option<Process>,
    etcd: Option<Process>,
    etcd_url: String,
    peer_url: String,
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
        let url = format!("https://127.0.0.1:{}", free_port());
        let mut plane = Self { api_server: None, etcd: None, etcd_url, peer_url, url, folder };
        plane.start_etcd("etcd");
        plane.start_api_server();
        plane
    }

    fn start_etcd(&mut self, data: &str) {
        let mut etcd = tool("etcd");
        etcd.current_dir(&self.folder).args(["--data-dir", data, "--unsafe-no-fsync"]);
        etcd.args(["--listen-peer-urls", &self.peer_url]);
        etcd.args(["--listen-client-urls", &self.etcd_url, "--advertise-client-urls", &self.etcd_url]);
        self.etcd = Some(Process::spawn(&mut etcd, self.folder.path().join("etcd.log")));
    }

    /// Copies the data of a stopped etcd, which needs no tool that differs between etcd's releases.
    pub fn back_up_etcd(&mut self) -> String {
        self.kill_api_server();
        let mut etcd = self.etcd.take().unwrap();
        etcd.signal("TERM");
        eventually("etcd to stop", || etcd.exit_status());
        assert!(
            Command::new("cp").current_dir(&self.folder).args(["-r", "etcd", "backup"]).status().unwrap().success()
        );
        self.start_etcd("etcd");
        self.start_api_server();
        "backup".into()
    }

    pub fn restore_etcd(&mut self, backup: &str) {
        (self.api_server, self.etcd) = (None, None);
        self.start_etcd(backup);
        self.start_api_server();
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
