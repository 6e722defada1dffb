//! What the kubelet asks.

use std::io;

use axum::body::Body;
use axum::http::header::USER_AGENT;
use axum::http::{HeaderMap, StatusCode};
use futures::{StreamExt, stream};

use super::Webhook;

pub fn readiness(webhook: &Webhook) -> (StatusCode, String) {
    match webhook.drain.has_begun().then_some("shutting down").or_else(|| webhook.cache.unready_because()) {
        Some(cause) => (StatusCode::SERVICE_UNAVAILABLE, format!("{cause}\n")),
        None => (StatusCode::OK, "ok\n".into()),
    }
}

/// Knative's Deployment sends one and the same request for readiness and for liveness. While we wait for the API server,
/// a 200 would bring us reviews too early, and a 503 would get us restarted. But the kubelet discards a probe whose body
/// breaks off, which leaves the Pod as it began: alive, and not ready.
pub fn readiness_and_liveness(webhook: &Webhook, headers: &HeaderMap) -> (StatusCode, Body) {
    let (code, cause) = readiness(webhook);
    let is_kubelet = headers.get(USER_AGENT).is_some_and(|agent| agent.as_bytes().starts_with(b"kube-probe/"));
    if code == StatusCode::OK || !is_kubelet || webhook.drain.has_begun() {
        return (code, cause.into());
    }
    let break_off = async {
        // So that the head is sent first.
        tokio::task::yield_now().await;
        Err(io::Error::other("not ready yet"))
    };
    (code, Body::from_stream(stream::iter([Ok(cause)]).chain(stream::once(break_off))))
}
