//! `kn-usher audit`

use std::process::ExitCode;

use anyhow::{Context as _, Result};
use kube::Client;
use kube::runtime::watcher::Config;

use super::flags::{ClusterFlags, PolicyFlags, ReleaseFlag, block_on};
use super::verdict::{ReportFlags, Verdict};
use crate::api::{Kind, Object};
use crate::cluster;
use crate::config::detection::Clues;
use crate::config::{self, Settings};
use crate::finding::{Report, Rule};
use crate::json::Field;
use crate::manifest::lay_over;
use crate::report::{Diagnostic, Outcome, Stage, Subject};
use crate::rules::guards::{self, Context, Policy};
use crate::rules::{Request, leftovers};
use crate::snapshot::{
    Configuration, CoreService, DomainClaim, Excerpt, KnativeServing, Revision, Route, Snapshot, Tabled,
};

/// In the order of the report.
const JUDGED: [Kind; 6] =
    [Kind::KnativeServing, Kind::Service, Kind::Route, Kind::Configuration, Kind::Revision, Kind::DomainMapping];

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
    block_on(audit(args))
}

async fn audit(args: &Args) -> Result<ExitCode> {
    let policy = args.policy.policy(&args.knative_namespace);
    let mut reader = Reader { client: args.cluster.client().await?, verdict: Verdict::default() };

    let (mut objects, mut config_maps) = (Vec::new(), Vec::new());
    reader
        .each_of(Kind::ConfigMap, &args.knative_namespace, |object| {
            if config::NAMES.contains(&object.name()) {
                objects.push((Kind::ConfigMap, Excerpt::of(object)));
                // The items of a core kind's list do not say what they are.
                config_maps.push(
                    serde_json::json!({"kind": "ConfigMap", "metadata": object.metadata(), "data": object.get("data")}),
                );
            }
        })
        .await?;
    for kind in JUDGED {
        reader.each_of(kind, "", |object| objects.push((kind, Excerpt::of(object)))).await?;
    }
    // Listed after the objects, so that a Route made in between is not taken for one that is gone.
    let snapshot = reader.snapshot(&policy).await?;
    let servings = objects.iter().filter(|(kind, _)| *kind == Kind::KnativeServing);
    let version = servings.filter_map(|(_, serving)| Clues::version_of(serving.document().root())).next();
    let settings = Settings::of_flag(args.release.knative_version).with_clues(|clues| clues.knative_serving = version);
    let (settings, faults) = lay_over(settings, &config_maps);
    faults.iter().for_each(|fault| eprintln!("warning: going by Knative's defaults, since {fault}"));

    let (context, mut outcome) =
        (Context { settings: &settings, policy: &policy, snapshot: &snapshot }, Outcome::default());
    for (kind, excerpt) in &objects {
        judge(*kind, excerpt.document().root(), &context, &mut outcome);
    }
    outcome.release = Some(settings.detected());
    reader.stored_versions(&mut outcome).await?;
    reader.verdict.report(&outcome, &args.report)
}

fn judge(kind: Kind, object: Field, context: &Context, outcome: &mut Outcome) {
    if object.is_terminating() {
        return;
    }
    let mut report = Report::default();
    guards::check(&Request::create(kind, object.namespace(), object), context, &mut report);
    if kind == Kind::Revision {
        leftovers::stale_holds(object, context.snapshot, &mut report);
    }
    outcome.objects += 1;
    add(
        outcome,
        &report,
        Stage::StaleHold,
        &Subject::new(&kind.api_version(), kind.name(), object.namespace(), object.name()),
    );
}

fn add(outcome: &mut Outcome, report: &Report, stage: Stage, subject: &Subject) {
    let diagnostics = report.findings.iter().map(|it| Diagnostic::of(it, stage).about(subject, &it.path));
    outcome.diagnostics.extend(diagnostics);
}

struct Reader {
    client: Client,
    verdict: Verdict,
}

impl Reader {
    /// What the API server refuses is named, and the audit goes on. If it does not answer or know us, the audit ends.
    fn listed<T: Default>(&mut self, plural: &str, result: kube::Result<T>) -> Result<T> {
        let is_partial = result.as_ref().err().and_then(cluster::code).is_some_and(|code| code != 401);
        let result =
            result.map_err(|error| anyhow::anyhow!(cluster::cause(&error))).context(format!("cannot list {plural}"));
        if is_partial { Ok(self.verdict.readable(result).unwrap_or_default()) } else { result }
    }

    async fn each_of(&mut self, kind: Kind, namespace: &str, visit: impl FnMut(Field)) -> Result<()> {
        let api =
            cluster::api(&self.client, &cluster::resource(&kind.api_version(), kind.name(), kind.plural()), namespace);
        let result = cluster::each(&api, Config::default(), visit).await;
        if kind == Kind::Service && matches!(result, Ok(false)) {
            eprintln!("warning: this cluster does not serve {}. Is Knative Serving installed?", kind.api_version());
        }
        self.listed(kind.plural(), result).map(drop)
    }

    async fn snapshot(&mut self, policy: &Policy) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        self.fill::<KnativeServing>(&mut snapshot).await?;
        self.fill::<Route>(&mut snapshot).await?;
        self.fill::<DomainClaim>(&mut snapshot).await?;
        self.fill::<CoreService>(&mut snapshot).await?;
        if policy.is_on(Rule::ConfigurationInUse) {
            self.fill::<Configuration>(&mut snapshot).await?;
            self.fill::<Revision>(&mut snapshot).await?;
        }
        Ok(snapshot)
    }

    async fn fill<T: Tabled>(&mut self, snapshot: &mut Snapshot) -> Result<()> {
        let result = cluster::list::<T>(&self.client, "", snapshot).await;
        self.listed(T::PLURAL, result)
    }

    async fn stored_versions(&mut self, outcome: &mut Outcome) -> Result<()> {
        let (api_version, kind) = ("apiextensions.k8s.io/v1", "CustomResourceDefinition");
        let resource = cluster::resource(api_version, kind, "customresourcedefinitions");
        let visit = |definition: Field| {
            if definition.name().ends_with(".knative.dev") {
                let mut report = Report::default();
                leftovers::stored_versions(definition, &mut report);
                add(outcome, &report, Stage::StoredVersion, &Subject::new(api_version, kind, "", definition.name()));
            }
        };
        let result = cluster::each(&cluster::api(&self.client, &resource, ""), Config::default(), visit).await;
        self.listed(&resource.plural, result).map(drop)
    }
}
