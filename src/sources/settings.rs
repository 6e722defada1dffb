//! Settings from manifests, where there is no cluster to read them from.

use anyhow::{Result, bail};
use serde_json::Value;

use crate::finding::Severity;
use crate::world::{Invalid, World};

/// For `--config`. Settings that cannot be read would make every verdict a guess, so they are an error.
pub fn configure(world: &mut World, manifests: &[Value]) -> Result<()> {
    match essential_faults(world.configure(manifests)).next() {
        Some(fault) => bail!(fault),
        None => Ok(()),
    }
}

/// In words, for the ConfigMaps that our own verdicts depend on.
pub fn essential_faults(invalid: Invalid) -> impl Iterator<Item = String> {
    let essential = invalid.into_iter().filter(|(map, _)| map.is_essential());
    essential
        .map(|(map, report)| format!("{map} is invalid:\n  {}", report.lines(Severity::Error, usize::MAX).join("\n  ")))
}
