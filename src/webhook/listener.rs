//! Accepts connections, and bounds how many there are and how long they may stall.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Builder;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use super::{Webhook, routes};
use crate::cluster::Cache;

/// An API server keeps 25 idle and opens more in a burst. Past this, connections wait in the kernel's backlog.
const MAX_CONNECTIONS: usize = 1024;
const MAX_SCRAPERS: usize = 64;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// For a client that has stopped reading its answer.
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the API server's 90 s, so that it closes first and never writes into a connection that we have closed.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// For each connection. Also the limit on a request's headers.
const MAX_BUFFER: usize = 64 * 1024;
/// A TLS record. rustls alone would take it from the kernel in four reads.
const READ_AHEAD: usize = 17 * 1024;

/// Runs until it is dropped. Connections that are open by then go on.
///
/// All connections share one thread, which answers many times what an API server can send. No watch or reconciler
/// holds it up, and it spends no time on waking others.
pub async fn serve(listener: TcpListener, tls: ServerConfig, webhook: Webhook) -> Result<()> {
    let thread = Builder::new_multi_thread().worker_threads(1).thread_name("reviews").enable_all().build()?;
    // Never dropped, which async code may not do to a runtime.
    let (thread, listener) = (Box::leak(Box::new(thread)), listener.into_std()?);
    let (tls, router) = (Some(Arc::new(tls).into()), routes::router(webhook));
    let accepting =
        thread.spawn(async { accept(TcpListener::from_std(listener)?, MAX_CONNECTIONS, tls, router).await });
    AbortOnDropHandle::new(accepting).await?
}

/// `/metrics` and nothing else, without TLS.
pub async fn serve_metrics(listener: TcpListener, cache: Arc<Cache>) -> Result<()> {
    accept(listener, MAX_SCRAPERS, None, routes::metrics(cache)).await
}

async fn accept(listener: TcpListener, at_once: usize, tls: Option<TlsAcceptor>, router: Router) -> Result<()> {
    let slots = Arc::new(Semaphore::new(at_once));
    loop {
        let slot = slots.clone().acquire_owned().await?;
        match listener.accept().await {
            Ok((stream, peer)) => {
                let connection = converse(stream, tls.clone(), router.clone());
                tokio::spawn(async move {
                    if let Err(error) = connection.await {
                        tracing::debug!(%peer, "connection failed: {error:#}");
                    }
                    drop(slot);
                });
            }
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                // Usually a lack of file descriptors, which only time mends.
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        }
    }
}

async fn converse(stream: TcpStream, tls: Option<TlsAcceptor>, router: Router) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut stream = TimeoutWriter::new(BufReader::with_capacity(READ_AHEAD, stream));
    stream.set_timeout(Some(WRITE_TIMEOUT));
    match tls {
        Some(tls) => answer(timeout(HANDSHAKE_TIMEOUT, tls.accept(Box::pin(stream))).await??, router).await,
        None => answer(Box::pin(stream), router).await,
    }
}

async fn answer(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router) -> Result<()> {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(MAX_BUFFER);
    Ok(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).await?)
}
