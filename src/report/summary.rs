//! The lines that end a report.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{Outcome, counted, first_few};
use crate::document::syntax::OneLine;
use crate::finding::Severity;

/// What is left unchecked though it may be Knative's. The names are those of the JSON format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Skipped {
    HelmTemplates,
    IdleTemplates,
    OtherTemplates,
    KustomizePatches,
    CloudRunServices,
    OwnedObjects,
    LinkedFolders,
}

impl Skipped {
    fn noun(self) -> &'static str {
        match self {
            Self::HelmTemplates | Self::IdleTemplates => "Helm template",
            Self::OwnedObjects => "dumped object",
            Self::OtherTemplates => "template",
            Self::KustomizePatches => "kustomize patch",
            Self::CloudRunServices => "Cloud Run service",
            Self::LinkedFolders => "linked folder",
        }
    }

    /// For the findings in one that the user has named.
    pub fn note(self) -> String {
        let advice = match self {
            Self::CloudRunServices => "Cloud Run has rules of its own, so this may hold for Knative only",
            _ => self.advice(),
        };
        format!("This is a {}. {advice}", self.noun())
    }

    fn advice(self) -> &'static str {
        match self {
            Self::HelmTemplates => "Check the rendered chart: `helm template . | kn-usher check -`",
            Self::IdleTemplates => {
                "With these values, nothing is rendered. Name others under [[environments]] in kn-usher.toml"
            }
            Self::OwnedObjects => "What a controller owns is checked only when named: `kn-usher check FILE`",
            Self::OtherTemplates => "Render first, and pipe the result to `kn-usher check -`",
            Self::KustomizePatches => "Check what is built: `kustomize build FOLDER | kn-usher check -`",
            Self::CloudRunServices => "To hold one to Knative's rules, name it: `kn-usher check FILE`",
            Self::LinkedFolders => "Links to folders are followed only when named: `kn-usher check LINK`",
        }
    }
}

impl Outcome {
    /// One for each cause.
    pub fn unread_lines(&self) -> impl Iterator<Item = String> {
        let mut by_cause = BTreeMap::<_, Vec<_>>::new();
        self.unread.iter().for_each(|(path, cause)| by_cause.entry(cause).or_default().push(path.clone()));
        by_cause
            .into_iter()
            .map(|(cause, paths)| format!("Not built or read: {} ({})", first_few(&paths), OneLine(cause)))
    }

    pub fn skipped_lines(&self) -> impl Iterator<Item = String> {
        self.skipped.iter().map(|(what, count)| {
            // These are told by their syntax alone, so the reader should be able to see a wrong guess.
            let names = match what {
                Skipped::OtherTemplates => format!(" ({})", first_few(&self.templates)),
                _ => String::new(),
            };
            format!("Skipped {}{names}. {}", counted(*count, what.noun()), what.advice())
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.unread_lines().chain(self.skipped_lines()).try_for_each(|line| writeln!(f, "{line}"))?;
        if self.insecure > 0 {
            let objects = counted(self.insecure, "object");
            writeln!(
                f,
                "Knative would warn of the securityContext in {objects}. --rule insecure-defaults=warn lists them"
            )?;
        }
        if self.baselined > 0 {
            writeln!(f, "Left out {} that the baseline has", counted(self.baselined, "finding"))?;
        }
        if self.fixed > 0 {
            writeln!(f, "Fixed {}", counted(self.fixed, "finding"))?;
        }
        if let fixable @ 1.. = self.diagnostics.iter().filter(|diagnostic| diagnostic.fixable).count() {
            let fixable = counted(fixable, "finding");
            match self.is_piped {
                true => writeln!(f, "--diff shows how to mend {fixable}")?,
                false => writeln!(f, "--fix can mend {fixable}, and --diff shows how")?,
            }
        }
        let (errors, warnings) = (self.count(Severity::Error), self.count(Severity::Warning));
        let objects = counted(self.objects, "Knative object");
        let across =
            if self.environments > 1 { format!(" in {} environments", self.environments) } else { String::new() };
        write!(f, "Checked {objects}{across}: {}, {}", counted(errors, "error"), counted(warnings, "warning"))?;
        let releases = Vec::from_iter(self.releases.iter().map(ToString::to_string));
        if releases.is_empty() { Ok(()) } else { write!(f, " ({})", releases.join("; ")) }
    }
}
