//! The real binary, with no cluster. These are one program, so that they are linked once and run side by side.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "../support/mod.rs"]
mod support;

#[cfg(unix)]
mod builds;
mod check;
mod explain;
#[cfg(unix)]
mod harm;
mod kubeconfig;
mod layers;
mod limits;
mod migrate;
mod newer_release;
#[cfg(unix)]
mod plan;
mod repository;
mod server;
mod snapshots;
