//! `kn-usher audit`

use std::process::ExitCode;

use anyhow::Result;

use super::flags::{ClusterFlags, PolicyFlags, ReleaseFlag, block_on};
use super::verdict::{ReportFlags, Verdict};
use crate::audit::audit;

#[derive(clap::Args)]
pub struct Args {
    /// Where Knative's ConfigMaps are
    #[arg(long, value_name = "NS", default_value = "knative-serving")]
    knative_namespace: String,

    #[command(flatten)]
    release: ReleaseFlag,

    #[command(flatten)]
    report: ReportFlags,

    #[command(flatten)]
    cluster: ClusterFlags,

    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let policy = args.policy.policy(&args.knative_namespace);
    let audit = block_on(async { audit(&args.cluster.client().await?, &policy, args.release.knative_version).await })?;
    audit.notes.iter().for_each(|note| eprintln!("{note}"));
    let mut verdict = Verdict::default();
    audit.refusals.into_iter().for_each(|refusal| _ = verdict.readable::<()>(Err(refusal)));
    verdict.report(&audit.outcome, &args.report)
}
