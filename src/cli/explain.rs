//! `kn-usher explain`

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow, bail};
use jiff::Timestamp;
use kube::Client;

use super::flags::{ClusterPolicyFlags, block_on, duration};
use super::inspect::{Format, InspectFlags, unread_in_cluster, unread_in_dump};
use super::verdict::{tell, to_stdout};
use crate::diagnose::{Explanation, Id, Standing, explain, resolve};
use crate::document::syntax::names::{is_dns_label, is_dns_subdomain};
use crate::document::syntax::{Listed, Quoted};
use crate::knative::Kind;
use crate::report::{Explained, write_json};
use crate::world::{Filter, Lister, Queries, World};

/// Between two looks of `--wait`.
const PAUSE: Duration = Duration::from_secs(2);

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
    /// A Service's name, a host, a URL, or KIND/NAME for a route, configuration, revision, domainmapping or knativeserving
    #[arg(value_name = "TARGET")]
    target: String,

    /// The name, if the first word is only a kind, as in `explain ksvc cart`
    name: Option<String>,

    /// Its namespace [default: the context's, or the one in which the dump has it]
    #[arg(short, long, value_name = "NS", value_parser = namespace)]
    namespace: Option<String>,

    /// Ask again until it is ready, a cause is certain, or this much time has passed
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with = "from")]
    wait: Option<Duration>,

    #[command(flatten)]
    flags: InspectFlags,

    #[command(flatten)]
    policy: ClusterPolicyFlags,
}

enum Target {
    Object(Kind, String),
    /// And whether it was asked for with HTTPS.
    Host(String, bool),
}

impl Target {
    fn narrow(&self, mut explanation: Explanation) -> Explanation {
        if let Self::Host(host, is_https) = self {
            explanation.narrow_to(host, *is_https);
        }
        explanation
    }
}

