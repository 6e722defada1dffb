//! One turn: each connection sends its next request as soon as it has the last answer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures::future::try_join_all;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::{Request, Uri};
use hyper_util::rt::TokioIo;
use kube::client::ConfigExt;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::server::Server;

type Connection = SendRequest<Full<Bytes>>;

pub struct Sample {
    pub cpu_micros: f64,
    pub per_second: f64,
    pub p50_millis: f64,
    pub p99_millis: f64,
}

impl Sample {
    /// Of each figure by itself.
    pub fn median(samples: &[Self]) -> Self {
        let median = |figure: fn(&Self) -> f64| percentile(&mut Vec::from_iter(samples.iter().map(figure)), 50);
        Self {
            cpu_micros: median(|sample| sample.cpu_micros),
            per_second: median(|sample| sample.per_second),
            p50_millis: median(|sample| sample.p50_millis),
            p99_millis: median(|sample| sample.p99_millis),
        }
    }
}

fn percentile(values: &mut [f64], percent: usize) -> f64 {
    *values.select_nth_unstable_by(values.len() * percent / 100, f64::total_cmp).1
}

pub async fn run(server: &Server, path: &str, body: &Bytes, connections: usize, length: Duration) -> Result<Sample> {
    let mut connections = try_join_all((0..connections).map(|_| connect(&server.url))).await?;
    let request = Request::post(path).header("Host", "localhost").header("Content-Type", "application/json");
    let request = request.body(Full::new(body.clone()))?;
    let mut send_for = async |length| {
        let end = Instant::now() + length;
        try_join_all(connections.iter_mut().map(|connection| repeat(connection, &request, end))).await
    };
    // To warm up.
    send_for(length / 10).await?;
    let (start, cpu_before) = (Instant::now(), server.cpu()?);
    let mut millis = send_for(length).await?.concat();
    let count = millis.len() as f64;
    ensure!(count > 0.0, "no request was sent. Give --seconds and --connections above 0");
    Ok(Sample {
        cpu_micros: (server.cpu()? - cpu_before).as_secs_f64() * 1e6 / count,
        per_second: count / start.elapsed().as_secs_f64(),
        p50_millis: percentile(&mut millis, 50),
        p99_millis: percentile(&mut millis, 99),
    })
}

async fn repeat(connection: &mut Connection, request: &Request<Full<Bytes>>, end: Instant) -> Result<Vec<f64>> {
    let mut millis = Vec::new();
    while let Some(start) = Some(Instant::now()).filter(|now| *now < end) {
        connection.ready().await?;
        let response = connection.send_request(request.clone()).await?;
        ensure!(response.status() == 200, "{} answered {}", request.uri(), response.status());
        response.into_body().collect().await?;
        millis.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(millis)
}

async fn connect(url: &Uri) -> Result<Connection> {
    // A webhook's certificate is for its Service's name, not for the address that we reach it at.
    let mut unverified = kube::Config::new(url.clone());
    unverified.accept_invalid_certs = true;
    let address = url.authority().context("the URL has no host")?.as_str();
    let socket = TcpStream::connect(address).await.with_context(|| format!("cannot reach {url}"))?;
    socket.set_nodelay(true)?;
    let stream = TlsConnector::from(Arc::new(unverified.rustls_client_config()?))
        .connect("localhost".try_into()?, socket)
        .await?;
    let (connection, driver) = handshake(TokioIo::new(stream)).await?;
    tokio::spawn(driver);
    Ok(connection)
}
