//! Everything that talks to the API server on the webhook's behalf.
//!
//! ```text
//! watch ──▶ settings ─┐
//!       └─▶ informers ┴─▶ Cache ──▶ admission, and the reconcilers
//! trust ──▶ the Secret, the registrations, the served certificate
//! ```

pub mod ca_publisher;
pub mod client;
pub mod dry_run;
mod raw;
pub mod settings;
pub mod informers;
pub mod inquiry;
pub mod cert_rotator;
mod cache;
mod watch;

use kube::api::{PatchParams, PostParams};

pub use cache::{Cache, Notice};
pub use raw::{Raw, api, api_of, resource};
pub use watch::{list_pages, named};

use crate::api::keys::US;

pub fn post_params() -> PostParams {
    PostParams { field_manager: Some(US.into()), ..PostParams::default() }
}

pub fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(US.into()), ..PatchParams::default() }
}

/// What went wrong, without the bodies that kube's own rendering can hold.
pub fn cause(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        kube::Error::Service(_) | kube::Error::HyperError(_) | kube::Error::ReadEvents(_) => {
            let root = anyhow::Chain::new(error).last().map(ToString::to_string).unwrap_or_default();
            format!("cannot reach the API server: {root}")
        }
        other => other.to_string(),
    }
}

/// The HTTP status code, if the API server answered at all.
pub fn code(error: &kube::Error) -> Option<u16> {
    if let kube::Error::Api(status) = error { Some(status.code) } else { None }
}
