//! kn-usher: an admission and conversion webhook server for Knative Serving.
//!
//! The product is the binary. This library promises nothing but [`main`].

// The pure core. A module imports only from those above it, and knows no runtime, client, file or clock.
mod syntax;
mod json;
mod yaml;
mod finding;
mod api;
mod schema;
mod config;
mod snapshot;
mod rules;
mod convert;
mod review;
mod plan;
mod explain;

// The shell.
mod telemetry;
mod certificate;
mod cluster;
mod reconcile;
mod server;
mod files;
mod report;
mod manifest;
mod audit;
mod cli;

#[cfg(test)]
mod testing;

pub use cli::main;
