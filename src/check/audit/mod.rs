//! Runs the guards on what a cluster holds, with the caller's rights.

mod not_ready;

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, ensure};
use jiff::SignedDuration;
use kube::Client;
use kube::runtime::watcher::Config;

use crate::cluster::{self, informers};
use crate::document::Field;
use crate::knative::config::ConfigMap;
use crate::knative::config::detection::{Detected, Source};
use crate::knative::release::Release;
use crate::knative::{Kind, Object};
use crate::report::{Diagnostic, Outcome, Subject};
use crate::rules::Context;
use crate::rules::guards::Policy;
use crate::rules::guards::upgrade::upgrade_skips_releases;
use crate::rules::{Request, Stage, judge};
use crate::sources::essential_faults;
use crate::world::{Entry, World};

#[derive(Default)]
pub struct Audit {
    pub outcome: Outcome,
    /// What the API server refused to list. The audit went on without it.
    pub refusals: Vec<anyhow::Error>,
    /// For standard error.
    pub notes: Vec<String>,
}

/// Fails only if the API server does not answer or know us, or if the upgrade that is asked for is none.
pub async fn audit(client: &Client, empty: World, policy: &Policy, grace: SignedDuration) -> Result<Audit> {
    let guards = || policy.guards_of_stored_objects();
    let judged: BTreeSet<Kind> = guards().flat_map(|guard| guard.judges).copied().collect();
    let read: BTreeSet<Kind> = guards().flat_map(|guard| guard.reads).copied().collect();

    let (mut audit, mut objects) = (Audit::default(), empty);
    audit.list_settings(client, &mut objects).await?;
    let mut world = objects.clone();
    audit.list(client, &judged, &mut objects).await?;
    // Listed after the objects, so that what was made in between is not taken for missing.
    audit.list(client, &read, &mut world).await?;
    if !read.contains(&Kind::KnativeServing) {
        // It only stands in for a ConfigMap that is missing, so to be refused it is no loss.
        informers::list(client, (Kind::KnativeServing, None), "", &mut world).await.ok();
    }

    let (faults, settings) = (essential_faults(world.read_settings()), world.settings.clone());
    audit.notes.extend(faults.map(|fault| format!("warning: going by Knative's defaults, since {fault}")));
    audit.outcome.release = Some(settings.detected());

    if let Some(target) = policy.upgrade_to {
        audit.plan_upgrade(settings.detected(), target, policy)?;
    }

    let context = Context { policy, world: &world };
    for &kind in &judged {
        let mut entries: Vec<_> = objects.store(kind).entries().filter(|entry| !entry.meta.terminating).collect();
        entries.sort_by_key(|entry| &entry.meta.namespace);
        entries.into_iter().for_each(|entry| audit.add_findings(entry, &context));
    }
    audit.add_unready(client, (objects, &judged), policy, grace).await?;
    Ok(audit)
}

impl Audit {
    fn plan_upgrade(&mut self, today: Detected, target: Release, policy: &Policy) -> Result<()> {
        let (release, source, used) = (today.release, today.source, target.nearest_known());
        ensure!(
            target >= release,
            "{target} is no upgrade from Knative {release} ({source}). Give a later release, or today's with --knative-version"
        );
        if source == Source::Default {
            self.notes.push("warning: nothing says which release this cluster runs. Give --knative-version".into());
        }
        if used != target {
            self.notes
                .push(format!("warning: kn-usher does not know Knative {target}. It applies the rules of {used}"));
        }
        let finding = upgrade_skips_releases::check(release, policy);
        self.outcome.diagnostics.extend(finding.map(|finding| Diagnostic::of(&finding)));
        Ok(())
    }

    fn add_findings(&mut self, entry: Entry, context: &Context) {
        let (meta, document) = (entry.meta, entry.document());
        let request = Request::stored(meta.kind, &meta.namespace, document.root());
        let stages = if entry.excerpt.is_some() { Stage::GUARDS } else { &[] };
        let report = judge(context.world.lister(), context.policy, &request, stages).report;
        let subject = Subject::new(meta.kind.api_version(), meta.kind.name(), &meta.namespace, &meta.name);
        let diagnostics = report.findings.iter().map(|it| Diagnostic::of(it).about(&subject, &it.path));
        self.outcome.diagnostics.extend(diagnostics);
        let is_a_namesake = meta.kind == Kind::ConfigMap && *meta.namespace != *context.world.knative_namespace();
        self.outcome.objects += usize::from(meta.kind.is_knatives() && !(is_a_namesake && report.findings.is_empty()));
    }

    async fn list_settings(&mut self, client: &Client, world: &mut World) -> Result<()> {
        let api = cluster::api_of::<false>(client, Kind::ConfigMap, world.knative_namespace());
        let keep = |object: Field| _ = ConfigMap::named(object.name()).map(|_| world.insert(Kind::ConfigMap, object));
        if let Err(error) = informers::each(&api, Config::default(), keep).await {
            world.lacks_settings = true;
            self.refusals.push(refusal(Kind::ConfigMap, &error)?);
        }
        Ok(())
    }

    async fn list(&mut self, client: &Client, kinds: &BTreeSet<Kind>, world: &mut World) -> Result<()> {
        for selection @ (kind, _) in kinds.iter().copied().flat_map(informers::selections) {
            let note = match informers::list(client, selection, "", world).await {
                Ok(false) if kind == Kind::Service => {
                    format!(
                        "warning: this cluster does not serve {}. Is Knative Serving installed?",
                        kind.api_version()
                    )
                }
                Ok(_) => continue,
                Err(error) => match refusal(kind, &error)? {
                    // Knative's own were listed in its namespace.
                    _ if kind == Kind::ConfigMap => continue,
                    _ if kind.is_optional() => {
                        format!("note: you may not list {} in all namespaces, so the guards do without", kind.plural())
                    }
                    refusal if self.refusals.iter().any(|it| it.to_string() == refusal.to_string()) => continue,
                    refusal => {
                        self.refusals.push(refusal);
                        continue;
                    }
                },
            };
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        Ok(())
    }
}

/// An error that leaves out one kind. Any other ends the audit.
fn refusal(kind: Kind, error: &kube::Error) -> Result<anyhow::Error> {
    let described = anyhow!(cluster::cause(error)).context(format!("cannot list {}", kind.plural()));
    if cluster::code(error).is_some_and(|code| code != 401) { Ok(described) } else { Err(described) }
}
