//! Floods one server with the worst bodies, each kind alone and then all at once, while small reviews go on. Needs
//! Linux's `/proc`.
//!
//! `cargo bench --bench flood -- --help`

mod bodies;
#[allow(dead_code, reason = "the other benchmark uses the rest")]
#[path = "../server/server.rs"]
mod server;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use ureq::tls::TlsConfig;

use self::bodies::Body;
use self::server::Server;

#[derive(Parser)]
struct Args {
    /// The build of kn-usher to measure
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_kn-usher"))]
    bin: PathBuf,

    #[arg(long, default_value_t = 60)]
    clients: usize,

    /// For how long the clients begin new requests, in each round
    #[arg(long, default_value_t = 5)]
    seconds: u64,

    /// Only the kinds of body whose name holds this text. Repeatable
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,

    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (args, mut bodies) = (Args::parse(), bodies::all());
    bodies.retain(|body| args.only.is_empty() || args.only.iter().any(|text| body.name.contains(text)));
    ensure!(!bodies.is_empty(), "no body has such a name");
    let server = Server::start(&args.bin).await?;
    println!(
        "{:<24}{:>9}{:>13}{:>8}{:>12}{:>17}",
        "body", "answered", "turned away", "small", "slowest ms", "peak so far MiB"
    );
    let alone = bodies.chunks(1).map(|body| (body[0].name, body));
    alone.chain([("all at once", &bodies[..])]).try_for_each(|(name, bodies)| round(&args, &server, name, bodies))
}

fn round(args: &Args, server: &Server, name: &str, bodies: &[Body]) -> Result<()> {
    let end = Instant::now() + Duration::from_secs(args.seconds);
    let flood = |client: usize| -> Vec<bool> {
        let turns = bodies.iter().cycle().skip(client).take_while(|_| Instant::now() < end);
        turns.map(|body| post(server, body.path, &body.json).is_ok_and(|start| start.contains(body.expected))).collect()
    };
    let (small, mut waits) = (bodies::review(serde_json::json!({})), Vec::new());
    let outcomes = thread::scope(|scope| {
        let clients = Vec::from_iter((0..args.clients).map(|client| scope.spawn(move || flood(client))));
        while !clients.iter().all(|client| client.is_finished()) {
            let start = Instant::now();
            ensure!(post(server, "/validate", &small)?.contains("allowed"), "a small review got no verdict");
            waits.push(start.elapsed());
            thread::sleep(Duration::from_millis(50));
        }
        Ok(Vec::from_iter(clients.into_iter().flat_map(|client| client.join().unwrap_or_default())))
    })?;
    let answered = outcomes.iter().filter(|answered| **answered).count();
    let (slowest, peak) = (waits.iter().max().map_or(0, Duration::as_millis), server.mebibytes("VmHWM")?);
    println!("{name:<24}{answered:>9}{:>13}{:>8}{slowest:>12}{peak:>17.0}", outcomes.len() - answered, waits.len());
    Ok(())
}

/// On a new connection. Reads the whole answer, and gives its start.
fn post(server: &Server, path: &str, body: &str) -> Result<String> {
    #[allow(deprecated, reason = "the server's own")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().disable_verification(true).unversioned_rustls_crypto_provider(provider).build();
    let config = ureq::Agent::config_builder().tls_config(tls).proxy(None).http_status_as_error(false);
    let agent = config.timeout_global(Some(Duration::from_secs(60))).build().new_agent();
    let mut answer = agent.post(format!("{}{}", server.url, &path[1..])).send(body)?.into_body().into_reader();
    let start = std::io::read_to_string(std::io::Read::take(&mut answer, 300))?;
    std::io::copy(&mut answer, &mut std::io::sink())?;
    Ok(start)
}
