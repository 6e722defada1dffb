//! What this process knows. The watchers write it; admission and the reconcilers read it, and never wait for more.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use arc_swap::ArcSwap;
use parking_lot::RwLock;

use crate::config::Settings;
use crate::plan::Change;
use crate::rules::guards::{Context, Policy};
use crate::snapshot::Snapshot;
use crate::telemetry::Metrics;

pub enum Notice<'a> {
    Changed(Change<'a>),
    /// After a list, or a change of settings.
    Resync,
}

type Listener = Box<dyn Fn(&Notice, &Context) + Send + Sync>;

pub struct Cache {
    pub metrics: Metrics,
    pub policy: Policy,
    pub(super) settings: ArcSwap<Settings>,
    pub(super) snapshot: RwLock<Snapshot>,
    pub(super) unread_config_maps: AtomicUsize,
    awaits_trust: AtomicBool,
    listeners: RwLock<Vec<Listener>>,
}

impl Cache {
    pub fn new(settings: Settings, policy: Policy) -> Self {
        let (metrics, snapshot, unread_config_maps, awaits_trust, listeners) = Default::default();
        Self {
            metrics,
            policy,
            settings: ArcSwap::from_pointee(settings),
            snapshot,
            unread_config_maps,
            awaits_trust,
            listeners,
        }
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.settings.load_full()
    }

    /// The tables stand still meanwhile, so `read` must be brief.
    pub fn with_context<T>(&self, read: impl FnOnce(&Context) -> T) -> T {
        read(&Context { settings: &self.settings.load(), policy: &self.policy, snapshot: &self.snapshot.read() })
    }

    /// Whether the settings are the cluster's, where there is one.
    pub fn has_settings(&self) -> bool {
        self.unread_config_maps.load(Acquire) == 0
    }

    pub fn unready_because(&self) -> Option<&'static str> {
        let trust = || self.awaits_trust.load(Acquire).then_some("the API server does not trust our certificate yet");
        (!self.has_settings()).then_some("Knative's ConfigMaps are not listed yet").or_else(trust)
    }

    pub(super) fn set_awaits_trust(&self, awaits: bool) {
        self.awaits_trust.store(awaits, Release);
    }

    pub fn listen(&self, listener: impl Fn(&Notice, &Context) + Send + Sync + 'static) {
        self.listeners.write().push(Box::new(listener));
    }

    pub(super) fn announce(&self, notice: &Notice) {
        self.with_context(|context| self.listeners.read().iter().for_each(|listener| listener(notice, context)));
    }
}
