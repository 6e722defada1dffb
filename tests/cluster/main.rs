//! The real binary behind a real API server. Each test has a cluster of its own.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod harness;
#[path = "../support/mod.rs"]
mod support;

mod admission;
mod audit;
mod calls;
mod chart;
mod clear_conditions;
mod connection;
mod conversion;
mod drop_in;
mod ensure;
mod examples;
mod explain;
mod faults;
mod health;
mod ingress_class;
mod labeler;
mod leases;
mod mapping;
mod neighbours;
mod plan;
mod pod_admission;
mod policy;
mod recordings;
mod releases;
mod rights;
mod stale_caches;
