//! A watch that outlasts whatever the API server does.

use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use kube::Api;
use kube::runtime::watcher::{self, Config, Error, Event};

use super::{Cache, Raw};
use crate::json::Field;

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(5);
/// For a kind that we are not expected to be allowed: each refusal is a line in the cluster's audit log.
const OPTIONAL_RETRY: Duration = Duration::from_secs(600);
/// A page is in memory twice while it is read, and a Deployment is some 10 kB.
const PAGE: u32 = 200;

pub enum WatchEvent<'a> {
    ListBegins,
    Listed(Field<'a>),
    ListEnds,
    Applied(Field<'a>),
    Deleted(Field<'a>),
    /// 404: there are no such objects. A new list begins if that changes.
    NotInstalled,
    /// 403, which says nothing about the objects: an API server that has just started refuses everyone for a moment.
    /// A new list begins once we may look again.
    Forbidden,
}

pub struct Watch<const METADATA_ONLY: bool = false> {
    pub api: Api<Raw<METADATA_ONLY>>,
    pub config: Config,
    pub kind: &'static str,
}

/// RBAC that is limited to `resourceNames` admits a list or watch only with this selector.
pub fn named(name: &str) -> Config {
    Config::default().fields(&format!("metadata.name={name}"))
}

impl<const METADATA_ONLY: bool> Watch<METADATA_ONLY> {
    pub async fn run(self, cache: &Cache, on: &mut (dyn FnMut(WatchEvent) + Send)) {
        let Self { api, config, kind } = self;
        let (mut pause, mut last_complaint) = (FIRST_RETRY, None);
        loop {
            let mut events = pin!(watcher::watcher(api.clone(), config.clone().page_size(PAGE)));
            while let Some(event) = events.next().await {
                let error = match event {
                    Ok(event) => {
                        if !matches!(event, Event::Init) {
                            (pause, last_complaint) = (FIRST_RETRY, None);
                        }
                        deliver(&event, on);
                        continue;
                    }
                    Err(error) => error,
                };
                let (code, cause) = explain(&error);
                let is_optional = METADATA_ONLY && code == Some(403);
                // The API server's usual answer while it fills its own cache.
                let is_passing = code == Some(429) && pause < LAST_RETRY;
                let is_news = !is_passing && last_complaint.replace(code) != Some(code);
                match code {
                    _ if is_passing => {}
                    Some(404) if is_news => tracing::info!(kind, "not installed. Waiting for it"),
                    // 410 only says that the watcher must list again, which it does.
                    Some(404 | 410) => {}
                    _ if is_optional => tracing::debug!(kind, "not allowed to look"),
                    _ => {
                        cache.metrics.watch_errors(kind).inc();
                        if is_news {
                            tracing::warn!(kind, cause, "cannot watch. Retrying");
                        }
                    }
                }
                let is_unavailable = matches!(code, Some(403 | 404));
                if is_unavailable {
                    on(if code == Some(404) { WatchEvent::NotInstalled } else { WatchEvent::Forbidden });
                }
                tokio::time::sleep(if is_optional { OPTIONAL_RETRY } else { pause }).await;
                pause = LAST_RETRY.min(pause * 2);
                // An API server that is behind the watcher's resourceVersion, as after a restore, may never catch up.
                if is_unavailable || code == Some(504) {
                    break;
                }
            }
        }
    }
}

fn deliver<const METADATA_ONLY: bool>(event: &Event<Raw<METADATA_ONLY>>, on: &mut dyn FnMut(WatchEvent)) {
    match event {
        Event::Init => on(WatchEvent::ListBegins),
        Event::InitApply(object) => on(WatchEvent::Listed(object.document().root())),
        Event::InitDone => on(WatchEvent::ListEnds),
        Event::Apply(object) => on(WatchEvent::Applied(object.document().root())),
        Event::Delete(object) => on(WatchEvent::Deleted(object.document().root())),
    }
}

fn explain(error: &Error) -> (Option<u16>, String) {
    match error {
        Error::InitialListFailed(error) | Error::WatchStartFailed(error) | Error::WatchFailed(error) => {
            (super::code(error), super::cause(error))
        }
        Error::WatchError(status) => (Some(status.code), status.message.clone()),
        Error::NoResourceVersion => (None, error.to_string()),
    }
}
