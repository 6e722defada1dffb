//! `kn-usher audit`

use std::process::ExitCode;

use anyhow::Result;

use super::flags::{ClusterFlags, PolicyFlags, ReleaseFlag, block_on, release};
use super::verdict::{ReportFlags, Verdict};
use crate::api::release::Release;
use crate::audit::audit;
use crate::rules::guards::Policy;

#[derive(clap::Args)]
pub struct Args {
    /// Where Knative's ConfigMaps are
    #[arg(long, value_name = "NS", default_value = "knative-serving")]
    knative_namespace: String,

    #[command(flatten)]
    release: ReleaseFlag,

    /// Also say what an upgrade to this release of Knative would break
    #[arg(long, value_name = "VERSION", value_parser = release)]
    upgrade_to: Option<Release>,

    #[command(flatten)]
    report: ReportFlags,

    #[command(flatten)]
    cluster: ClusterFlags,

    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let policy = Policy { upgrade_to: args.upgrade_to, ..args.policy.policy(&args.knative_namespace) };
    let audit = block_on(async { audit(&args.cluster.client().await?, &policy, args.release.knative_version).await })?;
    audit.notes.iter().for_each(|note| eprintln!("{note}"));
    let mut verdict = Verdict::default();
    audit.refusals.into_iter().for_each(|refusal| _ = verdict.readable::<()>(Err(refusal)));
    verdict.report(&audit.outcome, &args.report)
}
