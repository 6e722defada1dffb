//! The lines that end a report.

use std::fmt;

use serde::Serialize;

use super::{Outcome, counted};
use crate::finding::Severity;

/// What is left unchecked though it may be Knative's. The names are those of the JSON format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Skipped {
    HelmTemplates,
    OtherTemplates,
    KustomizePatches,
    CloudRunServices,
    LinkedFolders,
}

impl Skipped {
    fn noun(self) -> &'static str {
        match self {
            Self::HelmTemplates => "Helm template",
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
            Self::OtherTemplates => "Render first, and pipe the result to `kn-usher check -`",
            Self::KustomizePatches => "Check what is built: `kustomize build FOLDER | kn-usher check -`",
            Self::CloudRunServices => "To hold one to Knative's rules, name it: `kn-usher check FILE`",
            Self::LinkedFolders => "Links to folders are followed only when named: `kn-usher check LINK`",
        }
    }
}

impl Outcome {
    pub fn skipped_lines(&self) -> impl Iterator<Item = String> {
        const NAMED: usize = 3;
        self.skipped.iter().map(|(what, count)| {
            // These are told by their syntax alone, so the reader should be able to see a wrong guess.
            let names = match what {
                Skipped::OtherTemplates => {
                    let (first, rest) = self.templates.split_at(self.templates.len().min(NAMED));
                    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
                    format!(" ({}{more})", first.join(", "))
                }
                _ => String::new(),
            };
            format!("Skipped {}{names}. {}", counted(*count, what.noun()), what.advice())
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.skipped_lines().try_for_each(|line| writeln!(f, "{line}"))?;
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
        write!(f, "Checked {objects}: {}, {}", counted(errors, "error"), counted(warnings, "warning"))?;
        self.release.map_or(Ok(()), |release| write!(f, " ({release})"))
    }
}
