//! The HTTPS server.
//!
//! ```text
//! listener ──▶ routes ──▶ body ──▶ review::decide ──▶ answer
//!  TLS, caps    probes    limits    the pure core      metrics, log
//! ```

mod body;
mod slow_lane;
mod drain;
mod listener;
mod pages;
mod probes;
mod review;
mod reviews;
mod routes;
mod tls;

use std::sync::Arc;

pub use drain::Drain;
pub use listener::{serve, serve_metrics};
pub use tls::TlsOptions;

use self::slow_lane::SlowLane;
use crate::cluster::Cache;
use crate::cluster::dry_run::DryRun;
use crate::cluster::fresh_reads::FreshReads;

/// What the handlers share.
pub struct Webhook {
    cache: Arc<Cache>,
    dry_run: Option<DryRun>,
    fresh_reads: Option<FreshReads>,
    drain: Arc<Drain>,
    admissions: body::Budget,
    /// Apart, so that long lists cannot use up the admissions' room.
    conversions: body::Budget,
    slow_lane: SlowLane,
}

impl Webhook {
    pub fn new(cache: Arc<Cache>, client: Option<kube::Client>, drain: Arc<Drain>) -> std::io::Result<Self> {
        let (dry_run, fresh_reads) = (client.clone().map(DryRun::new), client.map(FreshReads::new));
        let (admissions, conversions) = (body::Budget::for_admissions(), body::Budget::for_conversions());
        Ok(Self { cache, dry_run, fresh_reads, drain, admissions, conversions, slow_lane: SlowLane::new()? })
    }
}

/// A cause may quote the body, and no budget counts a refusal while it waits to be read.
const MAX_CAUSE: usize = 1024;

/// An answer that is no review.
struct Refusal {
    /// An HTTP status code, as the metrics spell it.
    code: &'static str,
    cause: String,
}

impl Refusal {
    /// nginx's code for a client that has left.
    const ABANDONED: &str = "499";

    fn new(code: &'static str, cause: impl ToString) -> Self {
        let cause = cause.to_string();
        Self { code, cause: cause[..cause.floor_char_boundary(MAX_CAUSE)].into() }
    }
}
