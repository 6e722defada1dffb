//! Feeds the planners and applies their writes.
//!
//! ```text
//! Cache ──notices──▶ queue ──key──▶ a controller  ──actions──▶ writer ──▶ API server
//!                     ▲                                         ▲
//!                     └────────────── election ──Leadership────────┘
//! ```

mod claims;
mod election;
mod events;
mod mapping;
mod open_findings;
mod queue;
mod writer;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use jiff::{SignedDuration, Timestamp};
use kube::Client;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use self::claims::Claims;
use self::events::Events;
use self::open_findings::OpenFindings;
use self::queue::Queue;
use self::writer::Failure;
use crate::cluster::{Cache, Notice};
use crate::controllers::election::Leadership;
use crate::controllers::{self, Key, Plan, health, labeler};
use crate::knative::Kind;
use crate::rules::guards::Policy;
use crate::world::{Excerpt, Reads, World};

/// An object past this size takes long enough to judge that a review could notice.
const LARGE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reconciler {
    Health,
    Labeler,
    DomainMapping,
}

#[derive(Clone)]
pub struct Options {
    pub client: Client,
    pub cache: Arc<Cache>,
    pub host: String,
    /// Where our own Lease is.
    pub namespace: String,
    pub take_over: bool,
    pub grace: SignedDuration,
}

/// One reconciler at work: what its queue and its election share.
struct Worker {
    reconciler: Reconciler,
    options: Options,
    events: Events,
    queue: Queue,
    claims: Claims,
    leadership: Mutex<Leadership>,
    dependents: Mutex<health::Dependents>,
    open_findings: Mutex<OpenFindings>,
    /// The origin of the election's times.
    began: Instant,
}

impl Reconciler {
    pub fn name(self) -> &'static str {
        match self {
            Self::Health => "health",
            Self::Labeler => "labeler",
            Self::DomainMapping => "domain-mapping",
        }
    }

    pub fn kinds_read(self, policy: &Policy) -> BTreeSet<Kind> {
        match self {
            Self::Health => health::kinds_read(policy),
            Self::Labeler => labeler::KINDS_READ.into(),
            Self::DomainMapping => controllers::mapping::KINDS_READ.into(),
        }
    }

    /// Whether the kinds that it cannot work without are listed.
    fn has_synced(self, world: &World) -> bool {
        match self {
            Self::Health => true,
            Self::Labeler => labeler::has_synced(world),
            Self::DomainMapping => controllers::mapping::has_synced(world),
        }
    }

    /// Returns after `stop`, once its Leases are released.
    pub async fn run(self, options: Options, stop: CancellationToken) {
        let (events, (queue, inbox)) = (Events::new(options.client.clone(), options.host.clone()), Queue::new());
        let worker = Arc::new(Worker {
            reconciler: self,
            options,
            events,
            queue,
            claims: Claims::default(),
            leadership: Mutex::default(),
            dependents: Mutex::default(),
            open_findings: Mutex::default(),
            began: Instant::now(),
        });
        // In the task of the passes, so that no notice falls between a pass's reading and its record of what it read.
        let notices = worker.options.cache.subscribe().map(|notice| worker.notice(&notice)).count();
        let mut candidate = election::Candidate::new(&worker);
        // Passes in flight are dropped before the Leases go.
        stop.run_until_cancelled(async { tokio::join!(notices, queue::work(&worker, inbox), candidate.run()) }).await;
        candidate.resign().await;
    }
}

impl Worker {
    fn now(&self) -> Duration {
        self.began.elapsed()
    }

    fn covers(&self, key: &Key) -> bool {
        self.leadership.lock().covers(&key.namespace, &key.name, self.now())
    }

    fn leads(&self) -> bool {
        self.leadership.lock().led(self.now()).next().is_some()
    }

    /// Nothing is queued until this replica leads and its caches are filled. It then looks at everything, once.
    fn notice(&self, notice: &Notice) {
        if !self.leads() || !self.options.cache.is_filled() {
            return;
        }
        let world = &self.options.cache.world();
        let affected = match (self.reconciler, notice) {
            (Reconciler::Health, Notice::Changed(change)) => self.dependents.lock().affected(change),
            (Reconciler::Health, Notice::Resync) => health::everything(world),
            (Reconciler::Health, Notice::NotGranted) => self.dependents.lock().waiting.drain().collect(),
            (_, Notice::NotGranted) => Vec::new(),
            (Reconciler::Labeler, Notice::Changed(change)) => labeler::affected(change, world),
            (Reconciler::Labeler, Notice::Resync) => labeler::everything(world),
            (Reconciler::DomainMapping, Notice::Changed(change)) => controllers::mapping::affected(change, world),
            (Reconciler::DomainMapping, Notice::Resync) => controllers::mapping::everything(world),
        };
        affected.into_iter().for_each(|key| self.queue.add(key, Duration::ZERO));
    }

    fn plan_health(&self, key: &Key, clock: &health::Clock) -> Plan {
        let reads = Reads::default();
        let plan = self.options.cache.with_context(|context| {
            let object = context.world.store(key.kind).find(&key.namespace, &key.name).found();
            let plan = || health::plan(key, context, clock, &reads);
            let is_large = object.and_then(|it| it.excerpt).map(Excerpt::bytes) > Some(LARGE_BYTES);
            if is_large { tokio::task::block_in_place(plan) } else { plan() }
        });
        let mut dependents = self.dependents.lock();
        dependents.record(key, reads.into_dependencies());
        _ = if plan.is_waiting { dependents.waiting.insert(key.clone()) } else { dependents.waiting.remove(key) };
        self.open_findings.lock().record(key, &plan.findings, &self.options.cache.metrics);
        plan
    }

    /// Plans one object and carries the plan out. Gives the plan back, for its timers.
    async fn pass(&self, key: &Key, pending_since: Option<Timestamp>) -> Result<Plan, Failure> {
        let (cache, now) = (&self.options.cache, Timestamp::now());
        if !self.reconciler.has_synced(&cache.world()) {
            return Ok(Plan::default());
        }
        let plan = match self.reconciler {
            Reconciler::Health => {
                self.plan_health(key, &health::Clock { now, grace: self.options.grace, pending_since })
            }
            Reconciler::Labeler => {
                let plan = || cache.with_context(|context| labeler::plan(key, context, Timestamp::now()));
                let (plan, _claim) = self.claims.plan(plan).await;
                return self.carry_out(key, &plan.actions).await.map(|()| plan);
            }
            Reconciler::DomainMapping => return mapping::pass(self, key).await,
        };
        self.carry_out(key, &plan.actions).await.map(|()| plan)
    }
}
