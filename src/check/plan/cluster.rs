//! A plan whose side before the change is a cluster. It only lists.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail, ensure};
use kube::Client;
use kube::runtime::watcher::Config;
use serde_json::{Value, json};

use super::places::Places;
use super::{Key, only_new, unread};
use crate::check::input::Input;
use crate::check::{Options, Run, check};
use crate::cluster::{self, Raw, informers};
use crate::diagnose::plan::{apply::apply, compare};
use crate::document::Document;
use crate::knative::config::{ConfigMap, section_of};
use crate::knative::{Kind, Object};
use crate::report::plan::Plan;
use crate::rules::effects;
use crate::sources::deployment::{Deployment, Environment};
use crate::sources::files::{Entry, Role, Source};
use crate::world::{Coverage, World};

type Objects = BTreeMap<Key, Value>;

pub async fn against_cluster(client: &Client, deployment: &Deployment, options: &Options) -> Result<Plan> {
    let inputs = Input::parse_all(&deployment.sources);
    let (environment, manifests, others) = manifests(&Run::new(deployment, &inputs, options))?;
    let mut before = World::new(&options.knative_namespace, environment.release.or(options.release));
    let stored = list(client, &manifests, &mut before).await?;

    let (mut after, mut applied) = (before.clone(), stored.clone());
    for (id, manifest) in &manifests {
        applied.insert(id.clone(), stored.get(id).map_or_else(|| manifest.clone(), |it| apply(it, manifest)));
    }
    take_back_sections(&stored, &mut applied);
    for (id, object) in &applied {
        after.insert(id.0, Document::of(object)?.root());
    }
    for (world, objects) in [(&mut before, &stored), (&mut after, &applied)] {
        let settings = objects.iter().filter(|(id, _)| Kind::SETTINGS.contains(&id.0));
        world.configure(&Vec::from_iter(settings.map(|(_, object)| object.clone())));
        others.iter().flat_map(Document::of).for_each(|it| world.add(it.root(), options.namespace()));
    }

    let within = |world: &World| Options { cluster: Some(world.clone()), ..options.clone() };
    let known = || check(&as_files(stored.iter().filter(|it| manifests.contains_key(it.0))), &within(&before));
    let options = within(&after);
    let run = Run::new(deployment, &inputs, &options);
    let (mut plan, places) =
        (Plan::of(only_new(&run, known)), Places::new(&run, environment.positions().copied().collect()));
    for effect in compare(&before, &after) {
        let place = places.find(&effect.edit.site);
        plan.add(effect, place, "");
    }
    Ok(plan)
}

/// Of the one environment: the objects that have effects, and its others.
fn manifests(run: &Run) -> Result<(Environment, Objects, Vec<Value>)> {
    let options = run.options;
    let objects = |environment: &Environment| {
        Vec::from_iter(run.residents(&environment.members).filter(|it| run.unfitness(it).is_none()).map(|it| it.object))
    };
    let is_ours = |it: &&Environment| it.is_unbuilt || objects(it).iter().any(|it| run.identity(it).is_some());
    let environment = match Vec::from_iter(run.environments.iter().filter(is_ours))[..] {
        [] => Environment::default(),
        [only] => only.clone(),
        ref several => {
            let names = several
                .iter()
                .map(|it| if it.name.is_empty() { "plain files".into() } else { format!("{:?}", it.name) });
            let names = Vec::from_iter(names).join(", ");
            bail!(
                "a cluster is one environment, and these are several: {names}. Choose one with --environment or by its path"
            )
        }
    };
    let name = &environment.name;
    ensure!(!environment.is_unbuilt, "{name:?} cannot be compared with a cluster, as it is not built\n{}", unread(run));
    let (mut manifests, mut others) = (Objects::new(), Vec::new());
    for object in objects(&environment) {
        let mut value = object.to_value();
        let kind = run.identity(&object).and_then(Result::ok);
        match kind.filter(|it| Kind::SETTINGS.contains(it) || effects::KINDS.contains(it)) {
            Some(kind) if value["metadata"].is_object() => {
                let usual =
                    if Kind::SETTINGS.contains(&kind) { &options.knative_namespace } else { options.namespace() };
                let namespace = Some(object.metadata("namespace")).filter(|it| !it.is_empty()).unwrap_or(usual);
                value["metadata"]["namespace"] = namespace.into();
                if !Kind::SETTINGS.contains(&kind) || namespace == options.knative_namespace {
                    manifests.insert((kind, namespace.into(), object.metadata("name").into()), value);
                }
            }
            Some(_) => {}
            None => others.extend((object.kind != Kind::CoreService.name()).then_some(value)),
        }
    }
    Ok((environment, manifests, others))
}

