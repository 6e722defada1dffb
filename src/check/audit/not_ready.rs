//! The rule `not-ready`. It reads more of a cluster only for the objects that are not ready.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use kube::Client;

use super::Audit;
use super::reading::{Chosen, refusal};
use crate::cluster::fetcher::Fetcher;
use crate::diagnose::{Diagnosis, Id, ROLLING_OUT, diagnose};
use crate::finding::{Finding, Severity};
use crate::knative::condition::READY;
use crate::knative::{Kind, Object};
use crate::report::Diagnostic;
use crate::rules::guards::status::not_ready::GUARD;
use crate::rules::{Context, Origin};
use crate::world::{Entry, Filter, Queries, World};

const KINDS: [Kind; 5] = [Kind::KnativeServing, Kind::Service, Kind::Route, Kind::Configuration, Kind::DomainMapping];

impl Audit {
    /// `objects` has the kinds in `listed` already. What the caller may not read is a note, and never a refusal.
    pub(super) async fn add_unready(
        &mut self,
        client: &Client,
        (mut objects, listed): (World, &BTreeSet<Kind>),
        chosen: Chosen<'_>,
        context: &Context<'_>,
        grace: SignedDuration,
    ) -> Result<()> {
        let policy_in =
            |namespace: &str| context.policy.in_namespace(context.world.lister(), namespace, Origin::Cluster);
        if !context.policy.is_on_anywhere(&GUARD) {
            return Ok(());
        }
        let mut unread = BTreeSet::new();
        for kind in KINDS.into_iter().filter(|kind| !listed.contains(kind)) {
            if let Err(error) = chosen.list(client, (kind, None), &mut objects).await {
                unread.insert(refusal(kind, &error).map(|_| kind)?);
            }
        }
        let now = Timestamp::now();
        let is_overdue = |entry: &Entry| unready_since(*entry).is_some_and(|since| now.duration_since(since) >= grace);
        let entries = KINDS.into_iter().flat_map(|kind| objects.store(kind).entries()).filter(is_overdue);
        let mut unready = Vec::from_iter(
            entries.filter(|entry| policy_in(&entry.meta.namespace).applies(&GUARD, entry.document().root())),
        );
        unready.sort_by_key(|entry| (entry.meta.kind, &entry.meta.namespace));

        let is_in_trouble = |it: &Diagnosis| it.causes.iter().any(|cause| cause.reason != ROLLING_OUT);
        let diagnose_all = |world: &World, queries: &Queries| {
            let cluster = world.lister().noting_misses_in(queries);
            cluster.scan(Kind::ConfigMap, world.knative_namespace(), Filter::All);
            let ids = unready.iter().map(|entry| Id::new(entry.meta.kind, &entry.meta.namespace, &entry.meta.name));
            Vec::from_iter(ids.map(|id| diagnose(&id, cluster, now).filter(is_in_trouble)))
        };
        let mut fetcher = Fetcher::new(client, World::new(objects.knative_namespace(), None));
        let diagnoses = fetcher.settle(diagnose_all).await?;
        let mut victims = BTreeMap::<_, usize>::new();
        diagnoses.iter().flatten().filter_map(platform_fault).for_each(|fault| *victims.entry(fault).or_default() += 1);
        for (entry, diagnosis) in unready.iter().zip(&diagnoses) {
            let (Some(diagnosis), meta, document) = (diagnosis, entry.meta, entry.document()) else { continue };
            // A fault of the platform is reported once, on the first object that it reaches.
            let summary = match platform_fault(diagnosis).map(|fault| victims.remove(fault)) {
                Some(None) => continue,
                Some(Some(all @ 2..)) => format!("{}. That also holds for {} more", diagnosis.summary, all - 1),
                _ => diagnosis.summary.clone(),
            };
            let (kind, namespace, name) = (meta.kind, &meta.namespace, &meta.name);
            let more = format!("kn-usher explain {}/{name} -n {namespace}", kind.name().to_lowercase());
            let (path, message) = (document.root().status().path(), say!("{summary}", "For more, run {more}"));
            let finding = Finding::new(GUARD.rule(), Severity::Warning, path, message);
            let finding = policy_in(namespace).grade(&GUARD, finding, document.root());
            self.outcome.diagnostics.extend(finding.map(|it| Diagnostic::of_stored(&it, kind, namespace, name)));
        }
        unread.extend(fetcher.refusals.into_keys());
        let notes = unread.iter().map(|kind| format!("note: cannot list {}, so not-ready does without", kind.plural()));
        self.notes.extend(notes);
        Ok(())
    }
}

/// Where the fault lies, if the object has none of its own.
fn platform_fault(diagnosis: &Diagnosis) -> Option<&Id> {
    diagnosis.causes.first().map(|cause| &cause.object).filter(|_| diagnosis.causes.iter().all(|cause| cause.platform))
}

/// `None` for an object that is ready or on its way out, and for Knative's copy of a Service.
fn unready_since(entry: Entry) -> Option<Timestamp> {
    match entry.status?.conditions.get(READY) {
        _ if entry.meta.controlled_by(Kind::Service).is_some() || entry.meta.terminating => None,
        Some(ready) if ready.is_true() => None,
        ready => ready.and_then(|ready| ready.last_transition_time).or(entry.meta.created),
    }
}
