//! Copies a Git revision into a temporary folder. It reads objects only: no index, work tree, filter or hook.

use std::fs;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::files::MAX_MEBIBYTES;

/// A generator can read a file of any name, but no object is larger than this.
const MAX_OTHER_BYTES: u64 = 3 << 20;
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

pub struct Checkout {
    _folder: TempDir,
    /// What stands for the working folder.
    pub working: PathBuf,
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder)
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_NO_LAZY_FETCH", "1")
        .args(["-c", "core.fsmonitor=false"]);
    git
}

fn ask(folder: &Path, arguments: &[&str]) -> Result<String> {
    let output = git(folder).args(arguments).output().context("cannot run git")?;
    ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}

pub fn check_out(revision: &str) -> Result<Checkout> {
    let top = PathBuf::from(ask(Path::new("."), &["rev-parse", "--show-toplevel"])?);
    let tree = ask(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")])
        .with_context(|| format!("there is no revision {revision:?}. In a shallow clone, fetch it first"))?;
    let (folder, mut links) = (tempfile::tempdir()?, Vec::new());
    let working = folder.path().join(ask(Path::new("."), &["rev-parse", "--show-prefix"])?);
    copy_tree(&top, &tree, folder.path(), &mut links)?;
    // `helm dependency build` leaves archives that no revision has.
    let archives =
        ask(&top, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", "*charts/*.tgz"])?;
    for name in archives.split_terminator('\0') {
        fs::copy(top.join(name), with_parents(folder.path().join(name))?)?;
    }
    [&working, &folder.path().join(".git")].into_iter().try_for_each(fs::create_dir_all)?;
    // Last, so that nothing is written through one.
    #[cfg(unix)]
    for (target, link) in links {
        std::os::unix::fs::symlink(target, link)?;
    }
    Ok(Checkout { _folder: folder, working })
}

fn with_parents(file: PathBuf) -> Result<PathBuf> {
    file.parent().map(fs::create_dir_all).transpose()?;
    Ok(file)
}

fn copy_tree(repository: &Path, tree: &str, into: &Path, links: &mut Vec<(String, PathBuf)>) -> Result<()> {
    let (listing, mut files, mut wanted) =
        (ask(repository, &["ls-tree", "-rlz", tree])?, Vec::new(), tempfile::tempfile()?);
    for (about, name) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
        let ([mode, _, id, size], path) = (&Vec::from_iter(about.split_whitespace())[..], Path::new(name)) else {
            continue;
        };
        ensure!(path.components().all(|it| matches!(it, Component::Normal(_))), "the revision has the path {name:?}");
        let is_a_manifest =
            path.extension().is_some_and(|it| ["yaml", "yml", "json", "tgz"].iter().any(|known| it == *known));
        let limit = if is_a_manifest { MAX_MEBIBYTES << 20 } else { MAX_OTHER_BYTES };
        if *mode == SUBMODULE && repository.join(path).join(".git").exists() {
            copy_tree(&repository.join(path), id, &into.join(path), links).with_context(|| format!("in {name}"))?;
        } else if let Some(size) = size.parse::<u64>().ok().filter(|size| *size <= limit) {
            writeln!(wanted, "{id}")?;
            files.push((*mode == LINK, size, with_parents(into.join(path))?));
        }
    }
    wanted.rewind()?;
    let mut child = git(repository).args(["cat-file", "--batch"]).stdin(wanted).stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(child.stdout.take().context("git gives no output")?);
    for (is_link, size, file) in files {
        // Each has a line before it, and a line end after it.
        let (mut head, mut bytes) = (String::new(), Vec::new());
        output.read_line(&mut head)?;
        ensure!(head.trim_end().ends_with(&format!(" {size}")), "git cannot read {}", head.trim_end());
        output.by_ref().take(size + 1).read_to_end(&mut bytes)?;
        bytes.pop();
        if is_link { links.push((String::from_utf8_lossy(&bytes).into(), file)) } else { fs::write(file, bytes)? }
    }
    ensure!(child.wait()?.success(), "git cannot read the revision");
    Ok(())
}
