//! `--cert-dir`: a pair in two files, as cert-manager mounts it or as we make it for development.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::{Issued, Pair, Served};
use crate::cluster::LastComplaint;

pub const CERTIFICATE: &str = "tls.crt";
pub const KEY: &str = "tls.key";
pub const AUTHORITY: &str = "ca.crt";

/// The longest that macOS accepts.
const LIFETIME: Duration = Duration::from_hours(824 * 24);
/// Polled, because the kubelet swaps a mounted folder by a symbolic link, which file watches miss.
const POLL: Duration = Duration::from_secs(1);

/// Makes a pair for loopback if the folder has neither file.
pub fn open(folder: &Path) -> Result<Pair> {
    if !folder.join(CERTIFICATE).exists() && !folder.join(KEY).exists() {
        make(folder).with_context(|| {
            format!("cannot make certificates in {}. Give --cert-dir a writable folder", folder.display())
        })?;
        tracing::info!(folder = %folder.display(), "made a development certificate");
    }
    let pair = read(folder).with_context(|| {
        format!(
            "cannot use the pair in {}. Correct it, or remove {CERTIFICATE} and {KEY} to get a new one",
            folder.display()
        )
    })?;
    if let Some(fault) = pair.out_of_date(Timestamp::now()) {
        tracing::warn!(
            folder = %folder.display(),
            "the certificate {fault}. Renew it, or remove {CERTIFICATE} and {KEY} to get a new one"
        );
    }
    Ok(pair)
}

fn make(folder: &Path) -> Result<()> {
    let issued = Issued::new(&["localhost", "127.0.0.1", "::1"].map(String::from), LIFETIME)?;
    fs::create_dir_all(folder)?;
    // A temporary file is readable by its owner alone from the start.
    let mut key = tempfile::NamedTempFile::new_in(folder)?;
    key.write_all(issued.key.as_bytes())?;
    key.persist_noclobber(folder.join(KEY))?;
    fs::write(folder.join(AUTHORITY), issued.authority)?;
    Ok(fs::write(folder.join(CERTIFICATE), issued.certificate)?)
}

fn read(folder: &Path) -> Result<Pair> {
    let file = |name| fs::read(folder.join(name)).with_context(|| format!("cannot read {name}"));
    Pair::read(&file(CERTIFICATE)?, &file(KEY)?)
}

/// Serves each new pair that appears. One that is broken, half written or out of date leaves the last in place.
pub async fn follow(folder: PathBuf, mut current: Pair, served: Arc<Served>) {
    let mut last_complaint = LastComplaint::default();
    loop {
        tokio::time::sleep(POLL).await;
        let found = successor(&folder, &current);
        let complaint = found.as_ref().err().map(|error| format!("{error:#}"));
        if let Some(cause) = last_complaint.news(complaint) {
            tracing::warn!(folder = %folder.display(), "keeping the certificate in memory: {cause}");
        }
        if let Ok(Some(pair)) = found {
            served.switch_to(&pair);
            current = pair;
        }
    }
}

fn successor(folder: &Path, current: &Pair) -> Result<Option<Pair>> {
    let pair = read(folder)?;
    if let Some(fault) = pair.out_of_date(Timestamp::now()) {
        bail!("{CERTIFICATE} {fault}. Renew it");
    }
    Ok(Some(pair).filter(|pair| !pair.is_same_as(current)))
}
