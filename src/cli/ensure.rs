//! `kn-usher ensure`

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use kube::api::ListParams;
use kube::{Api, Client};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use super::flags::{ClusterFlags, block_on, duration, ingress_class};
use crate::cluster::{self, Raw, api_of, cause, code, post_params};
use crate::controllers::installation::{Setting, new_serving, waiting_for};
use crate::document::Document;
use crate::document::syntax::OneLine;
use crate::finding::Severity;
use crate::knative::Kind;
use crate::rules::guards::Policy;
use crate::world::{Cached, KnativeServing, World};

const POLL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// The KnativeServing's name
    #[arg(long, default_value = "knative-serving")]
    name: String,

    /// Its namespace, which is created if it is absent
    #[arg(short, long, value_name = "NS", default_value = "knative-serving")]
    namespace: String,

    /// Any class but Istio's turns Istio off, and a built-in one turns its plugin on [default: Istio's]
    #[arg(long, env = "INGRESS_CLASS", value_name = "CLASS", value_parser = ingress_class)]
    ingress_class: Option<String>,

    /// A setting for spec.config, such as autoscaler.min-scale=1. Repeatable
    #[arg(long = "set", value_name = "SECTION.KEY=VALUE", value_parser = setting)]
    settings: Vec<Setting>,

    /// How long to wait
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,

    #[command(flatten)]
    cluster: ClusterFlags,
}

fn setting(text: &str) -> Result<Setting, &'static str> {
    let parts = text.split_once('=').and_then(|(path, value)| Some((path.split_once('.')?, value)));
    match parts {
        Some(((section, key), value)) if !section.is_empty() && !key.is_empty() => {
            Ok(Setting { section: section.into(), key: key.into(), value: value.into() })
        }
        _ => Err("expected SECTION.KEY=VALUE, such as autoscaler.min-scale=1"),
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (classes, settings): (Vec<_>, Vec<_>) = args.settings.iter().cloned().partition(Setting::is_the_ingress_class);
    let mut classes: BTreeSet<_> = classes.into_iter().map(|it| it.value).chain(args.ingress_class.clone()).collect();
    ensure!(classes.len() < 2, "--set and --ingress-class (or INGRESS_CLASS) name different classes. Give one");
    let policy = Policy { default_ingress_class: classes.pop_first(), ..Policy::default() };
    let (object, report) =
        new_serving(&args.namespace, &args.name, &settings, &policy).map_err(|error| anyhow!(error))?;
    if report.has_errors() {
        let faults = report.lines(Severity::Error, usize::MAX).join("\n  ");
        bail!("these flags make a KnativeServing that would not work:\n  {faults}");
    }
    report.lines(Severity::Warning, usize::MAX).iter().for_each(|warning| eprintln!("warning: {warning}"));
    block_on(async {
        let (client, deadline) = (args.cluster.client().await?, Instant::now() + args.timeout.max(POLL));
        let created = timeout_at(deadline, create_if_absent(&client, args, &object))
            .await
            .context("the API server did not answer")??;
        let outcome = if created { "created" } else { "exists, and is left as it is" };
        eprintln!("KnativeServing {}/{} {outcome}", args.namespace, args.name);
        Ok(wait(&client, args, deadline).await)
    })
}

fn servings(client: &Client, args: &Args) -> Api<Raw> {
    api_of(client, Kind::KnativeServing, &args.namespace)
}

async fn create_if_absent(client: &Client, args: &Args, object: &Value) -> Result<bool> {
    // A list, unlike a get, tells an absent object from an absent CRD.
    match servings(client, args).list(&ListParams::default().fields(&format!("metadata.name={}", args.name))).await {
        Ok(found) if found.items.is_empty() => {}
        Ok(_) => return Ok(false),
        Err(error) if code(&error) == Some(404) => {
            bail!("this cluster does not serve KnativeServing. Install the Knative Operator first")
        }
        Err(error) => bail!("cannot look for the KnativeServing: {}", cause(&error)),
    }
    let create = async |api: Api<Raw>, object: &Value| match api.create(&post_params(), &Raw::of(object)?).await {
        Ok(_) => Ok(true),
        Err(error) if code(&error) == Some(409) => Ok(false),
        Err(error) => bail!("cannot create the KnativeServing: {}", cause(&error)),
    };
    let namespaces: Api<Raw> = api_of(client, Kind::Namespace, "");
    // Those who may not read namespaces find out from the next step.
    if let Ok(None) = namespaces.get_opt(&args.namespace).await {
        create(namespaces, &json!({"metadata": {"name": args.namespace}})).await?;
    }
    create(servings(client, args), object).await
}

async fn wait(client: &Client, args: &Args, deadline: Instant) -> ExitCode {
    let mut state = State { lacks: vec!["the API server".into()], ..State::default() };
    let is_ready = timeout_at(deadline, async {
        loop {
            let unreadable = |error| State {
                lacks: vec![format!("the API server ({})", cause(&error))],
                conditions: state.conditions.clone(),
            };
            let next = look(client, args).await.unwrap_or_else(unreadable);
            if next.lacks.is_empty() {
                return;
            }
            if next.lacks != state.lacks {
                eprintln!("Waiting for {}", next.lacks.join("; "));
            }
            state = next;
            sleep(POLL).await;
        }
    });
    if is_ready.await.is_ok() {
        eprintln!("Knative Serving is ready");
        return ExitCode::SUCCESS;
    }
    let conditions = if state.conditions.is_empty() { "none".into() } else { state.conditions.join("\n  ") };
    eprintln!(
        "Timed out after {:?}. Last conditions:\n  {conditions}\nStill waiting for:\n  {}",
        args.timeout,
        state.lacks.join("\n  ")
    );
    ExitCode::FAILURE
}

#[derive(Default)]
struct State {
    conditions: Vec<String>,
    lacks: Vec<String>,
}

async fn look(client: &Client, args: &Args) -> kube::Result<State> {
    let serving = Cached::<KnativeServing>::read(servings(client, args).get(&args.name).await?.document().root());
    let mut world = World::default();
    cluster::informers::list(client, (Kind::Deployment, None), &args.namespace, &mut world).await?;
    let config_maps = api_of::<false>(client, Kind::ConfigMap, &args.namespace).list(&ListParams::default()).await?;
    let documents: Vec<_> = config_maps.iter().map(Raw::document).collect();
    let lines =
        serving.status.conditions.iter().map(|it| format!("{}={:?} {} {}", it.kind, it.state, it.reason, it.message));
    Ok(State {
        conditions: lines.map(|line| OneLine(line.trim_end()).to_string()).collect(),
        lacks: waiting_for(&serving, &world, &Vec::from_iter(documents.iter().map(Document::root))),
    })
}
