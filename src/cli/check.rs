//! `kn-usher check`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};

use super::flags::{PolicyFlags, ReleaseFlag};
use super::project::{Project, SearchFlags};
use super::verdict::{ReportFlags, Verdict, tell};
use crate::check::{Options, check, fix};
use crate::finding::Severity;
use crate::knative::config::detection;
use crate::report::{Diagnostic, Format, Outcome, Skipped, baseline, counted, diff, write_text};
use crate::rules::guards::Policy;
use crate::rules::guards::files::nothing_checked;
use crate::sources::files::{Source, is_standard_input, name_of};
use crate::sources::{self, triage};
use crate::world::World;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Make the fixes that are certain, and report what is left
    #[arg(long)]
    fix: bool,

    /// Print those fixes as a diff and change nothing. Exits with 1 if there are any
    #[arg(long, conflicts_with_all = ["format", "write_baseline"])]
    diff: bool,

    #[command(flatten)]
    search: SearchFlags,

    /// The name of standard input in the findings [default: from Helm's "# Source:" comments]
    #[arg(long, value_name = "NAME")]
    stdin_filename: Option<PathBuf>,

    /// Leave out the findings that this file records
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Record today's findings in this file, for --baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,

    /// Exit with 1 if the inputs hold no Knative object
    #[arg(long)]
    fail_on_empty: bool,

    /// Leave out the guards: give the verdict of Knative alone
    #[arg(long)]
    stock_only: bool,

    /// The cluster's ConfigMaps or KnativeServing, as a file or folder. Wins over those among the inputs
    #[arg(long, value_name = "PATH")]
    config: Vec<PathBuf>,

    /// The namespace of objects that name none [default: default]
    #[arg(short, long, value_name = "NS")]
    namespace: Option<String>,

    /// Where Knative's ConfigMaps are
    #[arg(long, value_name = "NS", default_value = "knative-serving")]
    knative_namespace: String,

    #[command(flatten)]
    release: ReleaseFlag,

    #[command(flatten)]
    report: ReportFlags,

    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let reads_input = args.paths.iter().any(|path| is_standard_input(path));
    ensure!(
        !(args.fix && !args.diff && reads_input),
        "standard input cannot be rewritten. Use --diff to see the fixes"
    );
    args.write_baseline.as_deref().map(baseline::ensure_replaceable).transpose()?;
    let project = Project::find()?;
    let options = args.options(&project)?;
    let accepted = args.baseline.as_ref().or(project.baseline.as_ref()).filter(|_| args.write_baseline.is_none());
    let mut accepted = accepted.map(|path| baseline::read(path)).transpose()?;

    let mut verdict = Verdict::default();
    let listing = args.search.search(&project)?.list(&args.paths);
    let linked_folders = listing.linked_folders;
    let mut sources = Vec::from_iter(triage::read(listing).into_iter().filter_map(|source| verdict.readable(source)));
    for input in sources.iter_mut().filter(|source| is_standard_input(&source.entry.path)) {
        args.stdin_filename.iter().for_each(|name| input.entry.path.clone_from(name));
    }

    let mut outcome = match (args.diff, args.fix) {
        (true, _) => print_fixes(&sources, &options, &mut verdict)?,
        (_, true) => write_fixes(sources, &options, &mut verdict),
        _ => check(&sources, &options),
    };
    outcome.skip(Skipped::LinkedFolders, linked_folders);
    outcome.is_piped = reads_input;
    if args.release.knative_version.is_none() && project.knative_version.is_some() {
        outcome.release.iter_mut().for_each(|release| release.source = detection::Source::Project);
    }
    if let Some(path) = &args.write_baseline {
        accepted = record(path, &outcome, &mut verdict)?;
    }
    accepted.into_iter().for_each(|accepted| accepted.subtract_from(&mut outcome));
    outcome.diagnostics.extend(args.emptiness(&outcome, &options.policy));
    if !args.diff {
        return verdict.report(&outcome, &args.report);
    }
    let [errors, warnings] =
        [(Severity::Error, "error"), (Severity::Warning, "warning")].map(|(it, noun)| counted(outcome.count(it), noun));
    tell(format_args!("Would fix {}, and leave {errors} and {warnings}", counted(outcome.fixed, "finding")));
    verdict.weigh(&outcome, &args.report);
    Ok(verdict.exit_code())
}

