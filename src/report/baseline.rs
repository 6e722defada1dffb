//! The findings that a repository has chosen to live with, so that only new ones fail.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::{Diagnostic, Outcome, name_of};
use crate::finding::Severity;
use crate::sources::files::{self, Entry, STANDARD_INPUT_NAME};

const VERSION: u32 = 1;

/// What stays the same when lines move, items change places, or a release rewords a message.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Identity {
    /// From the baseline's own folder.
    file: String,
    object: String,
    field: String,
    rule: String,
    severity: String,
}

impl Identity {
    fn of_any_name(&self) -> Self {
        Self { object: format!("{}/*", self.object.split('/').next().unwrap_or_default()), ..self.clone() }
    }

    /// A baseline from 0.2.0 has Knative's warning on a securityContext under `knative`.
    fn with_todays_rule(self) -> Self {
        let is_that_warning =
            self.rule == "knative" && self.severity == "warning" && self.field.ends_with(".securityContext");
        if is_that_warning { Self { rule: "insecure-defaults".into(), ..self } } else { self }
    }
}

#[derive(Serialize, Deserialize)]
struct Accepted {
    #[serde(flatten)]
    identity: Identity,
    count: usize,
}

#[derive(Serialize, Deserialize)]
struct Baseline {
    version: u32,
    findings: Vec<Accepted>,
}

/// Findings name their files from the working folder, and a baseline from its own.
struct Frame {
    working: PathBuf,
    own: PathBuf,
}

impl Frame {
    fn of(baseline: &Path) -> Result<Self> {
        let own = std::path::absolute(baseline)?.parent().unwrap_or(baseline).canonicalize()?;
        Ok(Self { working: Path::new(".").canonicalize()?, own })
    }

    fn identity(&self, diagnostic: &Diagnostic) -> Option<Identity> {
        let file = &diagnostic.location.as_ref()?.file;
        let object = diagnostic.object.as_ref().map(|object| object.full_name()).unwrap_or_default();
        Some(Identity {
            file: if file == STANDARD_INPUT_NAME { file.clone() } else { self.relative(file) },
            object,
            field: diagnostic.field_in_any_item(),
            rule: diagnostic.rule.id.into(),
            severity: name_of(diagnostic.severity).into(),
        })
    }

    fn relative(&self, file: &str) -> String {
        files::name_of(&files::relative(&self.own, &files::joined(&self.working, Path::new(file))))
    }
}

/// When its name is forgotten, the flag takes the first manifest for the baseline.
pub fn ensure_replaceable(path: &Path) -> Result<()> {
    let is_a_baseline = |text: &str| {
        text.trim().is_empty() || serde_json::from_str(text).is_ok_and(|it: Baseline| it.version == VERSION)
    };
    ensure!(
        !path.is_file() || is_a_baseline(&Entry::named(path).read()?.text),
        "{} is no baseline, so --write-baseline does not replace it. Name another file, or delete this one",
        files::name_of(path)
    );
    Ok(())
}

/// Records every finding that is in a file.
pub fn write(path: &Path, outcome: &Outcome) -> Result<()> {
    let write = || {
        let (frame, mut counts) = (Frame::of(path)?, BTreeMap::new());
        for identity in outcome.diagnostics.iter().filter_map(|diagnostic| frame.identity(diagnostic)) {
            *counts.entry(identity).or_default() += 1;
        }
        let findings = counts.into_iter().map(|(identity, count)| Accepted { identity, count }).collect();
        files::write(path, (serde_json::to_string_pretty(&Baseline { version: VERSION, findings })? + "\n").as_bytes())
    };
    write().with_context(|| format!("cannot write the baseline {}", files::name_of(path)))
}

pub struct Allowance {
    frame: Frame,
    counts: BTreeMap<Identity, usize>,
}

pub fn read(path: &Path) -> Result<Allowance> {
    let source =
        Entry::named(path).read().map_err(|cause| anyhow!("{cause:#}. Make a baseline with --write-baseline"))?;
    let read = || {
        let baseline: Baseline = serde_json::from_str(&source.text)?;
        ensure!(baseline.version == VERSION, "it has version {}, and this kn-usher knows {VERSION}", baseline.version);
        let counts = baseline.findings.into_iter().map(|it| (it.identity.with_todays_rule(), it.count)).collect();
        Ok(Allowance { frame: Frame::of(path)?, counts })
    };
    read().with_context(|| format!("{} is no baseline. Make one with --write-baseline", files::name_of(path)))
}

impl Allowance {
    /// Leaves out as many findings of each identity as were recorded.
    pub fn subtract_from(mut self, outcome: &mut Outcome) {
        let before = outcome.diagnostics.len();
        let take = |left: Option<&mut usize>| left.filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        outcome
            .diagnostics
            .retain(|it| !take(self.frame.identity(it).and_then(|identity| self.counts.get_mut(&identity))));
        // What was accepted as an error is accepted as a warning. An overlay may give the object any name.
        let mut rest = BTreeMap::<_, usize>::new();
        for (identity, count) in self.counts {
            *rest.entry(identity.of_any_name()).or_default() += count;
            *rest.entry(identity).or_default() += count;
        }
        outcome.diagnostics.retain(|diagnostic| {
            let Some(own) = self.frame.identity(diagnostic) else { return true };
            let own = if diagnostic.environments.is_empty() { own } else { own.of_any_name() };
            !take(rest.get_mut(&own))
                && !take(rest.get_mut(&Identity { severity: name_of(Severity::Error).into(), ..own }))
        });
        outcome.baselined = before - outcome.diagnostics.len();
    }
}
