//! Runs a reconciler's election: lists and writes the Leases, and tells the worker what it may do.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use kube::Api;
use kube::api::ListParams;
use tokio::time::{sleep, sleep_until, timeout};

use super::{Reconciler, Worker};
use crate::cluster::{LastComplaint, Notice, Raw, api, cause, code, resource, save};
use crate::controllers::election::{Election, Elector, Leadership, Lease, LeaseState, identity};

const RESIGN_TIMEOUT: Duration = Duration::from_secs(3);

const STATES: [(LeaseState, &str, &str); 4] = [
    (LeaseState::Leading, "leading", "leading"),
    (LeaseState::Passive, "passive", "holding the Lease, but passive while Knative's controller may still write"),
    (
        LeaseState::BehindStock,
        "held_by_stock",
        "standing by: Knative's controller holds the Lease. --take-over would seize it",
    ),
    (LeaseState::BehindPeer, "held_by_peer", "standing by: another replica holds the Lease"),
];

pub struct Candidate<'a> {
    worker: &'a Worker,
    leases: Api<Raw>,
    elector: Elector,
    lease_states: BTreeMap<String, LeaseState>,
}

impl<'a> Candidate<'a> {
    pub(super) fn new(worker: &'a Worker) -> Self {
        let (options, is_ours) = (&worker.options, worker.reconciler == Reconciler::Health);
        let namespace = if is_ours { &options.namespace } else { &options.cache.knative_namespace };
        Self {
            worker,
            leases: api(&options.client, &resource("coordination.k8s.io/v1", "Lease", "leases"), namespace),
            elector: Elector::new(identity(&options.host, fastrand::u64(..)), options.take_over && !is_ours),
            lease_states: BTreeMap::new(),
        }
    }

    pub async fn run(&mut self) {
        let (worker, mut earlier, mut last_complaint) = (self.worker, None, LastComplaint::default());
        // Stock's Leases have no names until the ConfigMaps are read, and to hold one without working is an outage.
        while !self.has_synced() {
            sleep(Duration::from_millis(50)).await;
        }
        loop {
            let election = self.election(earlier.as_ref());
            let complaint = if !self.has_synced() {
                Some("a kind that it needs cannot be listed".into())
            } else if worker.queue.longest_pass() > election.renew_deadline {
                Some("a pass is wedged".into())
            } else {
                match timeout(election.renew_deadline / 2, self.round(&election)).await {
                    Ok(outcome) => outcome.err().as_ref().map(cause),
                    Err(_) => Some("the API server did not answer".into()),
                }
            };
            if let Some(cause) = last_complaint.news(complaint) {
                tracing::warn!(reconciler = worker.reconciler.name(), cause, "not renewing or taking Leases");
            }
            self.publish(&election);
            self.report(&election);
            sleep_until(worker.began + self.elector.next_round(&election, worker.now())).await;
            earlier = Some(election);
        }
    }

    fn has_synced(&self) -> bool {
        let cache = &self.worker.options.cache;
        cache.has_settings() && self.worker.reconciler.has_synced(&cache.world())
    }

    fn election(&self, earlier: Option<&Election>) -> Election {
        let (name, settings) = (self.worker.reconciler.name(), self.worker.options.cache.settings());
        match self.worker.reconciler {
            Reconciler::Health => Election::own(name),
            Reconciler::Labeler => Election::stocks(name, "labeler", &settings.leader_election, earlier),
            Reconciler::DomainMapping => Election::stocks(name, "domainmapping", &settings.leader_election, earlier),
        }
    }

    async fn round(&mut self, election: &Election) -> kube::Result<()> {
        let listed = self.list().await?;
        let began = self.worker.now();
        let writes = self.elector.plan(election, listed, began, Timestamp::now());
        // First, so that we have stopped writing for a bucket before another replica gets it.
        self.publish(election);
        let mut outcome = Ok(());
        for stored in join_all(writes.iter().map(|lease| self.store(lease))).await {
            match stored {
                Ok(stored) => self.elector.wrote(election, stored, began, self.worker.now()),
                Err(error) if code(&error) == Some(409) => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    fn publish(&self, election: &Election) {
        let (worker, now) = (self.worker, self.worker.now());
        let leadership = self.elector.leadership(election, now);
        let before = std::mem::replace(&mut *worker.leadership.lock(), leadership.clone());
        if leadership.led(now).any(|lease| before.led(now).all(|led| led != lease)) {
            worker.notice(&Notice::Resync);
        }
        if worker.reconciler == Reconciler::Health && !worker.leads() {
            worker.open_findings.lock().clear(&worker.options.cache.metrics);
        }
    }

    fn report(&mut self, election: &Election) {
        let (reconciler, lease_states) =
            (self.worker.reconciler.name(), self.elector.lease_states(election, self.worker.now()));
        for (lease_state, state, message) in STATES {
            let leases: Vec<_> =
                lease_states.iter().filter(|(_, found)| **found == lease_state).map(|(lease, _)| lease).collect();
            self.worker.options.cache.metrics.leases(reconciler, state).set(leases.len() as i64);
            for lease in leases.into_iter().filter(|lease| self.lease_states.get(*lease) != Some(&lease_state)) {
                tracing::info!(reconciler, lease, "{message}");
            }
        }
        self.lease_states = lease_states;
    }

    pub async fn resign(self) {
        *self.worker.leadership.lock() = Leadership::default();
        let release = async {
            let released = self.elector.release(self.list().await?);
            let stored = join_all(released.iter().map(|lease| self.store(lease))).await;
            stored.into_iter().try_for_each(|stored| stored.map(drop))
        };
        if !self.lease_states.is_empty() && !matches!(timeout(RESIGN_TIMEOUT, release).await, Ok(Ok(()))) {
            let reconciler = self.worker.reconciler.name();
            tracing::warn!(reconciler, "could not release the Leases. They will expire");
        }
    }

    async fn list(&self) -> kube::Result<Vec<Lease>> {
        Ok(self.leases.list(&ListParams::default()).await?.iter().map(|lease| Lease(lease.to_value())).collect())
    }

    async fn store(&self, lease: &Lease) -> kube::Result<Lease> {
        Ok(Lease(save(&self.leases, &lease.0).await?.to_value()))
    }
}
