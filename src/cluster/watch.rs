//! A watch that outlasts whatever the API server does.
//!
//! It resumes only a watch that ran its full time, and lists again after anything else. Once etcd is restored from a
//! backup, the API server accepts a resourceVersion of the lost history and then sends nothing. kube's watcher cannot
//! serve here, as it resumes after a lost connection without a word.

use std::pin::pin;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures::TryStreamExt;
use kube::api::{ListParams, WatchEvent as Sent, WatchParams};
use kube::runtime::watcher::Config;
use kube::{Api, Client, ResourceExt};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::client::SILENCE;
use super::{Cache, Raw, api_of, cause, code};
use crate::document::{Document, Field};
use crate::knative::Kind;

/// The API server ends each watch after this long, so that even a quiet one never looks like a dead connection.
const WATCH: Duration = SILENCE.saturating_sub(Duration::from_secs(5));
/// For clocks that run at different speeds.
const SLACK: Duration = Duration::from_secs(1);
/// Jitter adds up to as much again.
const LAST_RETRY: Duration = Duration::from_secs(3);
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(200))
    .with_max_delay(LAST_RETRY)
    .with_jitter()
    .without_max_times();
/// For a kind that we are not expected to be allowed: each refusal is a line in the cluster's audit log.
const OPTIONAL_RETRY: Duration = Duration::from_secs(600);
/// Most clusters lack most optional kinds, such as those of a mesh.
const ABSENT_RETRY: Duration = Duration::from_secs(20);
/// Longer than an API server that has just started refuses everyone.
const OPTIONAL_PATIENCE: Duration = Duration::from_secs(10);
/// For how long what was last seen stands once it cannot be renewed. An API server restarts in less.
const MAX_AGE: Duration = Duration::from_secs(60);
/// A page is in memory twice while it is read, and a Deployment is some 10 kB.
const PAGE: u32 = 200;

pub enum WatchEvent<'a> {
    ListBegins,
    /// One page.
    Listed(&'a [Document<'a>]),
    ListEnds,
    Applied(Field<'a>),
    Deleted(Field<'a>),
    /// 404: there are no such objects. A new list begins if that changes.
    NotInstalled,
    /// 403, which says nothing about the objects: an API server that has just started refuses everyone for a moment.
    /// A new list begins once we may look again.
    Forbidden,
    /// Any other error, or no answer.
    Failed,
    /// An optional watch has been refused for so long that it must be meant.
    NotGranted,
    /// What was last seen is too old to go by. A new list begins once we can look again.
    Expired,
}

type On<'a> = &'a mut (dyn FnMut(WatchEvent) + Send);

pub struct Watch<const METADATA_ONLY: bool = false> {
    pub api: Api<Raw<METADATA_ONLY>>,
    pub config: Config,
    pub kind: Kind,
}

/// RBAC that is limited to `resourceNames` admits a list or watch only with this selector.
pub fn named(name: &str) -> Config {
    let escaped = name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
    Config::default().fields(&format!("metadata.name={escaped}"))
}

/// Visits the selected objects a page at a time, and gives the resourceVersion of the list.
pub async fn list_pages<const METADATA_ONLY: bool>(
    api: &Api<Raw<METADATA_ONLY>>,
    selection: &Config,
    mut visit: impl FnMut(&[Raw<METADATA_ONLY>]),
) -> kube::Result<String> {
    let Config { label_selector, field_selector, .. } = selection.clone();
    let mut params = ListParams { label_selector, field_selector, limit: Some(PAGE), ..ListParams::default() };
    loop {
        let page = super::patiently(|| api.list(&params)).await?;
        visit(&page.items);
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(page.metadata.resource_version.unwrap_or_default());
        }
    }
}

/// Gives `changed` a notice of whatever happens to one object, for ever.
pub async fn notify_of(client: &Client, kind: Kind, namespace: &str, name: &str, cache: &Cache, changed: &Notify) {
    let watch: Watch = Watch { api: api_of(client, kind, namespace), config: named(name), kind };
    watch.run(false, cache, &mut |_| changed.notify_one()).await;
}

