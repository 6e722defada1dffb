//! `kn-usher check`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::flags::{PolicyFlags, ReleaseFlag};
use super::verdict::{ReportFlags, Verdict};
use crate::files::Source;
use crate::manifest;
use crate::manifest::check::{Options, check};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Leave out the guards: give the verdict of Knative alone
    #[arg(long)]
    stock_only: bool,

    /// The cluster's ConfigMaps or KnativeServing, as a file or folder. Wins over those among the inputs
    #[arg(long, value_name = "PATH")]
    config: Vec<PathBuf>,

    /// The namespace of objects that name none
    #[arg(short, long, value_name = "NS", default_value = "default")]
    namespace: String,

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
    let (config, foreign) = manifest::load_config(&args.config, &args.knative_namespace)?;
    for name in foreign {
        eprintln!("note: --config has a {name} that is not Knative Serving's. If it is, give --knative-namespace");
    }
    // Settings that cannot be read would make every verdict a guess.
    let release = args.release.knative_version;
    manifest::settings_of(&config, release)?;
    let policy = args.policy.policy(&args.knative_namespace);
    let options = Options { policy, stock_only: args.stock_only, release, namespace: args.namespace.clone(), config };

    let mut verdict = Verdict::default();
    let sources: Vec<Source> = Source::read_all(&args.paths).filter_map(|source| verdict.readable(source)).collect();
    verdict.report(&check(&sources, &options), &args.report)
}
