//! The floor: a server on the same libraries and one thread, which reads each body and gives the same answer to all.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use rustls::ServerConfig;
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

const ANSWER: &str = r#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"allowed":true}}"#;

pub async fn serve(address: SocketAddr) -> Result<()> {
    let pair = rcgen::generate_simple_self_signed(["localhost".into()])?;
    #[allow(deprecated, reason = "the server's own")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?.with_no_client_auth();
    let config = config.with_single_cert(vec![pair.cert.into()], pair.signing_key.into())?;
    let (tls, listener) = (TlsAcceptor::from(Arc::new(config)), TcpListener::bind(address).await?);
    loop {
        tokio::spawn(converse(listener.accept().await?.0, tls.clone()));
    }
}

async fn converse(stream: TcpStream, tls: TlsAcceptor) -> Result<()> {
    stream.set_nodelay(true)?;
    let stream = TokioIo::new(tls.accept(BufReader::with_capacity(17 * 1024, stream)).await?);
    Ok(http1::Builder::new().serve_connection(stream, service_fn(answer)).await?)
}

async fn answer(request: Request<Incoming>) -> hyper::Result<Response<Full<Bytes>>> {
    request.into_body().collect().await?.to_bytes();
    Ok(Response::new(ANSWER.into()))
}
