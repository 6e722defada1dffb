//! A server under measurement, and what the kernel knows of it.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hyper::Uri;
use tempfile::TempDir;

/// `USER_HZ`, the unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);
/// For the server to start and fill its caches, before its idle memory is read.
const SETTLE: Duration = Duration::from_secs(3);

pub struct Server {
    pub name: &'static str,
    pub url: Uri,
    pid: u32,
    started: Option<(Child, TempDir)>,
}

impl Server {
    pub fn peer(url: Uri, pid: u32) -> Self {
        Self { name: "peer", url, pid, started: None }
    }

    /// With its default logging, into a file.
    pub async fn start(binary: &Path) -> Result<Self> {
        Self::spawn("kn-usher", Command::new(binary).args(["serve", "--listen"])).await
    }

    /// The command is given its address as one more argument.
    pub async fn spawn(name: &'static str, command: &mut Command) -> Result<Self> {
        let (folder, address) = (TempDir::new()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?);
        let log = folder.path().join("log");
        command.arg(address.to_string()).env("KN_USHER_CERT_DIR", folder.path());
        let mut child = command.stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?;
        tokio::time::sleep(SETTLE).await;
        ensure!(child.try_wait()?.is_none(), "the server did not start: {}", fs::read_to_string(log)?);
        let server =
            Self { name, url: format!("https://{address}").parse()?, pid: child.id(), started: Some((child, folder)) };
        // The lists of a large cluster take longer.
        let mut earlier = Duration::ZERO;
        while server.cpu()? > earlier + 10 * TICK {
            earlier = server.cpu()?;
            tokio::time::sleep(SETTLE).await;
        }
        Ok(server)
    }

    /// User and system time, of all threads.
    pub fn cpu(&self) -> Result<Duration> {
        let stat = self.read("stat")?;
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        Ok(TICK * after_name.split_whitespace().skip(11).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?)
    }

    pub fn mebibytes(&self, field: &str) -> Result<f64> {
        let status = self.read("status")?;
        let line = status.lines().find(|line| line.starts_with(field));
        Ok(line.and_then(|line| line.split_whitespace().nth(1)).context("no such field")?.parse::<f64>()? / 1024.0)
    }

    fn read(&self, file: &str) -> Result<String> {
        fs::read_to_string(format!("/proc/{}/{file}", self.pid))
            .with_context(|| format!("there is no process {}", self.pid))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.started {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}
