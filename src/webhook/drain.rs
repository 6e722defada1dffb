//! Leaving without a failed admission.
//!
//! The API server's connections outlive our endpoint, and it does not retry a request that meets a closed one. So we
//! fail readiness, go on answering, and leave once the requests have stopped.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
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
    in_flight: AtomicUsize,
}

/// A review, from its headers to its answer. A quiet period follows it, in which that answer is sent.
pub struct InFlight<'a>(&'a Drain);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        if self.0.has_begun() {
            self.0.saw_request.store(true, Relaxed);
        }
        self.0.in_flight.fetch_sub(1, Release);
    }
}

impl Drain {
    pub fn has_begun(&self) -> bool {
        self.begun.load(Relaxed)
    }

    pub(super) fn in_flight(&self) -> InFlight<'_> {
        self.in_flight.fetch_add(1, Relaxed);
        InFlight(self)
    }

    /// Whether a connection should end with its next answer.
    pub fn closes_connections(&self) -> bool {
        self.closing.load(Relaxed)
    }

    /// Returns after a whole `quiet` period without a review.
    pub async fn run(&self, quiet: Duration) {
        self.begun.store(true, Relaxed);
        for period in 0..DEADLINE {
            self.closing.store(period >= START_CLOSING, Relaxed);
            sleep(quiet).await;
            if self.in_flight.load(Acquire) == 0 && !self.saw_request.swap(false, Relaxed) {
                return;
            }
        }
        tracing::warn!("leaving although reviews still arrive");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_review_in_flight_is_waited_for_but_not_for_ever() {
        let (drain, quiet) = (Drain::default(), Duration::from_millis(10));
        let in_flight = drain.in_flight();
        tokio::select! {
            biased;
            () = sleep(3 * quiet) => {}
            () = drain.run(quiet) => panic!("left before the answer"),
        }
        drain.run(quiet).await;
        drop(in_flight);
    }
}
