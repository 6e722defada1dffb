//! `kn-usher clean-up`

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use kube::api::DeleteParams;
use kube::{Api, Client};

use super::flags::{ClusterFlags, block_on};
use super::verdict::Verdict;
use crate::cluster::ca_publisher::crds;
use crate::cluster::reconcile::Reconciler;
use crate::cluster::{Raw, api, cause, code, post_params, resource};
use crate::controllers::converter::{CRDS, Converter, withdrawn};
use crate::controllers::election::Election;

#[derive(clap::Args)]
pub struct Args {
    /// Where kn-usher was installed
    #[arg(short, long, value_name = "NS", default_value = "kn-usher")]
    namespace: String,

    /// The Service that it ran behind
    #[arg(long, value_name = "NAME", default_value = "kn-usher")]
    service: String,

    /// A Secret that holds its certificate. Repeatable
    #[arg(long, value_name = "NAME", default_value = "kn-usher-certs")]
    secret: Vec<String>,

    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    block_on(async {
        let (client, mut verdict, namespace) = (args.cluster.client().await?, Verdict::default(), &args.namespace);
        for crd in CRDS {
            let outcome = withdraw(&client, crd, &Converter { service: &args.service, namespace }).await;
            if verdict.readable(outcome.with_context(|| format!("cannot withdraw from the CRD {crd}"))) == Some(true) {
                super::print(format!("Withdrew from the CRD {crd}, which now serves only the version it stores\n"))?;
            }
        }
        let kinds = [
            (resource("v1", "Secret", "secrets"), &args.secret),
            (resource("coordination.k8s.io/v1", "Lease", "leases"), &Election::own(Reconciler::Health.name()).names),
        ];
        for (resource, names) in kinds {
            for name in names {
                let object = format!("the {} {namespace}/{name}", resource.kind);
                let outcome = delete(&api(&client, &resource, namespace), name).await;
                if verdict.readable(outcome.with_context(|| format!("cannot delete {object}"))) == Some(true) {
                    super::print(format!("Deleted {object}\n"))?;
                }
            }
        }
        Ok(verdict.exit_code())
    })
}

/// Says whether the CRD named us.
async fn withdraw(client: &Client, name: &str, converter: &Converter<'_>) -> Result<bool> {
    let found = crds(client).get_opt(name).await.map_err(|error| anyhow!(cause(&error)))?;
    let Some(crd) = found.map(|crd| crd.to_value()).filter(|crd| converter.is_named_by(crd)) else { return Ok(false) };
    let crd = withdrawn(crd).map_err(|version| {
        anyhow!(
            "objects may still be stored as {version}, and need a converter. With kn-usher installed, write each object \
             once, take {version} out of the CRD's status.storedVersions, and try again"
        )
    })?;
    crds(client).replace(name, &post_params(), &Raw::of(&crd)?).await.map_err(|error| anyhow!(cause(&error)))?;
    Ok(true)
}

/// Says whether it existed.
async fn delete(api: &Api<Raw>, name: &str) -> Result<bool> {
    match api.delete(name, &DeleteParams::default()).await {
        Ok(_) => Ok(true),
        Err(error) if code(&error) == Some(404) => Ok(false),
        Err(error) => Err(anyhow!(cause(&error))),
    }
}
