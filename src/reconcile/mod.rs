//! Feeds the planners and applies their writes.
//!
//! ```text
//! Cache ──notices──▶ queue ──key──▶ pass: plan::… ──actions──▶ writer ──▶ API server
//!                     ▲                                         ▲
//!                     └────────────── election ──Leadership────────┘
//! ```

mod election;
mod events;
mod mapping;
mod queue;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use kube::Client;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use self::events::Events;
use self::queue::Queue;
use self::writer::Failure;
use crate::cluster::{Cache, Notice};
use crate::plan::election::Leadership;
use crate::plan::{self, Key, Plan, health, labeler};
use crate::rules::guards::Context;
use crate::snapshot::Snapshot;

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
    leadership: Mutex<Leadership>,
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

    /// Whether the tables that it cannot work without are listed.
    fn is_informed(self, snapshot: &Snapshot) -> bool {
        match self {
            Self::Health => true,
            Self::Labeler => labeler::is_informed(snapshot),
            Self::DomainMapping => plan::mapping::is_informed(snapshot),
        }
    }

    fn affected(self, notice: &Notice, context: &Context) -> Vec<Key> {
        let snapshot = context.snapshot;
        match (self, notice) {
            (Self::Health, Notice::Changed(change)) => health::affected(change, context),
            (Self::Health, Notice::Resync) => health::everything(snapshot),
            (Self::Labeler, Notice::Changed(change)) => labeler::affected(change, snapshot),
            (Self::Labeler, Notice::Resync) => labeler::everything(snapshot),
            (Self::DomainMapping, Notice::Changed(change)) => plan::mapping::affected(change, snapshot),
            (Self::DomainMapping, Notice::Resync) => plan::mapping::everything(snapshot),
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
            leadership: Mutex::default(),
            began: Instant::now(),
        });
        let listener = worker.clone();
        worker.options.cache.listen(move |notice, context| listener.notice(notice, context));
        let mut candidate = election::Candidate::new(&worker);
        // Passes in flight are dropped before the Leases go.
        stop.run_until_cancelled(async { tokio::join!(queue::work(&worker, inbox), candidate.run()) }).await;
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

    /// A replica that stands by queues nothing: it looks at everything when it comes to lead.
    fn notice(&self, notice: &Notice, context: &Context) {
        if self.leadership.lock().led(self.now()).next().is_some() {
            self.reconciler.affected(notice, context).into_iter().for_each(|key| self.queue.add(key, Duration::ZERO));
        }
    }

    /// Plans one object and carries the plan out. Gives the plan back, for its timers.
    async fn pass(&self, key: &Key, pending_since: Option<Timestamp>) -> Result<Plan, Failure> {
        let (cache, now) = (&self.options.cache, Timestamp::now());
        if !cache.with_context(|context| self.reconciler.is_informed(context.snapshot)) {
            return Ok(Plan::default());
        }
        let plan = match self.reconciler {
            Reconciler::Health => {
                let clock = health::Clock { now, grace: self.options.grace, pending_since };
                cache.with_context(|context| health::plan(key, context, &clock))
            }
            Reconciler::Labeler => cache.with_context(|context| labeler::plan(key, context, now)),
            Reconciler::DomainMapping => return mapping::pass(self, key).await,
        };
        self.carry_out(key, &plan.actions).await.map(|()| plan)
    }
}
