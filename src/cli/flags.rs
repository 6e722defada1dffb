//! Flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use jiff::SignedDuration;
use kube::Client;

use super::project::Project;
use crate::cluster::client;
use crate::finding::Level;
use crate::knative::release::Release;
use crate::rules::guards::routing::ingress_class_typo;
use crate::rules::guards::{Policy, Selector};
use crate::sources::files::Entry;

#[derive(clap::Args)]
#[command(next_help_heading = "Guards")]
pub struct PolicyFlags {
    /// Set the level of a rule, a group of rules or all to off, warn or deny. Repeatable
    #[arg(long = "rule", env = "KN_USHER_RULES", value_name = "ID=LEVEL", value_delimiter = ',', value_parser = rule_level)]
    rules: Vec<(Selector, Level)>,

    /// Turn every denial by a guard into a warning
    #[arg(long, env = "KN_USHER_WARN_ONLY", value_parser = BoolishValueParser::new())]
    warn_only: bool,

    /// The class for a new KnativeServing that names neither a class nor a plugin
    #[arg(long, env = "INGRESS_CLASS", value_name = "CLASS", value_parser = ingress_class)]
    default_ingress_class: Option<String>,
}

impl PolicyFlags {
    pub fn policy(&self) -> Policy {
        Policy {
            levels: self.rules.iter().copied().collect(),
            warn_only: self.warn_only,
            default_ingress_class: self.default_ingress_class.clone(),
            ..Policy::default()
        }
    }
}

/// For the commands that look at a cluster, and so at no repository's `kn-usher.toml`.
#[derive(clap::Args)]
pub struct ClusterPolicyFlags {
    #[command(flatten)]
    pub flags: PolicyFlags,

    /// A kn-usher.toml, for its [rules] and [[namespaces]]
    #[arg(long = "policy", env = "KN_USHER_POLICY", value_name = "FILE", help_heading = "Guards")]
    pub file: Option<PathBuf>,
}

impl ClusterPolicyFlags {
    pub fn policy(&self) -> Result<Policy> {
        let Some(file) = &self.file else { return Ok(self.flags.policy()) };
        let project = Entry::named(file).read().and_then(|source| Project::parse(&source));
        Ok(project.context("cannot use --policy")?.policy(self.flags.policy()))
    }
}

fn rule_level(text: &str) -> Result<(Selector, Level), String> {
    let (id, level) = text.split_once('=').ok_or("expected ID=LEVEL, such as host-too-long=warn")?;
    Ok((id.trim().parse()?, level.trim().parse()?))
}

/// A near miss would be written into every new KnativeServing, and then denied.
pub fn ingress_class(text: &str) -> Result<String, String> {
    ingress_class_typo::fault_in(text.trim()).map_or(Ok(text.trim().to_owned()), |fault| Err(fault.line().to_string()))
}

#[derive(clap::Args)]
pub struct ReleaseFlag {
    /// Knative Serving's release, such as 1.21 [default: from its ConfigMaps or KnativeServing, else the newest]
    #[arg(long, env = "KN_USHER_KNATIVE_VERSION", value_name = "VERSION", value_parser = release)]
    pub knative_version: Option<Release>,
}

pub fn release(text: &str) -> Result<Release, String> {
    let (oldest, newest) = (Release::OLDEST, Release::NEWEST);
    Release::parse(text)
        .ok_or(format!("expected a release of Knative from {oldest} to {newest}, such as {newest} or v{newest}.0"))
}

pub fn duration(text: &str) -> Result<Duration, String> {
    const TEN_YEARS: Duration = Duration::from_hours(87_600);
    let duration = text.parse::<SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    duration
        .filter(|duration| *duration <= TEN_YEARS)
        .ok_or("expected a duration such as 90s, 5m or 24h, of ten years at most".into())
}

/// Finds a cluster as kubectl does.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// The kubeconfig to use [default: $KUBECONFIG, else ~/.kube/config, else the Pod's account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The context in it [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl ClusterFlags {
    pub async fn client(&self) -> Result<Client> {
        client::find(self.kubeconfig.as_deref(), self.context.as_deref())
    }
}

/// For commands that do one thing at a time.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}
