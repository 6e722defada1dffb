//! Fills a [`World`] from the API server: once, or for as long as the process runs.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::AcqRel;

use kube::runtime::watcher::Config;
use kube::{Api, Client};

use super::watch::{Watch, WatchEvent, list_pages, named};
use super::{Cache, Notice, Raw, api_of, code, settings};
use crate::document::{Document, Field};
use crate::knative::config::ConfigMap;
use crate::knative::{Keep, Kind, Object};
use crate::world::{Change, Coverage, Selection, World};

/// The watches that cover a kind. RBAC lets us see ConfigMaps only name by name.
pub fn selections(kind: Kind) -> Vec<Selection> {
    match kind {
        Kind::ConfigMap => ConfigMap::ALL.iter().map(|map| (kind, Some(map.name()))).collect(),
        _ => vec![(kind, None)],
    }
}

pub(super) fn config_of(selection: Selection) -> Config {
    match selection {
        (_, Some(name)) => named(name),
        // Knative makes two for each Revision, and no one maps a domain to those.
        (Kind::CoreService, _) => Config::default().labels("!serving.knative.dev/revision"),
        (Kind::VirtualService, _) => Config::default().labels("!networking.internal.knative.dev/ingress"),
        (Kind::PodDisruptionBudget | Kind::HorizontalPodAutoscaler, _) => {
            Config::default().labels("app.kubernetes.io/name=knative-serving")
        }
        _ => Config::default(),
    }
}

/// Each kind is watched once, whoever reads it. The essential ConfigMaps are watched even if nothing else is.
pub fn follow(client: &Client, cache: &Arc<Cache>, kinds: &BTreeSet<Kind>) {
    let essential = ConfigMap::ALL.iter().filter(|map| map.is_essential() && !kinds.contains(&Kind::ConfigMap));
    let only_knatives = essential.map(|map| ((Kind::ConfigMap, Some(map.name())), &*cache.knative_namespace));
    let everywhere = kinds.iter().copied().flat_map(selections).map(|selection| (selection, ""));
    let informers = Vec::from_iter(everywhere.chain(only_knatives).map(|(selection, namespace)| {
        cache.update(|world| world.awaited.push(selection));
        let is_unread = has_settings(selection.0);
        cache.unread_config_maps.fetch_add(usize::from(is_unread), AcqRel);
        cache.first_lists.fetch_add(1, AcqRel);
        let (cache, unconfirmed) = (cache.clone(), HashSet::new());
        (Informer { cache, selection, is_unread, is_unanswered: true, is_listed: false, unconfirmed }, namespace.into())
    }));
    for (informer, namespace) in informers {
        if informer.selection.0.keep() == Keep::Names {
            tokio::spawn(informer.run::<true>(client.clone(), namespace));
        } else {
            tokio::spawn(informer.run::<false>(client.clone(), namespace));
        }
    }
}

fn has_settings(kind: Kind) -> bool {
    matches!(kind, Kind::ConfigMap | Kind::KnativeServing)
}

struct Informer {
    cache: Arc<Cache>,
    selection: Selection,
    /// Whether the server waits for this watch before it is ready.
    is_unread: bool,
    is_unanswered: bool,
    /// Whether the store holds a whole list, so that another need only tell of what changed.
    is_listed: bool,
    /// The stored objects that the current relist has not returned yet, which are removed when it ends.
    /// A relist overwrites the store in place, so that memory does not double.
    unconfirmed: HashSet<(String, String)>,
}

impl Informer {
    async fn run<const METADATA_ONLY: bool>(mut self, client: Client, namespace: String) {
        let (kind, cache) = (self.selection.0, self.cache.clone());
        let (api, config) = (api_of::<METADATA_ONLY>(&client, kind, &namespace), config_of(self.selection));
        let map = self.selection.1.and_then(ConfigMap::named);
        let is_optional = kind.is_optional() || map.is_some_and(|map| !map.is_essential());
        Watch { api, config, kind }.run(is_optional, &cache, &mut |event| self.on(event)).await;
    }

    fn on(&mut self, event: WatchEvent) {
        let map = self.selection.1.and_then(ConfigMap::named);
        let (is_news, is_settled) = match event {
            _ if !has_settings(self.selection.0) => (false, false),
            WatchEvent::Applied(it) | WatchEvent::Deleted(it) => {
                (it.namespace() == self.cache.knative_namespace, false)
            }
            WatchEvent::ListEnds => (true, true),
            WatchEvent::NotInstalled | WatchEvent::Forbidden => (false, !map.is_some_and(ConfigMap::is_essential)),
            _ => (false, false),
        };
        let is_an_answer = matches!(
            event,
            WatchEvent::ListEnds | WatchEvent::NotInstalled | WatchEvent::Forbidden | WatchEvent::Failed
        );
        self.store(event);
        if is_news {
            settings::renew(map, &self.cache);
        }
        if is_settled && std::mem::take(&mut self.is_unread) {
            self.cache.unread_config_maps.fetch_sub(1, AcqRel);
        }
        if (is_news || is_settled) && self.cache.has_settings() {
            settings::report_release(&self.cache);
        }
        if is_an_answer && std::mem::take(&mut self.is_unanswered) && self.cache.first_lists.fetch_sub(1, AcqRel) == 1 {
            tracing::debug!("the caches are filled");
            self.cache.announce(&Notice::Resync);
        }
    }

