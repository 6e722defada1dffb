//! `kn-usher migrate`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::project::{Project, SearchFlags};
use super::verdict::{Verdict, tell, tell_of};
use crate::check::migrate::{migrate, separated};
use crate::finding::Severity;
use crate::report::{Outcome, Skipped, counted};
use crate::sources::files::{Source, is_standard_input};
use crate::sources::{Builds, triage};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input [default with --check: .]
    #[arg(required_unless_present = "check", value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Rewrite the files, instead of printing them
    #[arg(short, long)]
    in_place: bool,

    /// Change and print nothing, and exit with 1 if a file would change
    #[arg(long, conflicts_with = "in_place")]
    check: bool,

    #[command(flatten)]
    search: SearchFlags,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let reads_input = args.paths.iter().any(|path| is_standard_input(path));
    ensure!(!(args.in_place && reads_input), "standard input cannot be rewritten. Leave out --in-place");
    let paths = if args.paths.is_empty() { vec![".".into()] } else { args.paths.clone() };
    let listing = args.search.search(&Project::find()?)?.list(&paths);
    let (mut verdict, mut outcome) = (Verdict::default(), Outcome::default());
    outcome.skip(Skipped::LinkedFolders, listing.linked_folders);

    let mut stream =
        (!args.in_place && !args.check).then_some(Stream { is_alone: listing.entries.len() == 1, separator: "" });
    let builds = Builds::around(listing.entries.iter().flatten());
    for entry in listing.entries {
        // A stream must have every file.
        let is_wanted = |source: &Source| stream.is_some() || source.entry.is_named || source.text.contains("knative");
        let Some(Some(source)) = verdict.readable(entry.and_then(|entry| entry.read_if(is_wanted))) else { continue };
        if !source.entry.is_named && triage::is_helm_template(&source) {
            outcome.skip(Skipped::HelmTemplates, 1);
            stream.iter_mut().try_for_each(|stream| stream.print(&source, &source.text))?;
            continue;
        }
        let is_only_shown = stream.is_some() && source.entry.is_named;
        let migration = migrate(&source, (!is_only_shown).then_some(&builds));
        migration.skipped.iter().for_each(|what| outcome.skip(*what, 1));
        if migration.skips_templates {
            outcome.skip_template(source.name());
        }
        tell_of(&migration.diagnostics);
        verdict.failed |= migration.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        if let Some(stream) = &mut stream {
            stream.print(&source, &migration.text)?;
        } else if migration.migrated == 0 {
            continue;
        } else if args.check {
            tell(format_args!("Would rewrite {}", source.name()));
        } else if verdict.readable(source.replace(&migration.text)).is_some() {
            tell(format_args!("Rewrote {}", source.name()));
        } else {
            continue;
        }
        outcome.objects += migration.migrated;
    }
    outcome.skipped_lines().for_each(tell);
    let rest = if verdict.failed { ". What has an error is as it was" } else { "" };
    let verb = if args.check { "Would migrate" } else { "Migrated" };
    tell(format_args!("{verb} {}{rest}", counted(outcome.objects, "object")));
    verdict.failed |= args.check && outcome.objects > 0;
    Ok(verdict.exit_code())
}

/// Several files on standard output, as one stream of documents.
struct Stream {
    is_alone: bool,
    separator: &'static str,
}

impl Stream {
    fn print(&mut self, source: &Source, text: &str) -> Result<()> {
        let text = if self.is_alone { text.into() } else { separated(text) };
        let file = source.undecodable.as_deref().unwrap_or(text.as_bytes());
        let separator = std::mem::replace(&mut self.separator, if file.ends_with(b"\n") { "---\n" } else { "\n---\n" });
        super::print([separator.as_bytes(), file].concat()).map(drop)
    }
}
