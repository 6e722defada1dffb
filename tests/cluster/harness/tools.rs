//! Finds etcd and the Kubernetes programs, or installs them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

const PACKAGES: [&str; 3] = ["etcd", "kubernetes-server=1.34", "kubernetes-client=1.34"];

fn prefix() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("control-plane")
}

fn find(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from).into_iter().chain(env::split_paths(&path));
    folders.chain([prefix().join("bin")]).map(|folder| folder.join(program)).find(|file| file.is_file())
}

pub fn tool(program: &str) -> Command {
    static INSTALL: Once = Once::new();
    if find(program).is_none() {
        INSTALL.call_once_force(|_| install());
    }
    // Another test may be half way through installing it.
    if find(program).is_some_and(|file| file.starts_with(prefix())) {
        INSTALL.call_once_force(|_| ());
    }
    Command::new(find(program).unwrap_or_else(|| {
        panic!(
            "the cluster tests need {program}. Put it on PATH or in $KUBEBUILDER_ASSETS, or install micromamba, mamba or \
             conda, with which they fetch it from conda-forge"
        )
    }))
}

fn install() {
    let Some(installer) = ["micromamba", "mamba", "conda"].into_iter().find_map(find) else { return };
    let mut command = Command::new(installer);
    command
        .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(prefix());
    let output = command.args(PACKAGES).output().unwrap();
    assert!(output.status.success(), "cannot install {PACKAGES:?}: {}", String::from_utf8_lossy(&output.stderr));
}
