//! kn-usher: an admission and conversion webhook server for Knative Serving.
//!
//! The product is the binary. This library promises nothing but [`main`].

// The pure core. A module imports only from those above it, and knows no runtime, client, file or clock.
mod syntax;
mod json;
mod finding;
mod api;
mod config;
mod rules;
mod convert;
mod review;

// The shell.
mod manifest;

#[cfg(test)]
mod testing;
