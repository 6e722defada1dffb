//! `kn-usher audit`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::flags::{ClusterFlags, ClusterPolicyFlags, ReleaseFlag, block_on, duration, release};
use super::verdict::{ReportFlags, Verdict};
use crate::check::audit::{Chosen, audit};
use crate::document::syntax::label_selector::LabelSelector;
use crate::document::syntax::names::is_dns_label;
use crate::knative::release::Release;
use crate::rules::guards::Policy;
use crate::world::World;

#[derive(clap::Args)]
pub struct Args {
    /// Only the objects in this namespace. Rights in that one are enough
    #[arg(short, long, value_name = "NS", value_parser = namespace)]
    namespace: Option<String>,

    /// Only the objects with these labels, such as team=shop
    #[arg(short = 'l', long, value_name = "SELECTOR", value_parser = selector)]
    selector: Option<String>,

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
    policy: ClusterPolicyFlags,
}

fn namespace(text: &str) -> Result<String, &'static str> {
    is_dns_label(text).then(|| text.into()).ok_or("expected the name of a namespace")
}

fn selector(text: &str) -> Result<String, String> {
    text.parse::<LabelSelector>().map(|_| text.into())
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let policy = Policy { upgrade_to: args.upgrade_to, ..args.policy.policy()? };
    let (world, grace) = (World::new(&args.knative_namespace, args.release.knative_version), args.grace.try_into()?);
    let [namespace, selector] = [&args.namespace, &args.selector].map(|it| it.as_deref().unwrap_or_default());
    let chosen = Chosen { namespace, selector };
    let audit = block_on(async { audit(&args.cluster.client().await?, world, chosen, &policy, grace).await })?;
    audit.notes.iter().for_each(|note| eprintln!("{note}"));
    let mut verdict = Verdict::default();
    audit.refusals.into_iter().for_each(|refusal| verdict.go_on_after(refusal));
    verdict.report(&audit.outcome, &args.report)
}
