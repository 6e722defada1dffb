//! What this process knows. The watchers write it; admission and the reconcilers read it, and never wait for more.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use arc_swap::ArcSwap;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use parking_lot::Mutex;

use crate::cluster::telemetry::Metrics;
use crate::knative::config::Settings;
use crate::rules::Context;
use crate::rules::guards::Policy;
use crate::world::{Change, World};

#[derive(Clone)]
pub enum Notice {
    Changed(Change),
    /// After a kind's first list, or a change of the settings or the policy.
    Resync,
    /// An optional kind turns out to be refused for good, so no one need wait for it.
    NotGranted,
}

#[derive(Default)]
pub struct Cache {
    pub metrics: Metrics,
    policy: ArcSwap<Policy>,
    pub knative_namespace: String,
    world: ArcSwap<World>,
    /// Only the watchers take it, each for one event.
    writing: Mutex<()>,
    pub(super) unread_config_maps: AtomicUsize,
    /// The watches whose first list has neither ended nor failed.
    pub(super) first_lists: AtomicUsize,
    awaits_trust: AtomicBool,
    subscribers: Mutex<Vec<UnboundedSender<Notice>>>,
}

impl Cache {
    pub fn new(world: World, policy: Policy) -> Self {
        let knative_namespace = world.knative_namespace().into();
        let (world, policy) = (ArcSwap::from_pointee(world), ArcSwap::from_pointee(policy));
        Self { policy, knative_namespace, world, ..Self::default() }
    }

    pub fn world(&self) -> Arc<World> {
        self.world.load_full()
    }

    /// Those who hold the world from before go on with it.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        let _turn = self.writing.lock();
        let mut next = World::clone(&self.world.load());
        let outcome = change(&mut next);
        self.world.store(Arc::new(next));
        outcome
    }

    pub fn set_policy(&self, policy: Policy) {
        self.policy.store(Arc::new(policy));
        self.announce(&Notice::Resync);
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.world.load().settings.clone()
    }

    /// However long `read` takes, no one waits for it.
    pub fn with_context<T>(&self, read: impl FnOnce(&Context) -> T) -> T {
        read(&Context { policy: &self.policy.load(), world: &self.world.load() })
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

    /// Each notice comes after the change that it tells of can be read.
    pub fn subscribe(&self) -> UnboundedReceiver<Notice> {
        let (sender, notices) = unbounded();
        self.subscribers.lock().push(sender);
        notices
    }

    /// Whether each watch has had its first answer. One `Resync` then stands for all that came before.
    pub fn is_filled(&self) -> bool {
        self.first_lists.load(Acquire) == 0
    }

    pub(super) fn announce(&self, notice: &Notice) {
        if self.is_filled() {
            self.subscribers.lock().retain(|subscriber| subscriber.unbounded_send(notice.clone()).is_ok());
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;
    use crate::knative::Kind;
    use crate::testing::object;

    #[test]
    fn a_watch_and_a_second_review_go_on_while_one_is_being_judged() {
        let (cache, route) = (Cache::new(World::default(), Policy::default()), object(Kind::Route, "web", json!({})));
        let routes = |context: &Context| context.world.routes.all().count();
        cache.with_context(|slow| {
            cache.update(|world| world.insert(Kind::Route, Document::of(&route).unwrap().root()));
            assert_eq!((routes(slow), cache.with_context(routes)), (0, 1));
        });
    }
}
