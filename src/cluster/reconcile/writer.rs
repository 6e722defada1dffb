//! Carries out a plan's actions.

use std::time::Duration;

use kube::api::{DeleteParams, Patch, Preconditions};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::Worker;
use crate::cluster::{Raw, api_of, cause, code, patch_params, save};
use crate::controllers::{Action, Key, Reference};
use crate::knative::Kind;

/// How long a pass waits for the caches to show its writes.
const CATCH_UP: Duration = Duration::from_millis(500);

pub enum Failure {
    /// The plan was made on a cache that lagged, or its Lease has gone. No harm is done.
    Stale,
    /// The API server will not take this object.
    Refused {
        kind: Kind,
        cause: String,
    },
    Trouble(String),
}

impl Failure {
    fn of(error: &kube::Error, kind: Kind) -> Self {
        match code(error) {
            Some(409) => Self::Stale,
            Some(429) | None => Self::Trouble(cause(error)),
            Some(_) => Self::Refused { kind, cause: cause(error) },
        }
    }
}

impl Worker {
    pub(super) async fn carry_out(&self, key: &Key, actions: &[Action]) -> Result<(), Failure> {
        let mut written = Vec::new();
        for action in actions {
            if !self.covers(key) {
                return Err(Failure::Stale);
            }
            written.extend(self.perform(action).await?);
        }
        // The pass waits for the cache to show its writes, or the key's next pass would plan some of them again.
        let is_cached = || {
            let world = self.options.cache.world();
            written.iter().all(|was| world.version_of(was.kind, &was.namespace, &was.name) != &*was.resource_version)
        };
        let catch_up = async {
            while !is_cached() {
                sleep(Duration::from_millis(2)).await;
            }
        };
        timeout(CATCH_UP, catch_up).await.unwrap_or_default();
        Ok(())
    }

    /// Gives the object that it changed, as it was before.
    async fn perform<'a>(&self, action: &'a Action) -> Result<Option<&'a Reference>, Failure> {
        let (object, outcome) = match action {
            Action::Confirm(object) => return self.confirm(object).await.map(|()| None),
            Action::Warn { about, reason, note } => {
                self.events.warn(about, reason, note).await;
                return Ok(None);
            }
            Action::Create(object, content) => (object, self.create(object, content.clone()).await),
            Action::Patch(object, patch) => {
                let patch = conditional(object, patch.clone());
                (object, self.api(object).patch(&object.name, &patch_params(), &patch).await.map(drop))
            }
            Action::PatchStatus(object, status) => {
                let patch = conditional(object, json!({"status": status}));
                (object, self.api(object).patch_status(&object.name, &patch_params(), &patch).await.map(drop))
            }
            Action::Delete(object) => {
                let (uid, resource_version) = (Some(object.uid.to_string()), Some(object.resource_version.to_string()));
                let params = DeleteParams::default().preconditions(Preconditions { uid, resource_version });
                (object, self.api(object).delete(&object.name, &params).await.map(drop))
            }
        };
        match outcome {
            Ok(()) => {
                self.options.cache.metrics.writes(self.reconciler.name()).inc();
                Ok(Some(object))
            }
            Err(error) if code(&error) == Some(404) && !matches!(action, Action::Create(..)) => Ok(None),
            Err(error) => Err(Failure::of(&error, object.kind)),
        }
    }

    async fn confirm(&self, object: &Reference) -> Result<(), Failure> {
        let live = self.api(object).get_opt(&object.name).await.map_err(|error| Failure::Trouble(cause(&error)))?;
        let version = live.and_then(|live| live.resource_version()).unwrap_or_default();
        if version == *object.resource_version { Ok(()) } else { Err(Failure::Stale) }
    }

    async fn create(&self, object: &Reference, mut content: Value) -> kube::Result<()> {
        (content["apiVersion"], content["kind"]) = (object.kind.api_version().into(), object.kind.name().into());
        content["metadata"]["name"] = json!(object.name);
        save(&self.api(object), &content).await.map(drop)
    }

    fn api(&self, object: &Reference) -> Api<Raw> {
        api_of(&self.options.client, object.kind, &object.namespace)
    }
}

fn conditional(object: &Reference, mut patch: Value) -> Patch<Value> {
    patch["metadata"]["resourceVersion"] = json!(object.resource_version);
    Patch::Merge(patch)
}
