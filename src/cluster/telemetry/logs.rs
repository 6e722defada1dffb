//! Logs go to standard error, one line for each event.

use std::io::{IsTerminal, stderr};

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
    let lines = tracing_subscriber::fmt::layer().with_writer(stderr).with_target(false).log_internal_errors(false);
    match format {
        Format::Text => ours.with(lines.with_ansi(stderr().is_terminal())).init(),
        Format::Json => ours.with(lines.json().flatten_event(true).with_span_list(false)).init(),
    }
    // A panic's own message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(tracing::field::display), "panicked. Please report this bug");
    }));
}
