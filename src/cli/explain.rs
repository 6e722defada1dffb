//! `kn-usher explain`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Error, Result, anyhow, bail};
use jiff::Timestamp;

use super::flags::{ClusterFlags, ClusterPolicyFlags, ReleaseFlag, block_on};
use super::verdict::{tell, to_stdout};
use crate::cluster::fetcher::Fetcher;
use crate::diagnose::{Explanation, Id, Standing, explain};
use crate::document::syntax::names::{is_dns_label, is_dns_subdomain};
use crate::document::syntax::{Listed, Quoted};
use crate::document::{Document, Field};
use crate::knative::config::{ConfigMap, Settings};
use crate::knative::{Kind, Object};
use crate::report::Explained;
use crate::sources;
use crate::world::{Filter, Queries, Query, World};

/// With the short names that kubectl knows them by.
const KINDS: [(Kind, &[&str]); 6] = [
    (Kind::Service, &["ksvc", "kservice"]),
    (Kind::Route, &["rt"]),
    (Kind::Configuration, &["config", "cfg"]),
    (Kind::Revision, &["rev"]),
    (Kind::DomainMapping, &["dm"]),
    (Kind::KnativeServing, &[]),
];

#[derive(clap::Args)]
pub struct Args {
    /// A Service's name, or KIND/NAME for a route, configuration, revision, domainmapping or knativeserving
    #[arg(value_name = "[KIND/]NAME")]
    target: String,

    /// The name, if the first word is only a kind, as in `explain ksvc cart`
    name: Option<String>,

    /// Its namespace [default: the context's, or the one in which the dump has it]
    #[arg(short, long, value_name = "NS", value_parser = namespace)]
    namespace: Option<String>,

    /// Read a dump made by `kubectl get -o yaml`, not a cluster: a file, a folder, or - for standard input
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    from: Option<PathBuf>,

    /// How to print the explanation
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// Where Knative's ConfigMaps are
    #[arg(long, value_name = "NS", default_value = "knative-serving")]
    knative_namespace: String,

    #[command(flatten)]
    release: ReleaseFlag,

    #[command(flatten)]
    cluster: ClusterFlags,

    #[command(flatten)]
    policy: ClusterPolicyFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    /// One JSON object
    Json,
}

fn target(text: &str) -> Result<(Kind, String), String> {
    let (word, name) = text.split_once('/').unwrap_or(("service", text));
    // `kubectl get -o name` adds the group.
    let word = word.split('.').next().unwrap_or_default().to_lowercase();
    let is_meant = |(kind, short): &(Kind, &[&str])| {
        kind.name().eq_ignore_ascii_case(&word) || kind.plural() == word || short.contains(&&*word)
    };
    match KINDS.into_iter().find(is_meant) {
        Some((kind, _)) if is_dns_subdomain(name) => Ok((kind, name.into())),
        Some(_) => Err("a name has only lower-case letters, digits, dashes and dots".into()),
        None => {
            let kinds = KINDS.map(|(kind, _)| kind.name().to_lowercase());
            Err(format!("the kind must be one of {}. Give a namespace with -n", Listed(&kinds)))
        }
    }
}

fn namespace(text: &str) -> Result<String, &'static str> {
    is_dns_label(text).then(|| text.into()).ok_or("a namespace has only lower-case letters, digits and dashes")
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let written = args.name.as_ref().map_or(args.target.clone(), |name| format!("{}/{name}", args.target));
    let target = target(&written).map_err(|cause| anyhow!("cannot explain {}: {cause}", Quoted(&written)))?;
    if let Some(warning) = Settings::of_flag(args.release.knative_version).detected().warning() {
        tell(format_args!("warning: {warning}"));
    }
    let explained = match &args.from {
        Some(path) => from_dump(args, &target, path)?,
        None => block_on(from_cluster(args, &target))?,
    };
    to_stdout(|out| match args.format {
        Format::Text => explained.write_text(out),
        Format::Json => explained.write_json(out),
    })?;
    Ok(ExitCode::from(u8::from(!explained.explanation.diagnosis.ready)))
}

async fn from_cluster(args: &Args, (kind, name): &(Kind, String)) -> Result<Explained> {
    let (client, now) = (args.cluster.client().await?, Timestamp::now());
    let usual = if *kind == Kind::KnativeServing { &args.knative_namespace } else { client.default_namespace() };
    let object = Id::new(*kind, args.namespace.as_deref().unwrap_or(usual), name);
    let mut fetcher = Fetcher::new(&client, args.world());
    match (fetcher.settle(|world, queries| args.explain(&object, world, queries, now)).await?, &fetcher.refusals) {
        (Ok(mut explanation), refusals) => {
            explanation.diagnosis.allow_for(&Vec::from_iter(refusals.keys().copied()));
            Ok(Explained::new(explanation, refusals.values().cloned().collect()))
        }
        (Err(error), refusals) => match refusals.get(kind) {
            Some(refusal) => bail!("cannot read {object}: {refusal}"),
            None if fetcher.world.lister().lacks(*kind, &object.namespace, name) => Err(error),
            None => bail!("this cluster does not serve {}. Is Knative installed?", kind.api_version()),
        },
    }
}

