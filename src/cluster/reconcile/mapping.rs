//! A DomainMapping's pass, which needs two things that no cache holds: its target, of any kind, and why a write failed.

use jiff::{SignedDuration, Timestamp};
use kube::core::GroupVersion;

use super::Worker;
use super::writer::Failure;
use crate::cluster::{Raw, api, cause, code, resource};
use crate::controllers::mapping::{Address, Inputs, TargetName, is_resolved, plan};
use crate::controllers::{Key, Plan};
use crate::knative::Kind;

/// For a target of a kind that is not watched, and for one that is missing.
const POLL: SignedDuration = SignedDuration::from_secs(10);

const WATCHED: [Kind; 3] = [Kind::Service, Kind::Route, Kind::CoreService];

pub async fn pass(worker: &Worker, key: &Key) -> Result<Plan, Failure> {
    let cache = &worker.options.cache;
    let Some(mapping) = cache.world().mappings.get(&key.namespace, &key.name).cloned() else {
        return Ok(Plan::default());
    };
    let mut trouble = Ok(());
    let (address, is_polled) = match TargetName::of(&mapping) {
        _ if mapping.meta.terminating => (Err(String::new()), false),
        Ok(target) => {
            let address = match resolve(worker, &target).await {
                Err(Failure::Refused { cause, .. }) if !is_resolved(&mapping) => Err(cause),
                Err(failure) if !is_resolved(&mapping) => {
                    trouble = Err(failure);
                    Err(target.fault("cannot be read, as its API fails. kn-usher's log has the cause"))
                }
                resolved => resolved?,
            };
            let is_polled = address.is_err() || watched_plural(&target).is_none();
            (address, is_polled)
        }
        Err(fault) => (Err(fault), false),
    };
    let now = Timestamp::now();
    let actions =
        |refused: Option<(Kind, &str)>| plan(&mapping, &cache.world(), &Inputs { address: &address, refused, now });
    let outcome = worker.carry_out(key, &actions(None)).await;
    if let Err(Failure::Refused { kind, cause }) = &outcome
        && *kind != Kind::DomainMapping
        && !mapping.meta.terminating
    {
        worker.carry_out(key, &actions(Some((*kind, cause)))).await?;
    }
    outcome.and(trouble).map(|()| Plan { again_at: is_polled.then(|| now + POLL), ..Plan::default() })
}

fn watched_plural(target: &TargetName) -> Option<&'static str> {
    let is_its_kind = |kind: &Kind| (kind.api_version(), kind.name()) == (&target.api_version, &target.kind);
    WATCHED.into_iter().find(is_its_kind).map(Kind::plural)
}

/// Fails where the API server is in trouble, or refuses us as it does everyone after a restart. Neither is a
/// reason to call a working mapping broken.
async fn resolve(worker: &Worker, target: &TargetName) -> Result<Address, Failure> {
    let client = &worker.options.client;
    let unknown = || Ok(Err(target.fault("is of a kind that this cluster does not serve")));
    let trouble = |error: &kube::Error| Err(Failure::Trouble(cause(error)));
    let resource = match (watched_plural(target), target.api_version.parse::<GroupVersion>()) {
        (Some(plural), _) => resource(&target.api_version, &target.kind, plural),
        (None, Err(_)) => return unknown(),
        (None, Ok(version)) => match kube::discovery::pinned_kind(client, &version.with_kind(&target.kind)).await {
            Ok((resource, _)) => resource,
            Err(error @ (kube::Error::Service(_) | kube::Error::HyperError(_))) => return trouble(&error),
            Err(error) if matches!(code(&error), Some(401 | 403 | 429 | 500..)) => return trouble(&error),
            Err(_) => return unknown(),
        },
    };
    let found: kube::Result<Raw> = api(client, &resource, &target.namespace).get(&target.name).await;
    match found {
        Ok(object) => Ok(target.address_in(object.document().root(), &worker.options.cache.settings().cluster_domain)),
        Err(error) => match code(&error) {
            Some(403) => Err(Failure::Refused {
                kind: Kind::DomainMapping,
                cause: target
                    .fault("is not ours to read. Grant that in a ClusterRole labelled duck.knative.dev/addressable"),
            }),
            Some(400 | 404) => Ok(Err(target.fault("does not exist. Create it, or correct spec.ref"))),
            None if matches!(error, kube::Error::BuildRequest(_)) => {
                Ok(Err(target.fault("has no valid name. Correct spec.ref")))
            }
            _ => trouble(&error),
        },
    }
}
