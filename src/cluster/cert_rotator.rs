//! Our own certificate: kept in a Secret, published in the registrations, and only then served.
//! `controllers::rotation` has the reasoning.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::StreamExt;
use jiff::Timestamp;
use kube::{Api, Client};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::watch::notify_of;
use super::{Cache, LastComplaint, Notice, Raw, api_of, cause, code, save};
use crate::cluster::certificate::{Issued, Pair, Served, authorities, folder};
use crate::controllers::converter::Converter;
use crate::controllers::registration::{Owner, Registration};
use crate::controllers::rotation::{self, Inputs, Step, ValidPair};
use crate::knative::Kind;
use crate::knative::config::Settings;
use crate::knative::keys::{MANAGED_BY, US};

/// For every API server to notice a new bundle, before we depend on it.
const SETTLE: Duration = Duration::from_secs(5);
/// Also bounds a tug of war with another writer to a few writes a second.
const PAUSE: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(2);
/// The watches bring every change. Only the passing of time needs a look.
const AT_REST: Duration = Duration::from_secs(60);
const ROUND_TIMEOUT: Duration = Duration::from_secs(20);

/// The Secret's keys for the certificate, the private key and the bundle.
pub type Layout = [&'static str; 3];
pub const OUR_LAYOUT: Layout = [folder::CERTIFICATE, folder::KEY, folder::AUTHORITY];
pub const STOCK_LAYOUT: Layout = ["server-cert.pem", "server-key.pem", "ca-cert.pem"];

pub struct CertRotator {
    pub client: Client,
    pub namespace: String,
    pub secret: String,
    pub layout: Layout,
    pub service: String,
    pub lifetime: Duration,
    pub registrations: Vec<Registration>,
    /// Whether Knative's own registrations get the namespace as their owner.
    pub namespace_ownership: bool,
}

/// A valid pair, with the CA that signed it.
struct SignedPair {
    pair: Pair,
    authority: String,
}

/// What this replica serves, and what it is about to.
#[derive(Default)]
struct Progress {
    serving: Option<SignedPair>,
    /// A CA, and since when it is known to be published.
    settling: Option<(String, Instant)>,
}

impl CertRotator {
    /// The names under which the Service is reached. The API server uses the first.
    pub fn names(&self, cache: &Cache) -> [String; 4] {
        let short = format!("{}.{}", self.service, self.namespace);
        [
            format!("{short}.svc"),
            format!("{short}.svc.{}", cache.settings().cluster_domain),
            short,
            self.service.clone(),
        ]
    }

    pub fn start(self, cache: Arc<Cache>, served: Arc<Served>) {
        cache.set_awaits_trust(true);
        let changed = Arc::new(Notify::new());
        let registrations = self.registrations.iter().map(|it| (it.kind, String::new(), it.name.clone()));
        let secret = (Kind::Secret, self.namespace.clone(), self.secret.clone());
        for (kind, namespace, name) in registrations.chain([secret]) {
            let (client, cache, changed) = (self.client.clone(), cache.clone(), changed.clone());
            tokio::spawn(async move { notify_of(&client, kind, &namespace, &name, &cache, &changed).await });
        }
        // What Knative's registrations should hold depends on the release.
        if self.registrations.iter().any(Registration::is_stocks) {
            let (mut notices, changed) = (cache.subscribe(), changed.clone());
            tokio::spawn(async move {
                while let Some(notice) = notices.next().await {
                    if matches!(notice, Notice::Resync) {
                        changed.notify_one();
                    }
                }
            });
        }
        tokio::spawn(async move { self.run(&cache, &served, &changed).await });
    }

    async fn run(&self, cache: &Cache, served: &Served, changed: &Notify) {
        let (mut progress, mut last_complaint) = (Progress::default(), LastComplaint::default());
        loop {
            let round = timeout(ROUND_TIMEOUT, self.round(&mut progress, cache, served)).await;
            let (wait, complaint) = match round.context("the API server did not answer").flatten() {
                Ok(wait) => (wait, None),
                // Another replica was first, and has done the same.
                Err(error) if error.downcast_ref().and_then(code) == Some(409) => (Duration::ZERO, None),
                Err(error) => (RETRY, Some(error.downcast_ref().map_or_else(|| format!("{error:#}"), cause))),
            };
            if let Some(cause) = last_complaint.news(complaint) {
                tracing::warn!(secret = self.secret, cause, "cannot keep the certificate. Retrying");
            }
            sleep(PAUSE).await;
            timeout(wait, changed.notified()).await.unwrap_or_default();
        }
    }

    /// Takes every step that is due, and says how long the next can wait.
    async fn round(&self, progress: &mut Progress, cache: &Cache, served: &Served) -> Result<Duration> {
        // Read before the Secret, so that a compare-and-swap on one can never publish an older bundle over a newer.
        let mut registered = Vec::new();
        for registration in &self.registrations {
            let found = self.api(registration.kind).get_opt(&registration.name).await?;
            registered.extend(found.map(|object| (registration, object.to_value())));
        }
        let converter = Converter { service: &self.service, namespace: &self.namespace };
        registered.retain(|(_, object)| object.pointer("/spec/conversion").is_none() || converter.is_named_by(object));
        let published = registered.iter().flat_map(|(registration, object)| registration.bundles(object));
        let published: Vec<_> = published.flat_map(|bundle| authorities(&decode(&bundle))).collect();
        let (current, bundle) = self.keep_secret(&published, progress.serving.as_ref(), cache).await?;
        let was_published = !self.publish(&registered, &bundle.concat(), &cache.settings()).await?;

        let is_served = progress.serving.as_ref().is_some_and(|serving| serving.pair.is_same_as(&current.pair));
        if !is_served {
            // With one CA there is nothing to overlap with; with no pair yet, nothing to lose but readiness.
            let is_long_published = was_published && current.pair.issued + SETTLE * 2 < Timestamp::now();
            let needs_settling = progress.serving.is_some() || (bundle.len() > 1 && !is_long_published);
            let since =
                progress.settling.take().filter(|(authority, _)| was_published && *authority == current.authority);
            let since = since.map_or(Instant::now(), |(_, since)| since);
            if needs_settling && since.elapsed() < SETTLE {
                progress.settling = Some((current.authority, since));
                return Ok(SETTLE.saturating_sub(since.elapsed()));
            }
            served.switch_to(&current.pair);
            progress.serving = Some(current);
            cache.set_awaits_trust(false);
        }
        Ok(AT_REST.min(self.lifetime / 20))
    }

    /// The Secret's pair and bundle, once it is as it should be.
    async fn keep_secret(
        &self,
        published: &[String],
        serving: Option<&SignedPair>,
        cache: &Cache,
    ) -> Result<(SignedPair, Vec<String>)> {
        let stored = self.secrets().get_opt(&self.secret).await?.map(|secret| secret.to_value());
        let data =
            |key: &str| decode(stored.as_ref().and_then(|secret| secret["data"][key].as_str()).unwrap_or_default());
        let ([certificate, key, bundle], names) = (self.layout.map(data), self.names(cache));
        let bundle = authorities(&bundle);
        let current = Pair::read(&certificate, &key).ok().and_then(|pair| {
            let authority = bundle.iter().find(|authority| pair.is_vouched_for_by(authority, &names[0]))?.clone();
            Some(SignedPair { pair, authority })
        });
        let valid = current.as_ref().map(|SignedPair { pair, authority }| ValidPair {
            authority,
            issued: pair.issued,
            not_after: pair.not_after,
        });
        let inputs = Inputs { valid, bundle: &bundle, published, serving: serving.map(|serving| &*serving.authority) };
        match (rotation::plan(&inputs, Timestamp::now()), current) {
            (Step::Keep, Some(current)) => Ok((current, bundle)),
            (Step::Rebundle(bundle), Some(current)) => {
                self.store(stored, [&certificate, &key, bundle.concat().as_bytes()]).await?;
                Ok((current, bundle))
            }
            (step, current) => {
                let issued = Issued::new(&names, self.lifetime)?;
                let mut bundle = if let Step::Issue(kept) = step { kept } else { bundle };
                bundle.insert(0, issued.authority.clone());
                self.store(stored, [&issued.certificate, &issued.key, &bundle.concat()].map(|pem| pem.as_bytes()))
                    .await?;
                let replaces = if current.is_some() { "one that is due" } else { "one that is missing or unusable" };
                tracing::info!(secret = self.secret, replaces, "issued a certificate");
                Ok((SignedPair { pair: issued.pair()?, authority: issued.authority }, bundle))
            }
        }
    }

    async fn store(&self, stored: Option<Value>, values: [&[u8]; 3]) -> kube::Result<Raw> {
        let fresh = || json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": self.secret, "labels": {MANAGED_BY: US}}});
        let mut secret = stored.unwrap_or_else(fresh);
        for (key, value) in self.layout.into_iter().zip(values) {
            secret["data"][key] = BASE64_STANDARD.encode(value).into();
        }
        save(&self.secrets(), &secret).await
    }

    /// Says whether anything had to be written.
    async fn publish(&self, registered: &[(&Registration, Value)], bundle: &str, settings: &Settings) -> Result<bool> {
        let owner = match self.namespace_ownership {
            true => Some(Owner::new(self.namespace_as_owner().await?, settings)),
            false => None,
        };
        let mut wrote = false;
        for (registration, object) in registered {
            let desired = registration.desired(object, &BASE64_STANDARD.encode(bundle), owner.as_ref());
            if desired != *object {
                let Registration { kind, name, .. } = registration;
                save(&self.api(*kind), &desired).await?;
                tracing::info!(kind = kind.name(), name, "brought a registration up to date");
                wrote = true;
            }
        }
        Ok(wrote)
    }

    async fn namespace_as_owner(&self) -> kube::Result<Value> {
        let namespace = self.api(Kind::Namespace).get(&self.namespace).await?;
        Ok(json!({
            "apiVersion": "v1", "kind": "Namespace", "name": self.namespace, "uid": namespace.to_value()["metadata"]["uid"],
            "blockOwnerDeletion": true,
        }))
    }

    fn secrets(&self) -> Api<Raw> {
        api_of(&self.client, Kind::Secret, &self.namespace)
    }

    /// For a kind that has no namespace.
    fn api(&self, kind: Kind) -> Api<Raw> {
        api_of(&self.client, kind, "")
    }
}

fn decode(base64: &str) -> Vec<u8> {
    BASE64_STANDARD.decode(base64).unwrap_or_default()
}
