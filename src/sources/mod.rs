//! Manifests in files: finding them, building them, reading them as kubectl does, and rewriting them.

pub mod deployment;
pub mod files;
pub mod git;
mod helm;
pub mod identity;
pub mod kustomize;
mod program;
mod repository;
pub mod rewrite;
mod settings;
pub mod triage;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde_json::Value;

pub use kustomize::Builds;
pub use repository::Repository;
pub use settings::{configure, essential_faults};

use crate::document::yaml;
use crate::knative::Kind;
use crate::knative::config;
use crate::sources::files::{Entry, Search};

/// For `check --config`: the objects, and the names of the ConfigMaps that were left out as another project's.
pub fn load_config(paths: &[PathBuf], knative_namespace: &str) -> Result<(Vec<Value>, Vec<String>)> {
    let mut foreign = Vec::new();
    let objects = load(paths, |object| {
        let name = object.metadata("name");
        let is_a_namesake = object.kind == Kind::ConfigMap.name() && config::NAMES.contains(&name);
        let is_foreign = is_a_namesake && identity::of(object, knative_namespace).is_none();
        foreign.extend(is_foreign.then(|| name.to_owned()));
        !is_foreign
    })?;
    Ok((objects, foreign))
}

/// The wanted objects in those files and folders, with Lists flattened.
pub fn load(paths: &[PathBuf], mut is_wanted: impl FnMut(&yaml::Object) -> bool) -> Result<Vec<Value>> {
    let mut objects = Vec::new();
    for entry in Search::default().list(paths).entries {
        let source = entry?.read()?;
        for span in yaml::split(&source.text) {
            let document = span.and_then(|span| yaml::parse(&source.text, span)).map_err(|broken| {
                let line = source.text[..broken.span.start].matches('\n').count() + 1;
                anyhow!("{}:{line}: {}", source.name(), broken.message)
            })?;
            objects
                .extend(document.objects().iter().filter(|object| is_wanted(object)).map(|object| object.to_value()));
        }
    }
    Ok(objects)
}

/// `None` if any of them cannot be read.
fn documents_in(file: &Path) -> Option<Vec<Value>> {
    documents_of(&file.is_file().then(|| Entry::named(file).read().ok())??.text)
}

fn documents_of(text: &str) -> Option<Vec<Value>> {
    let documents = yaml::split(text).into_iter().map(|span| Some(yaml::parse(text, span.ok()?).ok()?.to_value()));
    documents.filter(|document| *document != Some(Value::Null)).collect()
}
