//! `kn-usher audit`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::flags::{ClusterFlags, PolicyFlags, ReleaseFlag, block_on, duration, release};
use super::verdict::{ReportFlags, Verdict};
use crate::check::audit::audit;
use crate::knative::release::Release;
use crate::rules::guards::Policy;
use crate::world::World;

#[derive(clap::Args)]
pub struct Args {
    /// Where Knative's ConfigMaps are
    #[arg(long, value_name = "NS", default_value = "knative-serving")]
    knative_namespace: String,

    /// How long an object may be unready before the rule not-ready reports it
    #[arg(long, env = "KN_USHER_GRACE", value_name = "DURATION", default_value = "60s", value_parser = duration)]
    grace: Duration,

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
    let policy = Policy { upgrade_to: args.upgrade_to, ..args.policy.policy() };
    let (world, grace) = (World::new(&args.knative_namespace, args.release.knative_version), args.grace.try_into()?);
    let audit = block_on(async { audit(&args.cluster.client().await?, world, &policy, grace).await })?;
    audit.notes.iter().for_each(|note| eprintln!("{note}"));
    let mut verdict = Verdict::default();
    audit.refusals.into_iter().for_each(|refusal| _ = verdict.readable::<()>(Err(refusal)));
    verdict.report(&audit.outcome, &args.report)
}