impl<const METADATA_ONLY: bool> Watch<METADATA_ONLY> {
    /// An install need not grant the right to an optional watch, so being refused one is no error.
    pub async fn run(self, is_optional: bool, cache: &Cache, on: On<'_>) {
        let (mut refused_since, mut renewed) = (None, None);
        let (kind, mut backoff, mut last_complaint, mut was_allowed) = (self.kind.name(), BACKOFF.build(), None, false);
        loop {
            on(WatchEvent::ListBegins);
            let visit =
                |page: &[Raw<METADATA_ONLY>]| on(WatchEvent::Listed(&Vec::from_iter(page.iter().map(Raw::document))));
            let list = list_pages(&self.api, &self.config, visit);
            let listed = match renewed {
                Some(renewed) => timeout_at(renewed + MAX_AGE, list).await,
                None => Ok(list.await),
            };
            let outcome = match listed {
                Err(_) => {
                    on(WatchEvent::Expired);
                    (renewed, refused_since, was_allowed) = (None, None, false);
                    continue;
                }
                Ok(Ok(version)) => {
                    on(WatchEvent::ListEnds);
                    let (began, outcome) = (Instant::now(), self.follow(version, &mut renewed, on).await);
                    // A watch that fails at once is no recovery, and must not bring on lists in quick succession.
                    if began.elapsed() > SLACK {
                        (backoff, last_complaint, was_allowed) = (BACKOFF.build(), None, true);
                    }
                    outcome
                }
                Ok(Err(error)) => Err(error),
            };
            let mut pause = backoff.next().unwrap_or(LAST_RETRY);
            if let Err(error) = outcome {
                let code = code(&error);
                // 429 is the API server's usual answer while it fills its own cache, and 410 only asks for a new list.
                let is_passing = code == Some(410) || (code == Some(429) && pause < LAST_RETRY);
                let is_news = !is_passing && last_complaint.replace(code) != Some(code);
                match code {
                    _ if is_passing => {}
                    Some(404) if is_news => tracing::info!(kind, "not installed. Waiting for it"),
                    Some(404) => {}
                    Some(403) if is_optional && !was_allowed => {
                        if refused_since.get_or_insert_with(Instant::now).elapsed() > OPTIONAL_PATIENCE {
                            tracing::debug!(kind, cause = cause(&error), "not allowed to look");
                            on(WatchEvent::NotGranted);
                            pause = OPTIONAL_RETRY;
                        }
                    }
                    _ => {
                        cache.metrics.watch_errors(kind).inc();
                        if is_news {
                            tracing::warn!(kind, cause = cause(&error), "cannot watch. Retrying");
                        }
                    }
                }
                match code {
                    Some(403) => on(WatchEvent::Forbidden),
                    Some(404) => {
                        renewed = None;
                        pause = if is_optional { ABSENT_RETRY } else { pause };
                        on(WatchEvent::NotInstalled);
                    }
                    _ if is_passing => {}
                    _ => on(WatchEvent::Failed),
                }
            }
            sleep(pause).await;
        }
    }

    /// Returns when a watch ends early, as all do when the API server stops or their CRD changes.
    async fn follow(&self, mut version: String, renewed: &mut Option<Instant>, on: On<'_>) -> kube::Result<()> {
        loop {
            let began = Instant::now();
            let ended = timeout(SILENCE - SLACK, self.watch(&mut version, on)).await;
            // A watch that went silent may have been dead from its start.
            *renewed = Some(if ended.is_ok() { Instant::now() } else { began });
            ended.map_err(|_| went_silent())??;
            if began.elapsed() < WATCH - SLACK {
                return Ok(());
            }
        }
    }

    async fn watch(&self, version: &mut String, on: On<'_>) -> kube::Result<()> {
        let Config { label_selector, field_selector, .. } = self.config.clone();
        let params = WatchParams { label_selector, field_selector, ..WatchParams::default() };
        let params = params.timeout(WATCH.as_secs() as u32);
        let mut events = pin!(self.api.watch(&params, &version.clone()).await?);
        while let Some(event) = events.try_next().await? {
            *version = match event {
                Sent::Added(object) | Sent::Modified(object) => {
                    on(WatchEvent::Applied(object.document().root()));
                    object.resource_version().unwrap_or_default()
                }
                Sent::Deleted(object) => {
                    on(WatchEvent::Deleted(object.document().root()));
                    object.resource_version().unwrap_or_default()
                }
                Sent::Bookmark(bookmark) => bookmark.metadata.resource_version,
                Sent::Error(status) => return Err(kube::Error::Api(status)),
            };
        }
        Ok(())
    }
}

fn went_silent() -> kube::Error {
    kube::Error::Service("a watch went silent".into())
}
