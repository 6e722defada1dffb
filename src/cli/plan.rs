//! `kn-usher plan`

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::flags::{ClusterFlags, PolicyFlags, block_on};
use super::inputs::InputFlags;
use super::project::Project;
use super::verdict::{Verdict, tell, to_stdout};
use crate::check::{Options, plan};
use crate::report::plan::Format;
use crate::sources::deployment::Deployment;
use crate::sources::files::{self, is_standard_input, name_of};
use crate::sources::git;

#[derive(clap::Args)]
pub struct Args {
    /// The files and folders after the change, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Compare with this Git revision [default: with the cluster]
    #[arg(long, value_name = "REF", conflicts_with_all = ["before", "kubeconfig", "context"])]
    since: Option<String>,

    /// Compare with this folder or file: a copy of the working folder, or of the paths
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    before: Option<PathBuf>,

    /// How to print the effects
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    inputs: InputFlags,

    #[command(flatten)]
    cluster: ClusterFlags,

    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (mut project, working) = (Project::find()?, Path::new(".").canonicalize()?);
    let options = args.inputs.options(&project, &args.policy)?;
    let before =
        args.before.as_ref().map(|it| it.canonicalize().with_context(|| format!("cannot read {}", name_of(it))));
    let before = before.transpose()?;
    // A copy that lies among the paths is no part of them.
    let is_around =
        |before: &&PathBuf| args.paths.iter().flat_map(|it| it.canonicalize()).any(|it| it.starts_with(before));
    before.iter().filter(|it| !is_around(it)).for_each(|it| project.leave_out(it));
    let after = complete(args.inputs.load(&project, &args.paths)?)?;

    let from_here = |path: &PathBuf| path.canonicalize().map_or(path.clone(), |real| files::relative(&working, &real));
    let paths = Vec::from_iter(
        args.paths.iter().map(|it| if it.is_absolute() { Path::new(".").join(from_here(it)) } else { it.clone() }),
    );
    let compare_in = |folder: &Path| {
        ensure!(
            !paths.iter().any(|it| is_standard_input(it)),
            "standard input has no earlier form. Give its file to --before"
        );
        env::set_current_dir(folder)?;
        let earlier = args.load_earlier(&project, &paths, &options);
        env::set_current_dir(&working)?;
        let (before, its_options) = earlier.context("before the change")?;
        plan::between((&before, &its_options), (&after, &options))
    };
    let is_a_copy = |folder: &Path| {
        paths.iter().all(|it| !is_standard_input(it) && !it.starts_with("..") && folder.join(it).exists())
    };
    let plan = match (&args.since, &args.before) {
        (Some(revision), _) => compare_in(&git::check_out(revision)?.working)?,
        (_, Some(folder)) if folder.is_dir() && is_a_copy(folder) => compare_in(folder)?,
        (_, Some(path)) => {
            let before = complete(args.inputs.load(&Project::find()?, std::slice::from_ref(path))?)?;
            plan::between((&before, &options), (&after, &options))?
        }
        _ => block_on(async { plan::against_cluster(&args.cluster.client().await?, &after, &options).await })?,
    };
    plan.outcome.unread_lines().filter(|_| args.format == Format::Json).for_each(tell);
    to_stdout(|out| plan.write(args.format, out))?;
    Ok(Verdict { failed: plan.has_failed(), is_incomplete: false }.exit_code())
}

impl Args {
    /// From the working folder, which lacks whatever the change adds.
    fn load_earlier(&self, later: &Project, paths: &[PathBuf], options: &Options) -> Result<(Deployment, Options)> {
        let (project, paths) = (later.earlier()?, Vec::from_iter(paths.iter().filter(|it| it.exists()).cloned()));
        let deployment = complete(self.inputs.load_as(&project, &paths, true)?)?;
        // `--config` may name a file that is in no revision.
        let release = self.inputs.release.knative_version.or(project.knative_version);
        let own =
            self.inputs.options(&project, &self.policy).unwrap_or_else(|_| Options { release, ..options.clone() });
        Ok((deployment, own))
    }
}

/// The objects of a file that cannot be read would look deleted.
fn complete(mut deployment: Deployment) -> Result<Deployment> {
    deployment.errors.pop().map_or(Ok(deployment), Err)
}
