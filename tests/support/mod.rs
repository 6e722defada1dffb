//! The real binary as a server, for the tests that need one.

#![allow(dead_code, clippy::unwrap_used, reason = "each test binary uses a part, and a panic is how a test fails")]

use std::fmt::Debug;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use ureq::tls::TlsConfig;

/// Only ever reached by a test that fails, so it can be generous to slow machines.
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        sleep(Duration::from_millis(50));
    }
}

/// Waits until `read` gives what is expected, and shows the last reading if it never does.
#[track_caller]
pub fn becomes<T: Debug + PartialEq<U>, U: Debug>(expected: U, mut read: impl FnMut() -> T) {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if read() == expected {
            return;
        }
        sleep(Duration::from_millis(50));
    }
    assert_eq!(read(), expected);
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[allow(deprecated, reason = "the server's own")]
pub fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// A client that takes any certificate, as the kubelet's probes do.
pub fn http() -> ureq::Agent {
    let tls = TlsConfig::builder().disable_verification(true).unversioned_rustls_crypto_provider(provider()).build();
    let config = ureq::Agent::config_builder().tls_config(tls).proxy(None).http_status_as_error(false);
    config.timeout_global(Some(Duration::from_secs(30))).build().into()
}

/// A child that ends with the test, and whose log is shown if the test fails.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn spawn(command: &mut Command, log: PathBuf) -> Self {
        let file = File::create(&log).unwrap();
        let child = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Self { child, log }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub fn signal(&self, name: &str) {
        assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.id())).status().unwrap().success());
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().unwrap_or_default();
        self.child.wait().ok();
        if std::thread::panicking() {
            let log = self.log();
            let tail: Vec<_> = log.lines().rev().take(10).collect();
            eprintln!("--- {}\n{}", self.log.display(), Vec::from_iter(tail.into_iter().rev()).join("\n"));
        }
    }
}

/// The binary, cut off from the environment of whoever runs the tests.
pub fn kn_usher() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kn-usher"));
    command.env_clear();
    command
}

pub struct Server {
    pub process: Process,
    pub port: u16,
    pub folder: TempDir,
}

impl Server {
    /// Runs `serve` in an empty folder, on a free port. It may not be ready yet.
    pub fn start(arguments: &[&str], environment: &[(&str, &str)]) -> Self {
        let (folder, mut command) = (TempDir::new().unwrap(), kn_usher());
        command.arg("serve").args(arguments).current_dir(&folder);
        command.env("KN_USHER_LISTEN", "127.0.0.1:0").envs(environment.iter().copied());
        let mut process = Process::spawn(&mut command, folder.path().join("kn-usher.log"));
        let port = eventually("the server to listen", || {
            assert_eq!(process.exit_status(), None);
            let log = process.log();
            let (_, rest) = log.lines().find(|line| line.contains("listening"))?.split_once("127.0.0.1:")?;
            rest.split_once(|letter: char| !letter.is_ascii_digit())?.0.parse().ok()
        });
        Self { process, port, folder }
    }

    pub fn url(&self, path: &str) -> String {
        format!("https://127.0.0.1:{}{path}", self.port)
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        let mut response = http().get(self.url(path)).call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    pub fn ready(self) -> Self {
        becomes((200, "ok\n".to_owned()), || self.get("/readyz"));
        self
    }

    /// The sum over the series whose name and labels start with that text.
    pub fn metric(&self, series: &str) -> f64 {
        let (prefix, text) = (format!("kn_usher_{series}"), self.get("/metrics").1);
        let values = text.lines().filter(|line| line.starts_with(&prefix));
        values.map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()).sum()
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub fn stop(mut self) {
        self.process.signal("TERM");
        assert!(eventually("the server to leave", || self.process.exit_status()).success());
    }
}
