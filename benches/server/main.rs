//! Measures a server's cost for each request, over HTTP/1.1 and TLS, in turns with the floor and a peer.
//! Needs Linux's `/proc`.
//!
//! `cargo bench --bench server -- --help`

mod bodies;
mod floor;
mod load;
mod server;

use std::env;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;

use self::bodies::Body;
use self::load::Sample;
use self::server::Server;

#[derive(Parser)]
struct Args {
    /// An AdmissionReview and its path, such as /defaulting=review.json. Repeatable [default: four of our own]
    #[arg(long = "body", value_name = "PATH=FILE", value_parser = Body::read)]
    bodies: Vec<Body>,

    /// A running webhook to compare with, such as https://127.0.0.1:8443
    #[arg(long, value_name = "URL", requires = "peer_pid")]
    peer: Option<hyper::Uri>,

    /// Its process id
    #[arg(long, value_name = "PID", requires = "peer")]
    peer_pid: Option<u32>,

    /// The build of kn-usher to measure. It gets this environment, so KN_USHER_KUBECONFIG attaches a cluster
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_kn-usher"))]
    bin: PathBuf,

    #[arg(long, default_value_t = 16)]
    connections: usize,

    /// The length of one turn
    #[arg(long, default_value_t = 2)]
    seconds: u64,

    /// How many turns each server gets at each body. The median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,

    /// Be the floor, at this address.
    #[arg(long, hide = true)]
    floor: Option<SocketAddr>,

    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(address) = args.floor {
        return floor::serve(address).await;
    }
    let floor = Server::spawn("floor", Command::new(env::current_exe()?).arg("--floor")).await?;
    let ours = Server::start(&args.bin).await?;
    let peer = args.peer.clone().zip(args.peer_pid).map(|(url, pid)| Server::peer(url, pid));
    let servers: Vec<_> = [&ours].into_iter().chain(&peer).collect();
    let idle = servers.iter().map(|server| server.mebibytes("VmRSS")).collect::<Result<Vec<_>>>()?;

    println!(
        "{:<24}{:<10}{:<22}{:>9}{:>9}{:>9}{:>9}{:>7}",
        "body", "server", "path", "CPU µs", "req/s", "p50 ms", "p99 ms", "ratio"
    );
    for body in &if args.bodies.is_empty() { bodies::own() } else { args.bodies.clone() } {
        compare(&args, body, &floor, &ours, peer.as_ref()).await?;
    }
    for (server, idle) in servers.iter().zip(idle) {
        println!("{}: {idle:.1} MiB idle, {:.1} MiB at its peak", server.name, server.mebibytes("VmHWM")?);
    }
    Ok(())
}

async fn compare(args: &Args, body: &Body, floor: &Server, ours: &Server, peer: Option<&Server>) -> Result<()> {
    let (path, guards) = (&*body.path, body.guard_path().map(|path| (ours, path)));
    let turns = [Some((floor, path)), Some((ours, path)), guards, peer.map(|peer| (peer, path))];
    let mut turns: Vec<_> = turns.into_iter().flatten().map(|turn| (turn, Vec::new())).collect();
    for _ in 0..args.rounds {
        for ((server, path), samples) in &mut turns {
            samples
                .push(load::run(server, path, &body.json, args.connections, Duration::from_secs(args.seconds)).await?);
        }
    }
    let medians: Vec<_> = turns.iter().map(|(turn, samples)| (turn, Sample::median(samples))).collect();
    let peers_cpu = peer.and(medians.last()).map(|(_, sample)| sample.cpu_micros);
    for ((server, path), Sample { cpu_micros, per_second, p50_millis, p99_millis }) in medians {
        let ratio = peers_cpu.map_or(String::new(), |theirs| format!("{:.1}", theirs / cpu_micros));
        let (body, server) = (&body.name, server.name);
        println!(
            "{body:<24}{server:<10}{path:<22}{cpu_micros:>9.1}{per_second:>9.0}{p50_millis:>9.2}{p99_millis:>9.2}{ratio:>7}"
        );
    }
    Ok(())
}
