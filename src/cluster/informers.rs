//! Fills the tables of [`Snapshot`] from the API server.

use std::collections::HashSet;
use std::sync::Arc;

use kube::api::ListParams;
use kube::runtime::watcher::Config;
use kube::{Api, Client};

use super::watch::{Watch, WatchEvent, named};
use super::{Cache, Notice, Raw, api, code, resource};
use crate::api::Kind;
use crate::json::Field;
use crate::plan::Change;
use crate::snapshot::{
    Cached, Certificate, Configuration, CoreService, Deployment, DomainClaim, DomainMapping, Ingress, KnativeServing,
    NetworkConfig, Revision, Route, Secret, Service, Snapshot, Store, Tabled,
};

/// Which kinds someone reads. Nothing else is watched.
#[derive(Default)]
pub struct Readers {
    pub guards: bool,
    pub exclusive_configurations: bool,
    pub health: bool,
    pub labeler: bool,
    pub domain_mapping: bool,
}

pub fn follow(client: &Client, cache: &Arc<Cache>, readers: &Readers) {
    let Readers { health, labeler, domain_mapping, .. } = *readers;
    let guards = readers.guards || health;
    type Keep = fn(&Client, Arc<Cache>);
    let kinds: [(bool, Keep); _] = [
        (guards, keep::<KnativeServing, false>),
        (guards, keep::<Secret, true>),
        (guards || labeler, keep::<Configuration, false>),
        (guards || domain_mapping, keep::<DomainClaim, false>),
        (guards || domain_mapping, keep::<CoreService, false>),
        (guards || labeler || domain_mapping, keep::<Route, false>),
        (health || labeler || (guards && readers.exclusive_configurations), keep::<Revision, false>),
        (health, keep::<Deployment, false>),
        (health, keep::<NetworkConfig, false>),
        (health || domain_mapping, keep::<Service, false>),
        (health || domain_mapping, keep::<DomainMapping, false>),
        (health || domain_mapping, keep::<Ingress, false>),
        (domain_mapping, keep::<Certificate, false>),
    ];
    kinds.into_iter().filter(|(is_read, _)| *is_read).for_each(|(_, keep)| keep(client, cache.clone()));
}

fn api_of<T: Tabled, const METADATA_ONLY: bool>(client: &Client, namespace: &str) -> Api<Raw<METADATA_ONLY>> {
    api(client, &resource(T::API_VERSION, T::KIND, T::PLURAL), namespace)
}

fn selection<T: Tabled>() -> Config {
    match (T::API_VERSION, T::KIND) {
        ("v1", "ConfigMap") => named("config-network"),
        // Knative makes two for each Revision, and no one maps a domain to those.
        ("v1", "Service") => Config::default().labels("!serving.knative.dev/revision"),
        _ => Config::default(),
    }
}

fn keep<T: Tabled, const METADATA_ONLY: bool>(client: &Client, cache: Arc<Cache>) {
    let watch = Watch { api: api_of::<T, METADATA_ONLY>(client, ""), config: selection::<T>(), kind: T::KIND };
    cache.snapshot.write().awaited += 1;
    tokio::spawn(async move {
        let mut is_awaited = true;
        // A second list overwrites the table in place, so that memory does not double. These it has not met yet.
        let mut unconfirmed = HashSet::new();
        let name_of = |stored: &Cached<T>| (stored.meta.namespace.clone(), stored.meta.name.clone());
        let mut on = |event: WatchEvent| match event {
            WatchEvent::ListBegins => unconfirmed = T::table(&cache.snapshot.read()).all().map(name_of).collect(),
            WatchEvent::Listed(object) => {
                if let Some(stored) = Some(Cached::read(object)).filter(T::is_wanted) {
                    unconfirmed.remove(&name_of(&stored));
                    T::table_mut(&mut cache.snapshot.write()).insert(stored);
                }
            }
            WatchEvent::ListEnds => {
                let mut snapshot = cache.snapshot.write();
                let table = T::table_mut(&mut snapshot);
                std::mem::take(&mut unconfirmed)
                    .iter()
                    .for_each(|(namespace, name)| drop(table.remove(namespace, name)));
                table.listed = true;
                tracing::debug!(kind = T::KIND, objects = table.all().count(), "listed");
                snapshot.awaited -= usize::from(std::mem::take(&mut is_awaited));
                drop(snapshot);
                cache.announce(&Notice::Resync);
            }
            WatchEvent::Applied(object) => update::<T>(&cache, object, true),
            WatchEvent::Deleted(object) => update::<T>(&cache, object, false),
            WatchEvent::NotInstalled | WatchEvent::Forbidden => {
                if matches!(event, WatchEvent::NotInstalled) {
                    *T::table_mut(&mut cache.snapshot.write()) = Store::default();
                }
                if std::mem::take(&mut is_awaited) {
                    cache.snapshot.write().awaited -= 1;
                    cache.announce(&Notice::Resync);
                }
            }
        };
        watch.run(&cache, &mut on).await;
    });
}

fn update<T: Tabled>(cache: &Cache, object: Field, exists: bool) {
    let stored = Cached::<T>::read(object);
    let (namespace, name, mut links) = (stored.meta.namespace.clone(), stored.meta.name.clone(), T::links(&stored));
    let is_kept = exists && T::is_wanted(&stored);
    let mut snapshot = cache.snapshot.write();
    let table = T::table_mut(&mut snapshot);
    let before = if is_kept { table.insert(stored) } else { table.remove(&namespace, &name) };
    drop(snapshot);
    if is_kept || before.is_some() {
        links.extend(before.iter().flat_map(T::links));
        let kind = Kind::named(T::API_VERSION, T::KIND);
        cache.announce(&Notice::Changed(Change { kind, namespace: &namespace, name: &name, links: &links }));
    }
}

/// Fills one table, once. A kind that is not installed leaves it unlisted.
pub async fn list<T: Tabled>(client: &Client, namespace: &str, snapshot: &mut Snapshot) -> kube::Result<()> {
    let table = T::table_mut(snapshot);
    let keep = |object: Field| drop(Some(Cached::read(object)).filter(T::is_wanted).map(|stored| table.insert(stored)));
    table.listed |= each(&api_of::<T, false>(client, namespace), selection::<T>(), keep).await?;
    Ok(())
}

/// Visits the selected objects a page at a time, and says whether their kind is installed.
pub async fn each(api: &Api<Raw>, selection: Config, mut visit: impl FnMut(Field)) -> kube::Result<bool> {
    let Config { label_selector, field_selector, page_size: limit, .. } = selection;
    let mut params = ListParams { label_selector, field_selector, limit, ..ListParams::default() };
    loop {
        let page = match api.list(&params).await {
            Err(error) if code(&error) == Some(404) => return Ok(false),
            page => page?,
        };
        page.items.iter().for_each(|object| visit(object.document().root()));
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(true);
        }
    }
}
