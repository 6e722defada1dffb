//! Leaving without a failed admission.
//!
//! The API server's connections outlive our endpoint, and it does not retry a request that meets a closed one. So we
//! fail readiness, go on answering, and leave once the requests have stopped.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::sleep;

/// In quiet periods: when to start closing connections that are still in use, and when to give up on quiet.
const START_CLOSING: u32 = 3;
const DEADLINE: u32 = 6;

#[derive(Default)]
pub struct Drain {
    begun: AtomicBool,
    closing: AtomicBool,
    saw_request: AtomicBool,
}

impl Drain {
    pub fn has_begun(&self) -> bool {
        self.begun.load(Relaxed)
    }

    /// Notes a review, and says whether its connection should end with it.
    pub fn closes_after_request(&self) -> bool {
        self.has_begun() && {
            self.saw_request.store(true, Relaxed);
            self.closing.load(Relaxed)
        }
    }

    /// Returns after a whole `quiet` period without a review.
    pub async fn run(&self, quiet: Duration) {
        self.begun.store(true, Relaxed);
        for period in 0..DEADLINE {
            self.closing.store(period >= START_CLOSING, Relaxed);
            sleep(quiet).await;
            if !self.saw_request.swap(false, Relaxed) {
                return;
            }
        }
        tracing::warn!("leaving although reviews still arrive");
    }
}
