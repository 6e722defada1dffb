//! Reads again what a denial rests on. A cache lags, and a write that comes just after its remedy must not be denied.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::join_all;
use kube::Client;
use kube::api::ListParams;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::informers::config_of;
use super::pace::Pace;
use super::{Raw, api_of, cause};
use crate::document::Document;
use crate::knative::Keep;
use crate::world::{Filter, Query, World};

/// At most 200 reads a second.
const SPACING: Duration = Duration::from_millis(5);
/// For all of one review's reads. Half of the 3 s that the API server gives us.
const PATIENCE: Duration = Duration::from_millis(1500);
const MAX_READS: usize = 32;
/// A longer list counts as a failed read.
const MAX_OBJECTS: u32 = 200;

pub struct FreshReads {
    client: Client,
    pace: Pace,
}

/// One review's copy of the cache, with what was read since laid over it.
pub struct Refreshed {
    pub world: World,
    tried: BTreeSet<Query>,
    deadline: Instant,
}

impl Refreshed {
    pub fn new(world: World) -> Self {
        Self { world, tried: BTreeSet::new(), deadline: Instant::now() + PATIENCE }
    }

    /// Those of the queries that are still worth reading.
    pub fn untried(&self, queries: &BTreeSet<Query>) -> Vec<Query> {
        queries.difference(&self.tried).take(MAX_READS - self.tried.len()).cloned().collect()
    }
}

impl FreshReads {
    pub fn new(client: Client) -> Self {
        Self { client, pace: Pace::new(SPACING) }
    }

    /// Where a read fails, what the cache had stands.
    pub async fn refresh(&self, refreshed: &mut Refreshed, queries: Vec<Query>) {
        let deadline = refreshed.deadline;
        let answers = join_all(queries.iter().map(|query| timeout_at(deadline, self.read(query, deadline)))).await;
        for (query, answer) in queries.into_iter().zip(answers) {
            match answer.unwrap_or_else(|_| Err("the API server did not answer in time".into())) {
                Ok(objects) => refreshed.world.replace(&query, objects.iter().map(Document::root)),
                Err(cause) => tracing::debug!(kind = query.kind.name(), cause, "cannot confirm a denial"),
            }
            refreshed.tried.insert(query);
        }
    }

    async fn read(&self, query: &Query, deadline: Instant) -> Result<Vec<Document<'static>>, String> {
        sleep_until(self.pace.take_turn(deadline - PATIENCE / 3).ok_or("too many reads at once")?).await;
        if query.kind.keep() == Keep::Names { self.list::<true>(query).await } else { self.list::<false>(query).await }
    }

    /// Reads even a single object with `list`, as kn-usher's ServiceAccount may lack the verb `get`.
    async fn list<const METADATA_ONLY: bool>(&self, query: &Query) -> Result<Vec<Document<'static>>, String> {
        let label_selector = config_of((query.kind, None)).label_selector;
        let field_selector = match &query.filter {
            Filter::Name(name) => super::named(name).field_selector,
            _ => None,
        };
        let params = ListParams { label_selector, field_selector, limit: Some(MAX_OBJECTS), ..ListParams::default() };
        let api = api_of::<METADATA_ONLY>(&self.client, query.kind, &query.namespace);
        let list = api.list(&params).await.map_err(|error| cause(&error))?;
        if list.metadata.continue_.is_some_and(|token| !token.is_empty()) {
            return Err(format!("there are more than {MAX_OBJECTS}"));
        }
        Ok(list.items.iter().map(Raw::owned_document).collect())
    }
}