impl Args {
    fn options(&self, project: &Project) -> Result<Options> {
        let paths = if self.config.is_empty() { &project.config } else { &self.config };
        let (config, foreign) = sources::load_config(paths, &self.knative_namespace)?;
        for name in foreign {
            tell(format_args!(
                "note: --config has a {name} that is not Knative Serving's. If it is, give --knative-namespace"
            ));
        }
        let release = self.release.knative_version.or(project.knative_version);
        sources::configure(&mut World::new(&self.knative_namespace, release), &config)?;
        let policy = project.policy(self.policy.policy());
        Ok(Options {
            policy,
            knative_namespace: self.knative_namespace.clone(),
            stock_only: self.stock_only,
            release,
            namespace: self.namespace.as_ref().or(project.namespace.as_ref()).cloned(),
            config,
            describes_fixes: self.report.format == Format::Sarif,
        })
    }

    /// A hook is often given nothing of Knative's, and a broken file has an error of its own.
    fn emptiness(&self, outcome: &Outcome, policy: &Policy) -> Option<Diagnostic> {
        let guard = &nothing_checked::GUARD;
        let is_wanted = self.fail_on_empty || policy.is_on(guard) && !self.search.skip_unrelated;
        let severity = if self.fail_on_empty { Severity::Error } else { policy.severity(guard, Severity::Warning) };
        let message = say!(
            "nothing was checked, as the inputs hold no Knative object",
            "In a folder, only .yaml, .yml and .json \
                       files that are not hidden, ignored or excluded are read. Name any other file or folder"
        );
        (is_wanted && outcome.objects == 0 && outcome.count(Severity::Error) == 0)
            .then(|| Diagnostic::new(guard.rule(), severity, message))
    }
}

/// Part of a run would drop the findings of the rest from the baseline, as would a pipe whose producer has failed.
fn record(path: &Path, outcome: &Outcome, verdict: &mut Verdict) -> Result<Option<baseline::Allowance>> {
    let is_empty = outcome.objects == 0 && outcome.diagnostics.is_empty() && path.exists();
    if verdict.is_incomplete || is_empty {
        let cause = if verdict.is_incomplete { "a file could not be read or written" } else { "nothing was checked" };
        return Ok(verdict.readable(Err(anyhow!("the baseline {} was not written, as {cause}", name_of(path)))));
    }
    baseline::write(path, outcome)?;
    baseline::read(path).map(Some)
}

fn print_fixes(sources: &[Source], options: &Options, verdict: &mut Verdict) -> Result<Outcome> {
    let (mut outcome, mended) = fix(sources, options);
    for (source, file) in sources.iter().zip(mended) {
        let Some(text) = file.text else { continue };
        write_text(&file.remarks, &mut anstream::stderr().lock()).unwrap_or_default();
        let name = source.name();
        match diff(source, &text) {
            Some(diff) => {
                super::print(diff.text)?;
                if diff.context == 0 {
                    tell(format_args!("note: {name} has a Secret next to a change, so git apply needs --unidiff-zero"));
                }
            }
            None => tell(format_args!("note: the diff of {name} is left out, as it would show a Secret. Use --fix")),
        }
        outcome.fixed += file.count;
        verdict.failed = true;
    }
    Ok(outcome)
}

fn write_fixes(mut sources: Vec<Source>, options: &Options, verdict: &mut Verdict) -> Outcome {
    let ((outcome, mended), mut fixed, mut is_as_planned) = (fix(&sources, options), 0, true);
    for (source, file) in sources.iter_mut().zip(mended) {
        let Some(text) = file.text else { continue };
        if verdict.readable(source.replace(&text)).is_some() {
            write_text(&file.remarks, &mut anstream::stderr().lock()).unwrap_or_default();
            tell(format_args!("Rewrote {}", source.name()));
            (source.text, fixed) = (text, fixed + file.count);
        } else {
            is_as_planned = false;
        }
    }
    Outcome { fixed, ..if is_as_planned { outcome } else { check(&sources, options) } }
}
