//! What a cluster pays for kn-usher, on a real etcd and kube-apiserver. Needs Linux's `/proc`.
//!
//! `cargo bench --bench cluster -- --help`

#![allow(clippy::unwrap_used, reason = "as in the tests, whose cluster this is")]

mod calls;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/cluster/harness/mod.rs"]
mod harness;
#[path = "../../tests/support/mod.rs"]
mod support;
mod watcher;

use clap::Parser;

#[derive(Parser)]
struct Args {
    /// How many Services to create under each registration, to time the calls. 0 skips that
    #[arg(long, default_value_t = 200)]
    creates: usize,

    /// How many Services the watcher finds at its start. 0 skips that
    #[arg(long, default_value_t = 10_000)]
    services: usize,

    /// A shell command to run while those Services exist, with KN_USHER_KUBECONFIG and KN_USHER_POLICY set
    #[arg(long, value_name = "COMMAND")]
    then: Option<String>,

    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    if args.creates > 0 {
        calls::measure(args.creates);
    }
    if args.services > 0 {
        watcher::measure(args.services, args.then.as_deref());
    }
}