fn from_dump(args: &Args, (kind, name): &(Kind, String), path: &Path) -> Result<Explained> {
    let (mut world, mut taken) = (args.world().keeping_whole_objects(), None);
    let assumed = args.namespace.as_deref().unwrap_or("default");
    for object in sources::load(&[path.into()], |object| object.kind != Kind::Secret.name())? {
        let document = Document::of(&object)?;
        taken = taken.max(latest_time(document.root()));
        match document.root() {
            // That Knative's ConfigMaps are there does not mean that the application's are.
            map if map.get("kind").text() == "ConfigMap" && map.namespace() == args.knative_namespace => {
                world.insert(Kind::ConfigMap, map);
            }
            object => world.add(object, assumed),
        }
    }
    world.read_settings();
    world.lacks_settings = !ConfigMap::ALL.iter().any(|map| world.settings.has_seen(*map));
    let store = world.store(*kind);
    let mut holders = Vec::from_iter(store.entries_named(name).map(|entry| &*entry.meta.namespace));
    holders.extend(store.entries().next().filter(|_| holders.is_empty()).map(|entry| &*entry.meta.namespace));
    let namespace = match (&args.namespace, &holders[..]) {
        (None, [only]) => *only,
        (None, [_, _, ..]) => {
            let holders = Vec::from_iter(holders.iter().map(|namespace| Quoted(namespace)));
            bail!("the dump has a {kind} of that name in each of {}. Choose one with -n", Listed(&holders))
        }
        _ => assumed,
    };
    let queries = Queries::default();
    let mut explanation =
        args.explain(&Id::new(*kind, namespace, name), &world, &queries, taken.unwrap_or_else(Timestamp::now))?;

    // A dump without Pods may be of a namespace without Pods, so that is worth a word only if the cause is in doubt.
    let is_in_doubt = explanation.diagnosis.causes.first().is_some_and(|cause| cause.standing > Standing::Known);
    let wanted = BTreeSet::from_iter(queries.into_inner().into_iter().map(|query| query.kind));
    let lacking = wanted.into_iter().filter(|kind| is_in_doubt && world.store(*kind).entries().next().is_none());
    let lacking = Vec::from_iter(lacking.filter(|kind| !kind.is_optional()));
    explanation.diagnosis.allow_for(&lacking);
    let lacking = Vec::from_iter(lacking.into_iter().map(Kind::plural));
    let unread = (!lacking.is_empty()).then(|| format!("the dump has no {}", Listed(&lacking)));
    Ok(Explained::new(explanation, Vec::from_iter(unread)))
}

/// A dump does not say when it was taken, but that was no earlier than anything that had happened in it.
fn latest_time(field: Field) -> Option<Timestamp> {
    const PAST: [&str; 6] =
        ["creationTimestamp", "lastTimestamp", "lastObservedTime", "lastTransitionTime", "renewTime", "startedAt"];
    let own = PAST.contains(&field.key()).then(|| field.text().parse().ok()).flatten();
    field.members().map(|(_, member)| member).chain(field.items()).filter_map(latest_time).chain(own).max()
}

impl Args {
    fn explain(&self, object: &Id, world: &World, queries: &Queries, now: Timestamp) -> Result<Explanation> {
        let cluster = world.lister().noting_misses_in(queries);
        let ask_for_all = |kind, namespace: &str| {
            cluster.ask(|| Some(Query { kind, namespace: namespace.into(), filter: Filter::All }))
        };
        ask_for_all(Kind::ConfigMap, &self.knative_namespace);
        ask_for_all(Kind::KnativeServing, &self.knative_namespace);
        explain(object, cluster, &self.policy.policy()?, now).ok_or_else(|| {
            if cluster.lacks(object.kind, &object.namespace, &object.name) {
                ask_for_all(object.kind, &object.namespace);
            }
            not_found(object, world)
        })
    }

    fn world(&self) -> World {
        World::new(&self.knative_namespace, self.release.knative_version)
    }
}

fn not_found(object: &Id, world: &World) -> Error {
    const SHOWN: usize = 3;
    let mut all = Vec::from_iter(world.store(object.kind).entries().map(|entry| entry.meta));
    all.sort_by_cached_key(|it| {
        (strsim::osa_distance(&object.name, Quoted(&it.name).cut()), *it.namespace != *object.namespace)
    });
    let nearest = Vec::from_iter(all.iter().take(SHOWN).map(|meta| match *meta.namespace == *object.namespace {
        true => Quoted(&meta.name).to_string(),
        false => format!("{} in {}", Quoted(&meta.name), Quoted(&meta.namespace)),
    }));
    match nearest.len() {
        0 => anyhow!("there is no {object}, nor any other {} there. Is the namespace right?", object.kind),
        1 => anyhow!("there is no {object}. The nearest name is {}", nearest[0]),
        _ => anyhow!("there is no {object}. The nearest names are {}", Listed(&nearest)),
    }
}
