//! Settings from manifests, where there is no cluster to read them from.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::Value;

use crate::api::{Kind, Object};
use crate::config::{self, Settings};
use crate::finding::{Report, Severity};
use crate::json::{Document, Field};

/// For `--config`.
pub fn settings(paths: &[PathBuf]) -> Result<Settings> {
    settings_of(&super::load(paths)?)
}

/// From Knative's ConfigMaps and the `spec.config` of a KnativeServing. Of two for one ConfigMap, the later wins.
pub fn settings_of(objects: &[Value]) -> Result<Settings> {
    let mut settings = Settings::default();
    for object in objects {
        let document = Document::of(object)?;
        for (name, data) in config_maps(document.root()) {
            let mut report = Report::default();
            settings = settings.with(name, data, &mut report);
            if report.has_errors() {
                bail!("{name} is invalid:\n  {}", report.lines(Severity::Error, usize::MAX).join("\n  "));
            }
        }
    }
    Ok(settings)
}

fn config_maps(object: Field<'_>) -> impl Iterator<Item = (&'static str, Field<'_>)> {
    config::NAMES.iter().filter_map(move |name| match object.kind()? {
        Kind::ConfigMap if object.name() == *name => Some((*name, object.get("data"))),
        Kind::KnativeServing => Some((*name, config::section_of(object, name).present()?)),
        _ => None,
    })
}
