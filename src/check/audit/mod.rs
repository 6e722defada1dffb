//! Runs the guards on what a cluster holds, with the caller's rights.

mod not_ready;
mod reading;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use jiff::SignedDuration;
use kube::Client;

pub use self::reading::Chosen;
use crate::cluster::informers;
use crate::finding::Rule;
use crate::knative::config::detection::{Detected, Source};
use crate::knative::release::Release;
use crate::knative::{Kind, Object};
use crate::report::{Diagnostic, Outcome};
use crate::rules::guards::namespace::namespace_default;
use crate::rules::guards::upgrade::upgrade_skips_releases;
use crate::rules::guards::{Guard, Policy, waivers};
use crate::rules::{Context, Endpoint, Origin, Request, Stage, judge};
use crate::sources::essential_faults;
use crate::world::{Entry, World};

#[derive(Default)]
pub struct Audit {
    pub outcome: Outcome,
    /// What the API server refused to list. The audit went on without it.
    pub refusals: Vec<anyhow::Error>,
    /// For standard error.
    pub notes: Vec<String>,
    /// What was refused, and is no great loss.
    unlisted: BTreeSet<&'static str>,
}

/// Fails only if the API server does not answer or know us, or if the upgrade that is asked for is none.
pub async fn audit(
    client: &Client,
    empty: World,
    chosen: Chosen<'_>,
    policy: &Policy,
    grace: SignedDuration,
) -> Result<Audit> {
    let defaults = Some(&namespace_default::GUARD).filter(|guard| policy.is_on_anywhere(guard));
    let guards = || policy.guards_of_stored_objects().chain(defaults);
    let judged: BTreeSet<Kind> = guards().flat_map(|guard| guard.judges).copied().collect();
    let read: BTreeSet<Kind> = guards().flat_map(|guard| guard.reads).copied().collect();

    let (mut audit, mut world) = (Audit::default(), empty.clone());
    audit.list_settings(client, chosen, &mut world).await?;
    let mut objects = if chosen.is_everything() { world.clone() } else { empty };
    if world.lacks_settings && !chosen.namespace.is_empty() {
        // Only the URL in its status can then tell that an object is public.
        objects = objects.keeping_whole_objects();
    }
    audit.list_judged(client, &judged, chosen, &mut objects).await?;
    // Listed after the objects, so that what was made in between is not taken for missing.
    audit.list_read(client, &read, chosen.namespace, &mut world).await?;
    if policy.has_selectors() {
        audit.read_labels(client, chosen.namespace, &mut world).await?;
    }
    if !read.contains(&Kind::KnativeServing) {
        // It only stands in for a ConfigMap that is missing, so to be refused it is no loss.
        informers::list(client, (Kind::KnativeServing, None), "", &mut world).await.ok();
    }

    if !audit.unlisted.is_empty() {
        let kinds = Vec::from_iter(audit.unlisted.iter().copied()).join(", ");
        audit.notes.push(format!("note: you may not list {kinds} in all namespaces, so the guards do without"));
    }

    let (faults, release) = (essential_faults(world.read_settings()), world.settings.detected());
    audit.notes.extend(faults.map(|fault| format!("warning: going by Knative's defaults, since {fault}")));
    audit.outcome.add_release(release);

    if let Some(target) = policy.upgrade_to {
        audit.plan_upgrade(release, target, policy)?;
    }

    let context = Context { policy, world: &world };
    for &kind in &judged {
        let mut entries: Vec<_> = objects.store(kind).entries().filter(|entry| !entry.meta.terminating).collect();
        entries.sort_by_key(|entry| &entry.meta.namespace);
        entries.into_iter().for_each(|entry| audit.add_findings(entry, &context));
    }
    audit.add_unready(client, (objects, &judged), chosen, &context, grace).await?;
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
        let run = |stages| judge(context.world.lister(), context.policy, &request, stages).report;
        let mut report = run(if entry.excerpt.is_some() { Stage::GUARDS } else { &[] });
        if entry.excerpt.is_some() && namespace_default::GUARD.judges.contains(&meta.kind) {
            report.append(run(&[Stage::Webhook(Endpoint::Mutate)]));
        }
        // Knative copies a Service's annotations to what it makes.
        if meta.kind != Kind::Revision && meta.controlled_by(Kind::Service).is_none() {
            self.list_waivers(&request, &report.waived, context);
        }
        let diagnostics =
            report.findings.iter().map(|it| Diagnostic::of_stored(it, meta.kind, &meta.namespace, &meta.name));
        self.outcome.diagnostics.extend(diagnostics);
        let is_a_namesake = meta.kind == Kind::ConfigMap && *meta.namespace != *context.world.knative_namespace();
        self.outcome.objects += usize::from(meta.kind.is_knatives() && !(is_a_namesake && report.findings.is_empty()));
    }

    /// A waiver is called idle only if its rule had all that it needs to speak.
    fn list_waivers(&mut self, request: &Request, waived: &[Rule], context: &Context) {
        let (world, Request { kind, namespace, object, .. }) = (context.world.lister(), *request);
        for guard in waivers(object).filter_map(|id| Guard::all().find(|guard| guard.id == id)) {
            let policy = context.policy.in_namespace(world, namespace, Origin::Cluster);
            let could_speak = (guard.judges_stored_objects() || guard.id == namespace_default::GUARD.id)
                && (guard.judges.contains(&kind) && policy.is_on(guard))
                && (!world.lacks_settings() && guard.reads.iter().all(|it| *it == Kind::ConfigMap || world.sees(*it)));
            let state = match waived.contains(&guard.rule()) {
                true => "is in use",
                false if !policy.may_waive(guard.id) => "is not allowed by the policy",
                false if could_speak => "no longer waives anything",
                false => "was not tried",
            };
            self.notes.push(format!("waiver: {} on {kind} {namespace}/{} {state}", guard.id, object.name()));
        }
    }
}
