//! Logs go to standard error, one line for each event.

use std::io::{self, IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn start(format: Format, level: LevelFilter) {
    // Libraries stay silent: kube quotes the bodies that it cannot decode, and we report its errors ourselves.
    let ours = tracing_subscriber::registry().with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level));
    let lines = tracing_subscriber::fmt::layer().with_writer(|| Batched).with_target(false).log_internal_errors(false);
    match format {
        Format::Text => ours.with(lines.with_ansi(stderr().is_terminal())).init(),
        Format::Json => ours.with(lines.json().flatten_event(true).with_span_list(false)).init(),
    }
    std::thread::spawn(write_what_is_left);
    // A panic's own message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(tracing::field::display), "panicked. Please report this bug");
        flush();
    }));
}

/// A line that comes this soon after a write waits for the next. A write for each denial would cost a third of its review.
const BURST: Duration = Duration::from_millis(1);
/// How long the last lines of a burst wait.
const MAX_DELAY: Duration = Duration::from_millis(20);

struct Pending {
    lines: Vec<u8>,
    last_write: Option<Instant>,
    has_a_timer: bool,
}

static PENDING: Mutex<Pending> = Mutex::new(Pending { lines: Vec::new(), last_write: None, has_a_timer: false });
static TIMER: Condvar = Condvar::new();

/// Standard error. Each call of `write` brings one whole line.
struct Batched;

impl Write for Batched {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut pending = PENDING.lock();
        pending.lines.extend_from_slice(line);
        if pending.last_write.is_none_or(|at| at.elapsed() >= BURST) {
            pending.write();
        } else if !std::mem::replace(&mut pending.has_a_timer, true) {
            TIMER.notify_one();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Pending {
    fn write(&mut self) {
        stderr().write_all(&self.lines).unwrap_or_default();
        self.lines.clear();
        self.last_write = Some(Instant::now());
    }
}

fn write_what_is_left() {
    let mut pending = PENDING.lock();
    loop {
        TIMER.wait_while(&mut pending, |pending| !pending.has_a_timer);
        TIMER.wait_for(&mut pending, MAX_DELAY);
        pending.write();
        pending.has_a_timer = false;
    }
}

/// For the end of the process.
pub fn flush() {
    PENDING.lock().write();
}
