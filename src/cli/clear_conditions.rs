//! `kn-usher clear-conditions`

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use backon::{BackoffBuilder, ExponentialBuilder};
use kube::Client;
use kube::api::Patch;
use kube::runtime::watcher::Config;
use serde_json::{Value, json};

use super::flags::{ClusterFlags, block_on};
use super::verdict::Verdict;
use crate::cluster::{Raw, api_of, cause, code, is_a_refusal, list_pages, named, patch_params};
use crate::controllers::health::condition_types;
use crate::document::syntax::Quoted;
use crate::knative::Kind;
use crate::report::counted;

/// After a conflict with another writer of the status.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(5))
    .with_max_delay(Duration::from_millis(250))
    .with_jitter()
    .with_max_times(20);

#[derive(clap::Args)]
pub struct Args {
    /// Say what would be removed, and change nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    cluster: ClusterFlags,
}

/// Our conditions on one object, and the patch that takes them off.
struct Removal {
    namespace: String,
    name: String,
    types: String,
    patch: Patch<Value>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    block_on(async {
        let (client, mut verdict, mut cleared) = (args.cluster.client().await?, Verdict::default(), 0);
        let verb = if args.dry_run { "Would remove" } else { "Removed" };
        for kind in BTreeSet::from_iter(condition_types().map(|(kind, _)| kind)) {
            let found = find(&client, kind, "", &Config::default()).await;
            let found = goes_on(&mut verdict, found, || format!("cannot list {}", kind.plural()))?;
            for removal in found.into_iter().flatten() {
                let object = format!("{kind} {}", Quoted(&format!("{}/{}", removal.namespace, removal.name)));
                let removed = if args.dry_run { Ok(Some(removal.types)) } else { remove(&client, kind, removal).await };
                if let Some(types) = goes_on(&mut verdict, removed, || format!("cannot clear {object}"))?.flatten() {
                    super::print(format!("{verb} {types} from {object}\n"))?;
                    cleared += 1;
                }
            }
        }
        super::print(format!("{verb} kn-usher's conditions from {}\n", counted(cleared, "object")))?;
        Ok(verdict.exit_code())
    })
}

/// What the API server refuses is named, and the work goes on. If it does not answer or know us, the work ends.
fn goes_on<T>(verdict: &mut Verdict, result: kube::Result<T>, step: impl FnOnce() -> String) -> Result<Option<T>> {
    let is_partial = result.as_ref().is_err_and(is_a_refusal);
    let result = result.map_err(|error| anyhow!(cause(&error))).with_context(step);
    if is_partial { Ok(verdict.readable(result)) } else { result.map(Some) }
}

async fn find(client: &Client, kind: Kind, namespace: &str, selection: &Config) -> kube::Result<Vec<Removal>> {
    let mut found = Vec::new();
    let visit = |page: &[Raw]| found.extend(page.iter().filter_map(|object| removal(kind, &object.to_value())));
    match list_pages(&api_of(client, kind, namespace), selection, visit).await {
        Err(error) if code(&error) != Some(404) => Err(error),
        _ => Ok(found),
    }
}

fn removal(kind: Kind, object: &Value) -> Option<Removal> {
    let (metadata, text) = (&object["metadata"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
    let is_ours = |condition: &&Value| condition_types().any(|ours| ours.0 == kind && condition["type"] == ours.1);
    let (ours, others): (Vec<_>, Vec<_>) = object["status"]["conditions"].as_array()?.iter().partition(is_ours);
    let status = json!({"conditions": Some(others).filter(|others| !others.is_empty())});
    (!ours.is_empty()).then(|| Removal {
        namespace: text(&metadata["namespace"]),
        name: text(&metadata["name"]),
        types: Vec::from_iter(ours.iter().map(|condition| text(&condition["type"]))).join(" and "),
        patch: Patch::Merge(json!({"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status})),
    })
}

/// Gives the types that it removed, or nothing if they or the object had gone meanwhile.
async fn remove(client: &Client, kind: Kind, mut removal: Removal) -> kube::Result<Option<String>> {
    let (api, mut backoff) = (api_of::<false>(client, kind, &removal.namespace), BACKOFF.build());
    loop {
        let Err(error) = api.patch_status(&removal.name, &patch_params(), &removal.patch).await else {
            return Ok(Some(removal.types));
        };
        match (code(&error), backoff.next()) {
            (Some(404), _) => return Ok(None),
            (Some(409), Some(pause)) => tokio::time::sleep(pause).await,
            _ => return Err(error),
        }
        // A list, as the deployed account may not get.
        let Some(fresh) = find(client, kind, &removal.namespace, &named(&removal.name)).await?.pop() else {
            return Ok(None);
        };
        removal = fresh;
    }
}
