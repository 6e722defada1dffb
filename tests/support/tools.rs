//! Finds etcd, Helm and the Kubernetes programs, or installs them.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

const PACKAGES: [&str; 5] =
    ["etcd", "kubernetes-server=1.34", "kubernetes-client=1.34", "kubernetes-helm=4", "kustomize=5"];

fn find(program: &str) -> Option<PathBuf> {
    let folder = |variable| env::var_os(variable).map(PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    // GitHub's runners have conda under $CONDA, and not on PATH.
    let conda = folder("CONDA").into_iter().flat_map(|conda| [conda.join("condabin"), conda.join("bin")]);
    let folders = folder("KUBEBUILDER_ASSETS").into_iter().chain(env::split_paths(&path)).chain(conda);
    folders.map(|folder| folder.join(program)).find(|file| file.is_file())
}

pub fn tool(program: &str) -> Command {
    let mut command = Command::new(find(program).or_else(|| Some(installed()?.join(program))).unwrap_or_else(|| {
        panic!(
            "the cluster tests need {program}. Put it on PATH or in $KUBEBUILDER_ASSETS, or install micromamba, mamba or \
             conda, with which they fetch it from conda-forge"
        )
    }));
    // All are written in Go. Collecting garbage less often saves a fifth of their time.
    command.env("GOGC", "400");
    command
}

/// The folder that has every program, or `None` with nothing to install them with.
fn installed() -> Option<PathBuf> {
    // A changed list gets a folder of its own, as other tests may be running programs from the old one.
    let name = format!("tools-{:08x}", crc32fast::hash(PACKAGES.concat().as_bytes()));
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let (lock, complete) = (File::create(prefix.with_extension("lock")).unwrap(), prefix.join("complete"));
    lock.lock().unwrap();
    if !complete.exists() {
        let mut command = Command::new(["micromamba", "mamba", "conda"].into_iter().find_map(find)?);
        std::fs::remove_dir_all(&prefix).unwrap_or_default();
        command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        let output = command.arg(&prefix).args(PACKAGES).output().unwrap();
        assert!(output.status.success(), "cannot install {PACKAGES:?}: {}", String::from_utf8_lossy(&output.stderr));
        File::create(complete).unwrap();
    }
    Some(prefix.join("bin"))
}
