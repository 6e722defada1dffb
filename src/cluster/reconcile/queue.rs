//! Runs passes: a few at a time, never two on one key, and again after a failure.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use kube::runtime::scheduler::{ScheduleRequest, scheduler};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};
use tracing::{Instrument, Span};

use super::Worker;
use super::writer::Failure;
use crate::controllers::{Key, Plan};

const CONCURRENCY: usize = 8;
/// Each call has a deadline of its own. This one bounds a pass of many slow calls.
const PASS_TIMEOUT: Duration = Duration::from_secs(90);
/// The jitter, of up to as much again, parts replicas that contend for one object.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(25))
    .with_max_delay(Duration::from_secs(20))
    .with_jitter()
    .without_max_times();

pub struct Queue {
    requests: UnboundedSender<ScheduleRequest<Key>>,
    /// The passes in flight, and when each began.
    running: Mutex<HashMap<Key, Instant>>,
}

pub type Inbox = UnboundedReceiver<ScheduleRequest<Key>>;

/// What a key's next pass needs to know of its last. Most keys have none.
#[derive(Default)]
struct Memory {
    /// Since the first of a run of failures.
    backoff: Option<ExponentialBackoff>,
    pending_since: Option<Timestamp>,
}

impl Queue {
    pub fn new() -> (Self, Inbox) {
        let (requests, inbox) = unbounded();
        (Self { requests, running: Mutex::default() }, inbox)
    }

    pub fn add(&self, key: Key, after: Duration) {
        // Fails only once the reconciler has stopped.
        self.requests
            .unbounded_send(ScheduleRequest { message: key, run_at: Instant::now() + after })
            .unwrap_or_default();
    }

    pub fn longest_pass(&self) -> Duration {
        self.running.lock().values().map(Instant::elapsed).max().unwrap_or_default()
    }
}

pub async fn work(worker: &Worker, inbox: Inbox) {
    let (mut due, mut passes) = (pin!(scheduler(inbox)), FuturesUnordered::new());
    let (running, mut memories) = (&worker.queue.running, HashMap::<Key, Memory>::new());
    loop {
        let mut startable = due.as_mut().hold_unless(|key| !running.lock().contains_key(key));
        tokio::select! {
            Some(key) = startable.next(), if passes.len() < CONCURRENCY => {
                let memory = memories.remove(&key).unwrap_or_default();
                if worker.covers(&key) {
                    running.lock().insert(key.clone(), Instant::now());
                    let span = span(worker, &key);
                    let pass = async move {
                        let outcome = guarded_pass(worker, &key, memory.pending_since).await;
                        (follow_up(worker, &key, outcome, memory), key)
                    };
                    passes.push(pass.instrument(span));
                }
            }
            Some((memory, key)) = passes.next() => {
                running.lock().remove(&key);
                if memory.backoff.is_some() || memory.pending_since.is_some() {
                    memories.insert(key, memory);
                }
            }
        }
        // Passes that write nothing never wait, and thousands in a row would keep the watches off this thread.
        tokio::task::consume_budget().await;
    }
}

/// At the highest level, so that no line is without it.
fn span(worker: &Worker, Key { kind, namespace, name }: &Key) -> Span {
    tracing::error_span!(
        "reconcile",
        reconciler = worker.reconciler.name(),
        object = format!("{kind} {namespace}/{name}")
    )
}

async fn guarded_pass(worker: &Worker, key: &Key, pending_since: Option<Timestamp>) -> Result<Plan, Failure> {
    let pass = AssertUnwindSafe(worker.pass(key, pending_since)).catch_unwind();
    match timeout(PASS_TIMEOUT, pass).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_panic)) => {
            worker.options.cache.metrics.panics.inc();
            Err(Failure::Trouble("a panic".into()))
        }
        Err(_elapsed) => Err(Failure::Trouble("the API server did not answer".into())),
    }
}

fn follow_up(worker: &Worker, key: &Key, outcome: Result<Plan, Failure>, mut memory: Memory) -> Memory {
    let reconciler = worker.reconciler.name();
    let count = |result| worker.options.cache.metrics.passes(reconciler, result).inc();
    match outcome {
        Ok(plan) => {
            tracing::debug!(actions = plan.actions.len(), "reconciled");
            count("done");
            if let Some(at) = plan.again_at {
                worker.queue.add(key.clone(), Timestamp::now().duration_until(at).try_into().unwrap_or_default());
            }
            return Memory { backoff: None, pending_since: plan.pending_since };
        }
        Err(Failure::Stale) => count("stale"),
        Err(Failure::Refused { cause, .. } | Failure::Trouble(cause)) => {
            let (kind, namespace, name) = (key.kind.name(), &*key.namespace, &*key.name);
            tracing::warn!(reconciler, kind, namespace, name, cause, "a pass failed. Retrying");
            count("failed")
        }
    };
    worker.queue.add(key.clone(), memory.backoff.get_or_insert_with(|| BACKOFF.build()).next().unwrap_or_default());
    memory
}