fn target(text: &str) -> Result<Target, String> {
    // A Service's name has no dot, and `kubectl get -o name` gives a group of Knative's.
    let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    if !scheme.is_empty() || (authority.contains('.') && !(authority.ends_with(".knative.dev") && rest.contains('/'))) {
        let host = authority.rsplit('@').next().and_then(|it| it.split(':').next()).unwrap_or_default();
        let host = host.trim_end_matches('.').to_ascii_lowercase();
        return is_dns_subdomain(&host)
            .then_some(Target::Host(host, scheme == "https"))
            .ok_or("a host has only letters, digits, dashes and dots".into());
    }
    let (word, name) = text.split_once('/').unwrap_or(("service", text));
    // `kubectl get -o name` adds the group.
    let word = word.split('.').next().unwrap_or_default().to_lowercase();
    let is_meant = |(kind, short): &(Kind, &[&str])| {
        kind.name().eq_ignore_ascii_case(&word) || kind.plural() == word || short.contains(&&*word)
    };
    match KINDS.into_iter().find(is_meant) {
        Some((kind, _)) if is_dns_subdomain(name) => Ok(Target::Object(kind, name.into())),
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
    args.flags.warn_of_unknown_release();
    let explained = match &args.flags.from {
        Some(path) => from_dump(args, &target, path)?,
        None => block_on(follow(args, &target))?,
    };
    to_stdout(|out| match args.flags.format {
        Format::Text => explained.write_text(out),
        Format::Json => write_json(&explained, out),
    })?;
    Ok(ExitCode::from(u8::from(!explained.explanation.diagnosis.ready)))
}

async fn follow(args: &Args, target: &Target) -> Result<Explained> {
    let (client, start, mut last) = (args.flags.cluster.client().await?, Instant::now(), String::new());
    loop {
        let explained = from_cluster(args, target, &client).await?;
        let diagnosis = &explained.explanation.diagnosis;
        let left = args.wait.unwrap_or_default().saturating_sub(start.elapsed());
        // Objects that were applied together arrive one by one, so a cause must be there twice.
        let is_certain = diagnosis.summary == last && diagnosis.causes.first().is_some_and(|cause| cause.is_certain());
        if diagnosis.ready || is_certain || left.is_zero() {
            return Ok(explained);
        }
        if diagnosis.summary != last && std::io::stderr().is_terminal() {
            tell(format_args!("{:3}s  {}", start.elapsed().as_secs(), diagnosis.summary));
        }
        last.clone_from(&diagnosis.summary);
        tokio::time::sleep(PAUSE.min(left)).await;
    }
}

async fn from_cluster(args: &Args, target: &Target, client: &Client) -> Result<Explained> {
    let is_installation = matches!(target, Target::Object(Kind::KnativeServing, _));
    let usual = if is_installation { &args.flags.knative_namespace } else { client.default_namespace() };
    let (home, now) = (args.namespace.as_deref().unwrap_or(usual), Timestamp::now());
    let object = match target {
        Target::Object(kind, name) => Id::new(*kind, home, name),
        Target::Host(host, _) => match args.flags.fetch(client, home, |_, cluster| resolve(host, home, cluster)).await?
        {
            (Ok(object), _) => object,
            (Err(diagnosis), fetcher) => return Ok(Explained::new((*diagnosis).into(), unread_in_cluster(&fetcher))),
        },
    };
    let ask = |world: &World, cluster: Lister| args.explain(&object, world, cluster, now);
    let (answer, fetcher) = args.flags.fetch(client, &object.namespace, ask).await?;
    match (answer, fetcher.refusals.get(&object.kind)) {
        (Ok(mut explanation), _) => {
            explanation.diagnosis.allow_for(&Vec::from_iter(fetcher.refusals.keys().copied()));
            Ok(Explained::new(target.narrow(explanation), unread_in_cluster(&fetcher)))
        }
        (Err(_), Some(refusal)) => bail!("cannot read {object}: {refusal}"),
        (Err(error), None) if fetcher.world.lister().lacks(object.kind, &object.namespace, &object.name) => Err(error),
        _ => bail!("this cluster does not serve {}. Is Knative installed?", object.kind.api_version()),
    }
}

fn from_dump(args: &Args, target: &Target, path: &Path) -> Result<Explained> {
    let assumed = args.namespace.as_deref().unwrap_or("default");
    let (world, taken) = args.flags.load(path, assumed)?;
    let object = match target {
        Target::Object(kind, name) => {
            Id::new(*kind, args.namespace.as_deref().or(holder(&world, *kind, name, args)?).unwrap_or(assumed), name)
        }
        Target::Host(host, _) => match resolve(host, assumed, world.lister()) {
            Ok(object) => object,
            Err(diagnosis) => return Ok(Explained::new((*diagnosis).into(), Vec::new())),
        },
    };
    let queries = Queries::default();
    let mut explanation = args.explain(&object, &world, world.lister().noting_misses_in(&queries), taken)?;

    // A dump without Pods may be of a namespace without Pods, so that is worth a word only if the cause is in doubt.
    let is_in_doubt = explanation.diagnosis.causes.first().is_some_and(|cause| cause.standing > Standing::Known);
    let wanted = BTreeSet::from_iter(queries.into_inner().into_iter().map(|query| query.kind));
    let lacking = wanted.into_iter().filter(|kind| is_in_doubt && world.store(*kind).entries().next().is_none());
    let lacking = Vec::from_iter(lacking.filter(|kind| !kind.is_optional()));
    explanation.diagnosis.allow_for(&lacking);
    Ok(Explained::new(target.narrow(explanation), unread_in_dump(lacking.into_iter())))
}

/// The namespace in which a dump has the object, or else any of its kind.
fn holder<'w>(world: &'w World, kind: Kind, name: &str, args: &Args) -> Result<Option<&'w str>> {
    let store = world.store(kind);
    let holders = Vec::from_iter(store.entries_named(name).map(|entry| &*entry.meta.namespace));
    if holders.len() > 1 && args.namespace.is_none() {
        let holders = Vec::from_iter(holders.iter().map(|namespace| Quoted(namespace)));
        bail!("the dump has a {kind} of that name in each of {}. Choose one with -n", Listed(&holders));
    }
    Ok(holders.first().copied().or_else(|| store.entries().next().map(|entry| &*entry.meta.namespace)))
}

impl Args {
    fn explain(&self, object: &Id, world: &World, cluster: Lister, now: Timestamp) -> Result<Explanation> {
        explain(object, cluster, &self.policy.policy()?, now).ok_or_else(|| {
            if cluster.lacks(object.kind, &object.namespace, &object.name) {
                cluster.scan(object.kind, &object.namespace, Filter::All);
            }
            not_found(object, world)
        })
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
