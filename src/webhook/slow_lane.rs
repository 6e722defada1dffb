//! Work that can take a hundred times its input in memory, and long enough to hold up ordinary admissions.

use std::io;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::Mutex;
use tokio::task::JoinError;
use tokio::time::timeout;

/// A job this quick has touched too little memory to be worth a walk through the heap.
const BRIEF: Duration = Duration::from_millis(5);

#[derive(Debug)]
pub enum Failure {
    NoTurn,
    Panicked(JoinError),
}

/// Runs one job at a time, and all on one thread, because the allocator keeps each thread's freed memory apart.
pub struct SlowLane {
    /// Never dropped, which async code may not do to a runtime.
    thread: &'static Runtime,
    /// Jobs wait here, not in the thread's queue, so that those whose client has left go away.
    turn: Mutex<()>,
}

impl SlowLane {
    pub fn new() -> io::Result<Self> {
        let thread = Builder::new_current_thread().max_blocking_threads(1).build()?;
        Ok(Self { thread: Box::leak(Box::new(thread)), turn: Mutex::default() })
    }

    pub async fn run<T: Send + 'static>(
        &'static self,
        patience: Duration,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let turn = timeout(patience, self.turn.lock()).await.map_err(|_| Failure::NoTurn)?;
        let job = move || {
            let (_turn, start) = (turn, Instant::now());
            let outcome = job();
            if start.elapsed() > BRIEF {
                return_free_memory();
            }
            outcome
        };
        self.thread.spawn_blocking(job).await.map_err(Failure::Panicked)
    }
}

/// glibc would keep it, and the holes that one job leaves seldom fit the next.
#[allow(unsafe_code, reason = "only libc has this call")]
fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and locks each heap that it walks.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use futures::future::join_all;

    use super::*;

    #[tokio::test]
    async fn jobs_share_one_other_thread_that_outlives_a_panic() {
        let lane: &'static SlowLane = Box::leak(Box::new(SlowLane::new().unwrap()));
        assert!(matches!(lane.run(Duration::MAX, || panic!("a bug")).await, Err(Failure::Panicked(_))));
        let threads = join_all((0..50).map(|_| lane.run(Duration::MAX, || thread::current().id()))).await;
        let mut threads = Vec::from_iter(threads.into_iter().map(Result::unwrap));
        threads.dedup();
        assert!(threads.len() == 1 && threads[0] != thread::current().id(), "{threads:?}");
    }

    #[tokio::test]
    async fn a_job_that_gets_no_turn_is_given_up() {
        let lane: &'static SlowLane = Box::leak(Box::new(SlowLane::new().unwrap()));
        let _taken = lane.turn.lock().await;
        assert!(matches!(lane.run(Duration::ZERO, || ()).await, Err(Failure::NoTurn)));
    }
}
