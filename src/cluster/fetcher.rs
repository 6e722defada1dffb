//! Fetches only what a pure function turns out to read: it runs, what it missed is fetched, and it runs again.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use futures::{StreamExt, stream};
use kube::Client;
use kube::api::ListParams;

use super::{api_of, cause, code, named, patiently};
use crate::knative::{Keep, Kind, Scope};
use crate::world::{Coverage, Filter, Queries, Query, World};

const REQUESTS_AT_ONCE: usize = 8;

/// Past this many queries for one kind in one namespace, a list of them all is cheaper.
const MAX_NARROW_QUERIES: usize = 50;

pub struct Fetcher<'a> {
    client: &'a Client,
    pub world: World,
    asked: BTreeSet<Query>,
    /// The kinds of which an object may exist though we asked for it and have not got it.
    uncertain: BTreeSet<Kind>,
    /// Why the API server would not list a kind.
    pub refusals: BTreeMap<Kind, String>,
    /// The namespace of the object in question. A tenant is refused much beyond it, and no answer about it suffers.
    pub home: Option<String>,
    /// The neighbours' kinds that were refused, and those that were refused only beyond `home`.
    pub refused_around: BTreeSet<Kind>,
}

impl<'a> Fetcher<'a> {
    pub fn new(client: &'a Client, world: World) -> Self {
        let (asked, uncertain, refusals, home, refused_around) = Default::default();
        Self { client, world: world.keeping_whole_objects(), asked, uncertain, refusals, home, refused_around }
    }

    /// Fails only if the API server does not answer, or does not know us.
    pub async fn settle<T>(&mut self, read: impl Fn(&World, &Queries) -> T) -> Result<T> {
        loop {
            let queries = Queries::default();
            let answer = read(&self.world, &queries);
            let fresh = self.fresh(queries.into_inner());
            if fresh.is_empty() {
                return Ok(answer);
            }
            self.fetch(fresh).await?;
            self.world.read_settings();
            self.world.lacks_settings =
                self.refusals.contains_key(&Kind::ConfigMap) && self.world.config_maps.all().next().is_none();
        }
    }

    fn is_around(&self, query: &Query) -> bool {
        let is_away = self.home.as_ref().is_some_and(|home| *home != query.namespace);
        query.kind.is_optional() || (is_away && !query.kind.is_knatives())
    }

    fn fresh(&self, queries: BTreeSet<Query>) -> Vec<Query> {
        let widened = |query: &Query| Query { filter: Filter::All, ..query.clone() };
        let is_fresh = |query: &Query| !self.asked.contains(query) && !self.asked.contains(&widened(query));
        let fresh =
            Vec::from_iter(queries.into_iter().filter(|query| query.kind.keep() != Keep::Names && is_fresh(query)));
        let groups = fresh.chunk_by(|a, b| (a.kind, &a.namespace) == (b.kind, &b.namespace));
        groups
            .flat_map(|all| if all.len() > MAX_NARROW_QUERIES { vec![widened(&all[0])] } else { all.to_vec() })
            .collect()
    }

    async fn fetch(&mut self, queries: Vec<Query>) -> Result<()> {
        let client = self.client;
        let requests = stream::iter(queries).map(|query| async move {
            // In one page, so that the number of requests does not depend on what else is there.
            let params = match &query.filter {
                Filter::All => ListParams::default(),
                Filter::Name(name) => {
                    ListParams { field_selector: named(name).field_selector, ..ListParams::default() }
                }
                Filter::Labels(labels) => ListParams::default().labels(labels),
                Filter::Fields(fields) => ListParams::default().fields(fields),
            };
            let api = api_of::<false>(client, query.kind, &query.namespace);
            (patiently(|| api.list(&params)).await, query)
        });
        let mut answers = requests.buffered(REQUESTS_AT_ONCE);
        while let Some((answer, query)) = answers.next().await {
            let kind = query.kind;
            match answer.as_ref().map_err(|error| (code(error), cause(error))) {
                Ok(list) => {
                    list.items.iter().for_each(|object| drop(self.world.insert(kind, object.document().root())));
                    // The kind counts as fully seen after a narrow query too, as every name that the last run
                    // reads has been fetched by then.
                    self.world.store_mut(kind).set_coverage(None, Coverage::all_if(!self.uncertain.contains(&kind)));
                }
                // The kind is not installed.
                Err((Some(404), _)) => {}
                Err((None | Some(401), why)) => {
                    return Err(anyhow!(why).context(format!("cannot list {}", kind.plural())));
                }
                Err(_) if self.is_around(&query) => {
                    self.world.refused.insert((kind, query.namespace.clone()));
                    self.refused_around.insert(kind);
                }
                Err((_, why)) => {
                    self.world.refused.insert((kind, query.namespace.clone()));
                    // To be refused all namespaces takes nothing from what is known of one.
                    if !query.namespace.is_empty() || kind.scope() == Scope::Cluster {
                        self.uncertain.insert(kind);
                        self.world.store_mut(kind).set_coverage(None, Coverage::None);
                    }
                    self.refusals.entry(kind).or_insert(why);
                }
            }
            self.asked.insert(query);
        }
        Ok(())
    }
}
