//! Runs the real kustomize, and learns from it which file each object came from.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::Kustomization;
use crate::document::yaml;
use crate::sources::program::{self, Obstacle};
use crate::sources::{documents_of, files, triage};

const ORIGIN: &str = "config.kubernetes.io/origin";

/// Each object that a guard can read, as JSON, with the file that it came from, or else the kustomization's own.
pub fn build(root: &Kustomization, allows_remote: bool) -> Result<Vec<(PathBuf, String)>, Obstacle> {
    let wrapper = wrap(&root.folder).map_err(|cause| Obstacle::Failed(format!("no temporary folder: {cause}")))?;
    let mut folder = wrapper.path().canonicalize().unwrap_or_default();
    let output = match run(&folder, allows_remote) {
        // The user should read kustomize's words on their own folder.
        Err(Obstacle::Failed(_)) => {
            folder.clone_from(&root.folder);
            run(&folder, allows_remote)
        }
        output => output,
    }?;
    let text = String::from_utf8_lossy(&output);
    let documents = yaml::split(&text).into_iter().flatten().map(|span| &text[span]);
    let objects = documents.filter(|it| !triage::is_foreign(it)).map(|document| match documents_of(document) {
        Some(mut objects) if objects.len() == 1 => {
            let file = take_origin(&mut objects[0]).and_then(|path| folder.join(path).canonicalize().ok());
            (file.unwrap_or_else(|| root.file.clone()), objects[0].to_string())
        }
        _ => (root.file.clone(), document.to_owned()),
    });
    Ok(objects.collect())
}

/// Only a kustomization can ask for origins, and the user's is not ours to change.
fn wrap(folder: &Path) -> std::io::Result<tempfile::TempDir> {
    let wrapper = tempfile::tempdir()?;
    let base = files::relative(&wrapper.path().canonicalize()?, folder);
    let kustomization = json!({"resources": [base.to_string_lossy()], "buildMetadata": ["originAnnotations"]});
    fs::write(wrapper.path().join("kustomization.yaml"), kustomization.to_string())?;
    Ok(wrapper)
}

/// Without further flags, neither runs a plugin, a function or Helm.
fn run(folder: &Path, allows_remote: bool) -> Result<Vec<u8>, Obstacle> {
    // The origins cost kustomize a fifth more. To collect its garbage less often wins that back, for twice its heap.
    let garbage = std::env::var_os("GOGC").unwrap_or("300".into());
    let run =
        |name, verb| program::run(name, Command::new(name).arg(verb).arg(folder).env("GOGC", &garbage), allows_remote);
    match run("kustomize", "build") {
        Err(missing @ Obstacle::Missing(_)) => {
            run("kubectl", "kustomize").map_err(|it| if matches!(it, Obstacle::Missing(_)) { missing } else { it })
        }
        output => output,
    }
}

fn take_origin(object: &mut Value) -> Option<String> {
    let metadata = object.get_mut("metadata")?.as_object_mut()?;
    let annotations = metadata.get_mut("annotations")?.as_object_mut()?;
    let origin = annotations.remove(ORIGIN)?;
    if annotations.is_empty() {
        metadata.remove("annotations");
    }
    let origin = documents_of(origin.as_str()?)?.pop().filter(|it| it["repo"].is_null())?;
    Some(origin["path"].as_str().or(origin["configuredIn"].as_str())?.into())
}
