//! `kn-usher check`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};

use super::flags::PolicyFlags;
use super::inputs::InputFlags;
use super::project::Project;
use super::verdict::{ReportFlags, Verdict, tell, tell_of};
use crate::check::{Options, check, fix};
use crate::finding::Severity;
use crate::knative::config::detection;
use crate::report::{Diagnostic, Format, Outcome, baseline, counted, diff};
use crate::rules::guards::Policy;
use crate::rules::guards::files::nothing_checked;
use crate::sources::deployment::Deployment;
use crate::sources::files::{Source, is_standard_input, name_of};

#[derive(clap::Args)]
// The Action gives some flags that its user may give too.
#[command(args_override_self = true)]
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
    inputs: InputFlags,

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

    /// Exit with 1 if a kustomization or a chart that can hold Knative's objects was not built
    #[arg(long)]
    fail_on_unbuilt: bool,

    /// Leave out the guards: give the verdict of Knative alone
    #[arg(long)]
    stock_only: bool,

    #[command(flatten)]
    report: ReportFlags,

    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let reads_input = args.paths.iter().any(|path| is_standard_input(path));
    let rewrites = args.fix && !args.diff;
    ensure!(!(rewrites && reads_input), "standard input cannot be rewritten. Use --diff to see the fixes");
    args.write_baseline.as_deref().map(baseline::ensure_replaceable).transpose()?;
    let project = Project::find()?;
    let (stock_only, describes_fixes) = (args.stock_only, args.report.format == Format::Sarif);
    let options = Options { stock_only, describes_fixes, ..args.inputs.options(&project, &args.policy)? };
    let accepted = args.baseline.as_ref().or(project.baseline.as_ref()).filter(|_| args.write_baseline.is_none());
    let mut accepted = accepted.map(|path| baseline::read(path)).transpose()?;

    let mut verdict = Verdict::default();
    let load = || args.inputs.load(&project, &args.paths);
    let mut deployment = load()?;
    deployment.errors.drain(..).for_each(|error| verdict.go_on_after(error));
    for input in deployment.sources.iter_mut().filter(|source| is_standard_input(&source.entry.path)) {
        args.stdin_filename.iter().for_each(|name| input.entry.path.clone_from(name));
    }

    let mut outcome = match (args.diff, args.fix) {
        (true, _) => print_fixes(&deployment, &options, &mut verdict)?,
        (_, true) => write_fixes(&deployment, load, &options, &mut verdict)?,
        _ => check(&deployment, &options),
    };
    outcome.is_piped = reads_input;
    verdict.failed |= args.fail_on_unbuilt && deployment.has_unbuilt;
    if args.inputs.release.knative_version.is_none() {
        let named = outcome.releases.iter_mut().filter(|it| it.source == detection::Source::Flag);
        named.for_each(|it| it.source = detection::Source::Project);
    }
    if let Some(path) = &args.write_baseline {
        let is_partial = deployment.is_partial || deployment.has_failed_builds || args.inputs.environment.is_some();
        accepted = record(path, &outcome, is_partial, &mut verdict)?;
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
    /// A hook is often given nothing of Knative's, and a broken file has an error of its own.
    fn emptiness(&self, outcome: &Outcome, policy: &Policy) -> Option<Diagnostic> {
        let guard = &nothing_checked::GUARD;
        let is_wanted = self.fail_on_empty || policy.is_on(guard) && !self.inputs.search.skip_unrelated;
        let severity = if self.fail_on_empty { Severity::Error } else { policy.severity(guard, Severity::Warning) };
        let message = say!(
            "nothing was checked, as the inputs hold no Knative object",
            "In a folder, only .yaml, .yml and .json files that are not hidden, ignored or excluded are read. \
             Name any other file or folder"
        );
        (is_wanted && outcome.objects == 0 && outcome.count(Severity::Error) == 0)
            .then(|| Diagnostic::new(guard.rule(), severity, message))
    }
}

/// Part of a run would drop the findings of the rest from the baseline, as would a pipe whose producer has failed.
fn record(
    path: &Path,
    outcome: &Outcome,
    is_partial: bool,
    verdict: &mut Verdict,
) -> Result<Option<baseline::Allowance>> {
    let is_empty = outcome.objects == 0 && outcome.diagnostics.is_empty();
    let causes = [
        (verdict.is_incomplete, "a file could not be read or written"),
        (path.exists() && is_empty, "nothing was checked"),
        (path.exists() && is_partial, "an environment was left out, or its build failed"),
    ];
    if let Some((_, cause)) = causes.iter().find(|(holds, _)| *holds) {
        return Ok(verdict.readable(Err(anyhow!("the baseline {} was not written, as {cause}", name_of(path)))));
    }
    baseline::write(path, outcome)?;
    baseline::read(path).map(Some)
}

fn print_fixes(deployment: &Deployment, options: &Options, verdict: &mut Verdict) -> Result<Outcome> {
    let (mut outcome, mended) = fix(deployment, options);
    outcome.unread_lines().for_each(tell);
    for (source, file) in mended.into_iter().map(|(position, file)| (&deployment.sources[position], file)) {
        tell_of(&file.remarks);
        let name = source.name();
        match diff(source, &file.text) {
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

/// What is reported afterwards is what `load` then finds, with each build made again.
fn write_fixes(
    deployment: &Deployment,
    load: impl Fn() -> Result<Deployment>,
    options: &Options,
    verdict: &mut Verdict,
) -> Result<Outcome> {
    let ((mut outcome, mended), mut fixed) = (fix(deployment, options), 0);
    let has_builds = deployment.sources.iter().any(Source::is_made);
    let mut is_as_planned = mended.is_empty() || !has_builds;
    for (source, file) in mended.into_iter().map(|(position, file)| (&deployment.sources[position], file)) {
        if verdict.readable(source.replace(&file.text)).is_some() {
            tell_of(&file.remarks);
            tell(format_args!("Rewrote {}", source.name()));
            fixed += file.count;
        } else {
            is_as_planned = false;
        }
    }
    if !is_as_planned {
        let deployment = load()?;
        // Only `fix` says why a finding is left.
        let (left, mended) = fix(&deployment, options);
        outcome = if mended.is_empty() { left } else { check(&deployment, options) };
    }
    Ok(Outcome { fixed, ..outcome })
}
