//! Runs a reconciler's election: lists and writes the Leases, and tells the worker what it may do.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use kube::Api;
use kube::api::ListParams;
use tokio::time::{sleep, sleep_until, timeout};

use super::{Reconciler, Worker};
use crate::cluster::{Notice, Raw, api, cause, code, post_params, resource};
use crate::plan::election::{Contest, Elector, Lease, Mandate, Standing, identity};

const RESIGN_TIMEOUT: Duration = Duration::from_secs(3);

const STATES: [(Standing, &str, &str); 4] = [
    (Standing::Leading, "leading", "leading"),
    (Standing::Passive, "passive", "holding the Lease, but passive while Knative's controller may still write"),
    (
        Standing::BehindStock,
        "held_by_stock",
        "standing by: Knative's controller holds the Lease. --take-over would seize it",
    ),
    (Standing::BehindPeer, "held_by_peer", "standing by: another replica holds the Lease"),
];

pub struct Candidate<'a> {
    worker: &'a Worker,
    leases: Api<Raw>,
    elector: Elector,
    standings: BTreeMap<String, Standing>,
}

impl<'a> Candidate<'a> {
    pub(super) fn new(worker: &'a Worker) -> Self {
        let (options, is_ours) = (&worker.options, worker.reconciler == Reconciler::Health);
        let namespace = if is_ours { &options.namespace } else { &options.view.policy.knative_namespace };
        Self {
            worker,
            leases: api(&options.client, &resource("coordination.k8s.io/v1", "Lease", "leases"), namespace),
            elector: Elector::new(identity(&options.host, fastrand::u64(..)), options.take_over && !is_ours),
            standings: BTreeMap::new(),
        }
    }

    pub async fn run(&mut self) {
        let (worker, mut earlier, mut last_complaint) = (self.worker, None, None);
        // Stock's Leases have no names until the ConfigMaps are read, and to hold one without working is an outage.
        while !self.is_informed() {
            sleep(Duration::from_millis(50)).await;
        }
        loop {
            let contest = self.contest(earlier.as_ref());
            let complaint = if !self.is_informed() {
                Some("a kind that it needs cannot be listed".into())
            } else if worker.queue.longest_pass() > contest.renew_deadline {
                Some("a pass is wedged".into())
            } else {
                match timeout(contest.renew_deadline / 2, self.round(&contest)).await {
                    Ok(outcome) => outcome.err().as_ref().map(cause),
                    Err(_) => Some("the API server did not answer".into()),
                }
            };
            if let Some(cause) = complaint.as_ref().filter(|_| complaint != last_complaint) {
                tracing::warn!(reconciler = worker.reconciler.name(), cause, "not renewing or taking Leases");
            }
            self.publish(&contest);
            self.report(&contest);
            sleep_until(worker.began + self.elector.next_round(&contest, worker.now())).await;
            (earlier, last_complaint) = (Some(contest), complaint);
        }
    }

    fn is_informed(&self) -> bool {
        let view = &self.worker.options.view;
        view.has_settings() && view.with_context(|context| self.worker.reconciler.is_informed(context.snapshot))
    }

    fn contest(&self, earlier: Option<&Contest>) -> Contest {
        let (name, settings) = (self.worker.reconciler.name(), self.worker.options.view.settings());
        match self.worker.reconciler {
            Reconciler::Health => Contest::own(name),
            Reconciler::Labeler => Contest::stocks(name, "labeler", &settings.leader_election, earlier),
            Reconciler::DomainMapping => Contest::stocks(name, "domainmapping", &settings.leader_election, earlier),
        }
    }

    async fn round(&mut self, contest: &Contest) -> kube::Result<()> {
        let listed = self.list().await?;
        let began = self.worker.now();
        let writes = self.elector.plan(contest, listed, began, Timestamp::now());
        // First, so that we have stopped writing for a bucket before another replica gets it.
        self.publish(contest);
        let mut outcome = Ok(());
        for stored in join_all(writes.iter().map(|lease| self.store(lease))).await {
            match stored {
                Ok(stored) => self.elector.wrote(contest, stored, began, self.worker.now()),
                Err(error) if code(&error) == Some(409) => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    fn publish(&self, contest: &Contest) {
        let (worker, now) = (self.worker, self.worker.now());
        let mandate = self.elector.mandate(contest, now);
        let before = std::mem::replace(&mut *worker.mandate.lock(), mandate.clone());
        if mandate.led(now).any(|lease| before.led(now).all(|led| led != lease)) {
            worker.options.view.with_context(|context| worker.notice(&Notice::Anything, context));
        }
    }

    fn report(&mut self, contest: &Contest) {
        let (reconciler, standings) =
            (self.worker.reconciler.name(), self.elector.standings(contest, self.worker.now()));
        for (standing, state, message) in STATES {
            let leases: Vec<_> =
                standings.iter().filter(|(_, found)| **found == standing).map(|(lease, _)| lease).collect();
            self.worker.options.view.metrics.leases(reconciler, state).set(leases.len() as i64);
            for lease in leases.into_iter().filter(|lease| self.standings.get(*lease) != Some(&standing)) {
                tracing::info!(reconciler, lease, "{message}");
            }
        }
        self.standings = standings;
    }

    pub async fn resign(self) {
        *self.worker.mandate.lock() = Mandate::default();
        let release = async {
            let released = self.elector.release(self.list().await?);
            join_all(released.iter().map(|lease| self.store(lease)))
                .await
                .into_iter()
                .try_for_each(|stored| stored.map(drop))
        };
        if !self.standings.is_empty() && !matches!(timeout(RESIGN_TIMEOUT, release).await, Ok(Ok(()))) {
            tracing::warn!(
                reconciler = self.worker.reconciler.name(),
                "could not release the Leases. They will expire"
            );
        }
    }

    async fn list(&self) -> kube::Result<Vec<Lease>> {
        Ok(self.leases.list(&ListParams::default()).await?.iter().map(|lease| Lease(lease.to_value())).collect())
    }

    async fn store(&self, lease: &Lease) -> kube::Result<Lease> {
        let stored = match lease.exists() {
            true => self.leases.replace(lease.name(), &post_params(), &Raw::of(&lease.0)?).await,
            false => self.leases.create(&post_params(), &Raw::of(&lease.0)?).await,
        };
        Ok(Lease(stored?.to_value()))
    }
}