    fn store(&mut self, event: WatchEvent) {
        let (kind, cache) = (self.selection.0, &self.cache);
        let change = match event {
            WatchEvent::Applied(object) => cache.update(|world| world.insert(kind, object)),
            WatchEvent::Deleted(gone) => cache.update(|world| world.remove(kind, gone.namespace(), gone.name())),
            WatchEvent::ListBegins => return self.begin_relist(),
            WatchEvent::Listed(page) => return self.store_page(page),
            WatchEvent::ListEnds => return self.end_list(true),
            WatchEvent::NotInstalled => {
                self.begin_relist();
                return self.end_list(false);
            }
            WatchEvent::Expired => return self.forget(),
            // What was last seen stands for now, and a kind that was never seen stays awaited.
            WatchEvent::Forbidden | WatchEvent::Failed => None,
            WatchEvent::NotGranted => return self.stop_awaiting(false, &Notice::NotGranted),
        };
        change.into_iter().for_each(|change| cache.announce(&Notice::Changed(change)));
    }

    /// In one update, as each copies what it changes of the world.
    fn store_page(&mut self, page: &[Document]) {
        let objects = page.iter().map(Document::root);
        objects.clone().for_each(|it| _ = self.unconfirmed.remove(&(it.namespace().into(), it.name().into())));
        let changes =
            self.cache.update(|world| Vec::from_iter(objects.filter_map(|it| world.insert(self.selection.0, it))));
        for change in changes.into_iter().filter(|_| self.is_listed) {
            self.cache.announce(&Notice::Changed(change));
        }
    }

    fn begin_relist(&mut self) {
        let ((kind, only), world) = (self.selection, self.cache.world());
        let entries = only.map_or_else(|| world.store(kind).entries(), |it| world.store(kind).entries_named(it));
        self.unconfirmed = entries.map(|it| (it.meta.namespace.to_string(), it.meta.name.to_string())).collect();
    }

    fn remove_unconfirmed(&mut self, is_listed: bool) -> Vec<Change> {
        let ((kind, only), gone) = (self.selection, std::mem::take(&mut self.unconfirmed));
        self.is_listed = is_listed;
        self.cache.update(|world| {
            world.store_mut(kind).set_coverage(only, Coverage::all_if(is_listed));
            gone.iter().filter_map(|(namespace, name)| world.remove(kind, namespace, name)).collect()
        })
    }

    fn end_list(&mut self, is_installed: bool) {
        let is_news = self.is_listed != is_installed;
        for change in self.remove_unconfirmed(is_installed) {
            self.cache.announce(&Notice::Changed(change));
        }
        tracing::debug!(kind = self.selection.0.name(), is_installed, "listed");
        self.stop_awaiting(is_news, &Notice::Resync);
    }

    /// Back to how it was before the first list, when no rule could rest on this kind.
    fn forget(&mut self) {
        self.begin_relist();
        self.cache.update(|world| world.awaited.push(self.selection));
        self.remove_unconfirmed(false);
        tracing::warn!(kind = self.selection.0.name(), "the cache is too old. Guards that read it are silent");
    }

    fn stop_awaiting(&self, has_news: bool, notice: &Notice) {
        let was_awaited = self.cache.update(|it| it.awaited.extract_if(.., |it| *it == self.selection).count() > 0);
        if has_news || was_awaited {
            self.cache.announce(notice);
        }
    }
}

/// Adds the selected objects of one namespace, or of all. Says whether their kind is installed.
pub async fn list(client: &Client, selection: Selection, namespace: &str, world: &mut World) -> kube::Result<bool> {
    let ((kind, only), config) = (selection, config_of(selection));
    let keep = |object: Field| drop(world.insert(kind, object));
    let is_installed = if kind.keep() == Keep::Names {
        each(&api_of::<true>(client, kind, namespace), config, keep).await?
    } else {
        each(&api_of::<false>(client, kind, namespace), config, keep).await?
    };
    world.store_mut(kind).set_coverage(only, Coverage::all_if(is_installed));
    Ok(is_installed)
}

/// Visits the selected objects a page at a time, and says whether their kind is installed.
pub async fn each<const METADATA_ONLY: bool>(
    api: &Api<Raw<METADATA_ONLY>>,
    selection: Config,
    mut visit: impl FnMut(Field),
) -> kube::Result<bool> {
    match list_pages(api, &selection, |page| page.iter().for_each(|object| visit(object.document().root()))).await {
        Err(error) if code(&error) == Some(404) => Ok(false),
        listed => listed.map(|_| true),
    }
}
