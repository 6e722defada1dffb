//! The HTTPS server.
//!
//! ```text
//! listener ──▶ routes ──▶ body ──▶ review::decide ──▶ answer
//!  TLS, caps    probes    limits    the pure core      metrics, log
//! ```

mod body;
mod drain;
mod listener;
mod reviews;
mod routes;

use std::sync::Arc;

pub use drain::Drain;
pub use listener::serve;

use crate::cluster::View;
use crate::cluster::dry_run::DryRun;

/// What the handlers share.
pub struct Webhook {
    view: Arc<View>,
    dry_run: Option<DryRun>,
    drain: Arc<Drain>,
    bodies: body::Budget,
}

impl Webhook {
    pub fn new(view: Arc<View>, dry_run: Option<DryRun>, drain: Arc<Drain>) -> Self {
        Self { view, dry_run, drain, bodies: body::Budget::default() }
    }
}

/// An answer that is no review.
struct Refusal {
    /// An HTTP status code, as the metrics spell it.
    code: &'static str,
    cause: String,
}

impl Refusal {
    fn new(code: &'static str, cause: impl ToString) -> Self {
        Self { code, cause: cause.to_string() }
    }
}
