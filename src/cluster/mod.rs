//! Everything that talks to the API server on the webhook's behalf.
//!
//! ```text
//! watch ──▶ informers ──▶ Cache ──▶ admission, and the reconcilers
//! cert_rotator ──▶ the Secret, the registrations, the served certificate
//! ```

pub mod ca_publisher;
pub mod certificate;
pub mod client;
mod complaint;
pub mod dry_run;
pub mod fresh_reads;
mod kubeconfig;
mod pace;
mod raw;
pub mod reconcile;
pub mod settings;
pub mod telemetry;
pub mod informers;
pub mod fetcher;
pub mod cert_rotator;
mod cache;
mod watch;

use std::time::Duration;

use kube::api::{PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::Value;

pub use cache::{Cache, Notice};
pub use raw::{Raw, api, api_of, resource};
pub use watch::{list_pages, named};

use self::complaint::LastComplaint;
use crate::knative::keys::US;

pub fn post_params() -> PostParams {
    PostParams { field_manager: Some(US.into()), ..PostParams::default() }
}

pub fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(US.into()), ..PatchParams::default() }
}

/// Replaces an object that was read, by compare-and-swap, and creates any other.
async fn save(api: &Api<Raw>, object: &Value) -> kube::Result<Raw> {
    let object = Raw::of(object)?;
    match object.resource_version() {
        Some(_) => api.replace(&object.name_any(), &post_params(), &object).await,
        None => api.create(&post_params(), &object).await,
    }
}

/// Repeats a call a few times, a second apart, while the API server asks us to slow down.
pub async fn patiently<T, F: Future<Output = kube::Result<T>>>(call: impl Fn() -> F) -> kube::Result<T> {
    const RETRIES: usize = 5;
    for _ in 0..RETRIES {
        match call().await {
            Err(error) if code(&error) == Some(429) => tokio::time::sleep(Duration::from_secs(1)).await,
            outcome => return outcome,
        }
    }
    call().await
}

/// What went wrong, without the bodies that kube's own rendering can hold.
pub fn cause(error: &kube::Error) -> String {
    match error {
        kube::Error::Auth(error) => client::cause_of_no_credentials(error),
        kube::Error::Service(error) if let Some(error) = error.downcast_ref() => client::cause_of_no_credentials(error),
        kube::Error::Api(status) => status.message.clone(),
        kube::Error::Service(_) | kube::Error::HyperError(_) | kube::Error::ReadEvents(_) => {
            let root = anyhow::Chain::new(error).last().map(ToString::to_string).unwrap_or_default();
            format!("cannot reach the API server: {root}")
        }
        other => other.to_string(),
    }
}

/// Whether other requests may still succeed. They will not if the API server does not answer, or does not know us.
pub fn is_a_refusal(error: &kube::Error) -> bool {
    code(error).is_some_and(|code| code != 401)
}

/// The HTTP status code, if the API server answered at all.
pub fn code(error: &kube::Error) -> Option<u16> {
    if let kube::Error::Api(status) = error { Some(status.code) } else { None }
}