/// Fills the world, and gives the whole of each setting and of each object that the manifests name.
async fn list(client: &Client, manifests: &Objects, world: &mut World) -> Result<Objects> {
    let (mut stored, knatives) = (Objects::new(), world.knative_namespace().to_owned());
    for kind in Kind::SETTINGS.into_iter().chain(effects::KINDS).chain([Kind::Revision]) {
        let is_a_setting = Kind::SETTINGS.contains(&kind);
        let whole = |raw: &Raw| {
            // The items of a list of Kubernetes' own kinds do not say what they are.
            let mut object = raw.to_value();
            json_patch::merge(&mut object, &json!({"apiVersion": kind.api_version(), "kind": kind.name()}));
            object
        };
        let mut keep = |raw: &Raw| {
            let document = raw.document();
            let id = (kind, document.root().namespace().to_owned(), document.root().name().to_owned());
            if kind != Kind::ConfigMap || ConfigMap::named(&id.2).is_some() {
                world.insert(kind, document.root());
                stored.extend((is_a_setting || manifests.contains_key(&id)).then(|| (id, whole(raw))));
            }
        };
        let api = cluster::api_of::<false>(client, kind, if is_a_setting { &knatives } else { "" });
        match cluster::list_pages(&api, &Config::default(), |page| page.iter().for_each(&mut keep)).await {
            Ok(_) => world.store_mut(kind).set_coverage(None, Coverage::All),
            // Many clusters have no operator, and its settings are in the ConfigMaps anyway.
            Err(error) if kind == Kind::KnativeServing && matches!(cluster::code(&error), Some(403 | 404)) => {}
            Err(error) if cluster::code(&error) == Some(404) => {}
            Err(error) => return Err(anyhow!(cluster::cause(&error)).context(format!("cannot list {}", kind.plural()))),
        }
    }
    // Without these, only a DomainMapping to a Kubernetes Service goes unchecked.
    informers::list(client, (Kind::CoreService, None), "", world).await.ok();
    Ok(stored)
}

/// The operator takes a key out of a ConfigMap once its KnativeServing no longer has it.
fn take_back_sections(stored: &Objects, applied: &mut Objects) {
    for (id, old) in stored.iter().filter(|(id, _)| id.0 == Kind::KnativeServing) {
        let new = applied[id].clone();
        let [old, new] = [old, &new].map(|it| Document::of(it).unwrap_or_default());
        for map in ConfigMap::ALL {
            let config_map = applied.get_mut(&(Kind::ConfigMap, id.1.clone(), map.name().into()));
            let Some(data) = config_map.and_then(|it| it.get_mut("data")?.as_object_mut()) else { continue };
            let [old, new] = [&old, &new].map(|it| section_of(it.root(), map.name()));
            data.retain(|key, _| old.find(key).is_none() || new.find(key).is_some());
        }
    }
}

/// So that `check` can say which findings the stored objects have already.
fn as_files<'o>(objects: impl Iterator<Item = (&'o Key, &'o Value)>) -> Deployment {
    let source = |(_, object): (_, &Value)| {
        let mut object = object.clone();
        object["status"].take();
        object["metadata"]["managedFields"].take();
        Source::made(Entry { is_named: true, ..Entry::default() }, object.to_string(), Role::Manifest)
    };
    let sources = Vec::from_iter(objects.map(source));
    let environment = Environment { members: (0..sources.len()).collect(), ..Environment::default() };
    Deployment { sources, environments: vec![environment], ..Deployment::default() }
}
