//! Lists what an audit needs, and notes what the caller may not.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use kube::Client;
use kube::runtime::watcher::Config;

use super::Audit;
use crate::cluster::{self, informers};
use crate::document::Field;
use crate::knative::config::ConfigMap;
use crate::knative::{Kind, Object, Scope};
use crate::world::{Selection, World};

/// The objects to judge: `--namespace` and `--selector`. Each is empty for all.
#[derive(Clone, Copy)]
pub struct Chosen<'a> {
    pub namespace: &'a str,
    pub selector: &'a str,
}

impl Chosen<'_> {
    pub fn is_everything(self) -> bool {
        self.namespace.is_empty() && self.selector.is_empty()
    }

    /// Says whether the kind is installed.
    pub async fn list(self, client: &Client, (kind, name): Selection, world: &mut World) -> kube::Result<bool> {
        if kind.scope() == Scope::Cluster && !self.namespace.is_empty() {
            return Ok(true);
        }
        let config = name.map_or_else(Config::default, cluster::named).labels(self.selector);
        let api = cluster::api_of::<false>(client, kind, self.namespace);
        informers::each(&api, config, |object| drop(world.insert(kind, object))).await
    }
}

impl Audit {
    pub(super) async fn list_settings(&mut self, client: &Client, chosen: Chosen<'_>, world: &mut World) -> Result<()> {
        let api = cluster::api_of::<false>(client, Kind::ConfigMap, world.knative_namespace());
        let keep = |object: Field| _ = ConfigMap::named(object.name()).map(|_| world.insert(Kind::ConfigMap, object));
        if let Err(error) = informers::each(&api, Config::default(), keep).await {
            world.lacks_settings = true;
            let refusal = refusal(Kind::ConfigMap, &error)?;
            match chosen.namespace {
                "" => self.refusals.push(refusal),
                _ => self.note("note: you may not list Knative's configmaps, so what rests on them is left out"),
            }
        }
        Ok(())
    }

    pub(super) async fn list_judged(
        &mut self,
        client: &Client,
        kinds: &BTreeSet<Kind>,
        chosen: Chosen<'_>,
        world: &mut World,
    ) -> Result<()> {
        for selection @ (kind, _) in kinds.iter().copied().flat_map(informers::selections) {
            let is_needed = chosen.namespace.is_empty() || kind.group() == Kind::Service.group();
            self.account_for(kind, chosen.list(client, selection, world).await, is_needed)?;
        }
        Ok(())
    }

    /// The other objects that the guards read. A tenant gets those of their own namespace.
    pub(super) async fn list_read(
        &mut self,
        client: &Client,
        kinds: &BTreeSet<Kind>,
        namespace: &str,
        world: &mut World,
    ) -> Result<()> {
        for selection @ (kind, _) in kinds.iter().copied().flat_map(informers::selections) {
            let mut outcome = informers::list(client, selection, "", world).await;
            let is_a_tenants = kind.scope() == Scope::Namespaced && !Kind::SETTINGS.contains(&kind);
            if is_a_tenants && !namespace.is_empty() && outcome.as_ref().is_err_and(|it| cluster::code(it) == Some(403))
            {
                outcome = informers::list(client, selection, namespace, world).await;
                world.store_mut(kind).confine_to(namespace);
            }
            self.account_for(kind, outcome, namespace.is_empty() && !kind.is_optional())?;
        }
        Ok(())
    }

    pub(super) async fn read_labels(&mut self, client: &Client, namespace: &str, world: &mut World) -> Result<()> {
        let outcome = match namespace {
            "" => informers::list(client, (Kind::Namespace, None), "", world).await.map(drop),
            // A Role can allow this, but no list.
            _ => cluster::api_of::<false>(client, Kind::Namespace, "")
                .get(namespace)
                .await
                .map(|object| drop(world.insert(Kind::Namespace, object.document().root()))),
        };
        if let Err(error) = outcome {
            refusal(Kind::Namespace, &error)?;
            self.note("note: cannot read namespaces, so the policy is left out where it depends on their labels");
        }
        Ok(())
    }

    fn account_for(&mut self, kind: Kind, outcome: kube::Result<bool>, is_needed: bool) -> Result<()> {
        match outcome.map_err(|error| refusal(kind, &error)) {
            Ok(false) if kind == Kind::Service => {
                let version = kind.api_version();
                self.note(&format!("warning: this cluster does not serve {version}. Is Knative Serving installed?"));
            }
            Ok(_) => {}
            Err(Err(failure)) => return Err(failure),
            // Knative's own were listed in its namespace.
            Err(_) if kind == Kind::ConfigMap => {}
            Err(_) if !is_needed => _ = self.unlisted.insert(kind.plural()),
            Err(Ok(refusal)) if self.refusals.iter().any(|it| it.to_string() == refusal.to_string()) => {}
            Err(Ok(refusal)) => self.refusals.push(refusal),
        }
        Ok(())
    }

    fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|it| it == note) {
            self.notes.push(note.into());
        }
    }
}

/// An error that leaves out one kind. Any other ends the audit.
pub(super) fn refusal(kind: Kind, error: &kube::Error) -> Result<anyhow::Error> {
    let described = anyhow!(cluster::cause(error)).context(format!("cannot list {}", kind.plural()));
    if cluster::is_a_refusal(error) { Ok(described) } else { Err(described) }
}
