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

    pub fn line(self, count: usize) -> String {
        format!("Skipped {}. {}", counted(count, self.noun()), self.advice())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.skipped.iter().try_for_each(|(what, count)| writeln!(f, "{}", what.line(*count)))?;
        if self.baselined > 0 {
            writeln!(f, "Left out {} that the baseline has", counted(self.baselined, "finding"))?;
        }
        if self.fixed > 0 {
            writeln!(f, "Fixed {}", counted(self.fixed, "finding"))?;
        }
        if let fixable @ 1.. = self.diagnostics.iter().filter(|diagnostic| diagnostic.fixable).count() {
            writeln!(f, "--fix can mend {}, and --diff shows how", counted(fixable, "finding"))?;
        }
        let (errors, warnings) = (self.count(Severity::Error), self.count(Severity::Warning));
        let objects = counted(self.objects, "Knative object");
        write!(f, "Checked {objects}: {}, {}", counted(errors, "error"), counted(warnings, "warning"))?;
        self.release.map_or(Ok(()), |release| write!(f, " ({release})"))
    }
}
