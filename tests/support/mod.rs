//! The real binary as a server, for the tests that need one.

#![allow(dead_code, clippy::unwrap_used, reason = "each test binary uses a part, and a panic is how a test fails")]

pub mod repository;
pub mod tools;

use std::fmt::Debug;
use std::fs::{self, File};
use std::io;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;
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

/// Sends `request` again and again while `fault` runs, and expects none to fail.
#[track_caller]
pub fn without_a_failure<T>(request: impl Fn() -> Result<(), String> + Send, fault: impl FnOnce() -> T) -> T {
    let (running, ended) = mpsc::channel::<()>();
    let traffic = move || {
        let goes_on = || ended.recv_timeout(Duration::from_millis(10)) == Err(RecvTimeoutError::Timeout);
        Vec::from_iter(std::iter::from_fn(|| goes_on().then(&request)))
    };
    let (result, outcomes) = thread::scope(|scope| {
        let (traffic, result) = (scope.spawn(traffic), fault());
        drop(running);
        (result, traffic.join().unwrap())
    });
    let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    println!("{} of {} requests failed", failures.len(), outcomes.len());
    assert!(failures.is_empty() && !outcomes.is_empty(), "{:?}", failures.first());
    result
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The README's review, of a Service with the retired visibility label, with a merge patch applied.
pub fn sample(patch: Value) -> Value {
    let mut review = serde_json::from_str(include_str!("../../samples/retired-visibility.json")).unwrap();
    json_patch::merge(&mut review, &patch);
    review
}

#[allow(deprecated, reason = "the server's own")]
pub fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// A client that takes any certificate, as the kubelet's probes do.
pub fn http() -> ureq::Agent {
    let tls = TlsConfig::builder().disable_verification(true).unversioned_rustls_crypto_provider(provider()).build();
    let config = ureq::Agent::config_builder().tls_config(tls).proxy(None).http_status_as_error(false);
    config.timeout_global(Some(Duration::from_secs(120))).build().into()
}

pub type Tls = StreamOwned<ClientConnection, TcpStream>;

/// A new connection, with the certificate verified for `name` against the CAs in `bundle`.
pub fn handshake(port: u16, name: &str, bundle: &[u8]) -> io::Result<Tls> {
    handshake_in(rustls::ALL_VERSIONS, port, name, bundle)
}

pub fn handshake_in(
    versions: &[&'static rustls::SupportedProtocolVersion],
    port: u16,
    name: &str,
    bundle: &[u8],
) -> io::Result<Tls> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(bundle).flatten());
    let config = ClientConfig::builder_with_provider(provider()).with_protocol_versions(versions).unwrap();
    let config = Arc::new(config.with_root_certificates(roots).with_no_client_auth());
    let mut connection = ClientConnection::new(config, name.to_owned().try_into().unwrap()).unwrap();
    let mut socket = TcpStream::connect(("127.0.0.1", port))?;
    socket.set_read_timeout(Some(PATIENCE))?;
    connection.complete_io(&mut socket)?;
    Ok(StreamOwned::new(connection, socket))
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

    /// A figure in Linux's `/proc/PID/status`, such as `VmHWM`.
    pub fn mebibytes(&self, field: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        status.split_once(field).unwrap().1.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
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

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Result<(u16, String), String> {
        let mut response = http().post(self.url(path)).send(body.as_ref()).map_err(|error| error.to_string())?;
        Ok((
            response.status().as_u16(),
            response.body_mut().with_config().read_to_string().map_err(|error| error.to_string())?,
        ))
    }

    /// Whether an ordinary review gets a verdict.
    pub fn answers(&self) -> Result<(), String> {
        let (code, body) = self.post("/resource-validation", sample(serde_json::json!({})).to_string())?;
        if code == 200 { Ok(()) } else { Err(body) }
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

    /// How many of a reconciler's Leases are in that state.
    pub fn leases(&self, reconciler: &str, state: &str) -> f64 {
        self.metric(&format!("leases{{reconciler=\"{reconciler}\",state=\"{state}\"}}"))
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub fn stop(mut self) {
        self.process.signal("TERM");
        assert!(eventually("the server to leave", || self.process.exit_status()).success());
    }
}
