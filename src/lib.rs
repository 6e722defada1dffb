//! kn-usher: an admission and conversion webhook server for Knative Serving.
//!
//! The product is the binary. This library promises nothing but [`main`].

// The pure core. A module imports only from those above it, and knows no runtime, client, file or clock.
mod document;
#[macro_use]
mod finding;
mod knative;
mod world;
mod rules;
mod diagnose;
mod controllers;

// The shell.
mod cluster;
mod sources;
mod webhook;
mod report;
mod check;
mod cli;

#[cfg(test)]
mod testing;

pub use cli::main;
