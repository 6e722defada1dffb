//! Manifests in files: reading them as kubectl does, checking them, rewriting them, and reporting on them.

mod source;
mod identity;
mod rewrite;
pub mod report;
mod settings;
pub mod check;
pub mod migrate;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde_json::Value;

pub use settings::{lay_over, settings, settings_of};
pub use source::Source;

use crate::json::yaml;

/// Every object in those files and folders, with Lists flattened.
pub fn load(paths: &[PathBuf]) -> Result<Vec<Value>> {
    let mut objects = Vec::new();
    for source in Source::read_all(paths) {
        let source = source?;
        for span in yaml::split(&source.text) {
            let document = span.and_then(|span| yaml::parse(&source.text, span)).map_err(|broken| {
                let line = source.text[..broken.span.start].matches('\n').count() + 1;
                anyhow!("{}:{line}: {}", source.name(), broken.message)
            })?;
            objects.extend(document.objects().iter().map(|object| object.to_value()));
        }
    }
    Ok(objects)
}
