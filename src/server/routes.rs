//! Which path does what, and what all answers have in common.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::http::header::{CONNECTION, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::reviews::{self, Job};
use super::{Refusal, Webhook};
use crate::review::Endpoint;
use crate::telemetry::EndpointMetrics;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn router(webhook: Webhook) -> Router {
    // There is one for the life of the process, and a plain reference spares every request a shared counter.
    let webhook: &'static Webhook = Box::leak(Box::new(webhook));
    let probes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(async move || readiness(webhook)))
        // Where stock's Deployment probes.
        .route("/", get(async move || readiness(webhook)))
        .route("/metrics", get(async move || ([(CONTENT_TYPE, OPEN_METRICS)], webhook.cache.metrics.to_text())));
    let jobs = Endpoint::ALL.map(Job::Admission).into_iter().chain([Job::Conversion]);
    let router = jobs.fold(probes, |router, job| {
        let metrics = Arc::new(webhook.cache.metrics.endpoint(job.path()));
        router.route(job.path(), post(async move |body: Body| review(webhook, job, &metrics, body).await))
    });
    // Turns the handlers into services now, and not once for each request.
    router.with_state(())
}

fn readiness(webhook: &Webhook) -> (StatusCode, String) {
    match webhook.drain.has_begun().then_some("shutting down").or_else(|| webhook.cache.unready_because()) {
        Some(cause) => (StatusCode::SERVICE_UNAVAILABLE, format!("{cause}\n")),
        None => (StatusCode::OK, "ok\n".into()),
    }
}

async fn review(webhook: &'static Webhook, job: Job, metrics: &EndpointMetrics, body: Body) -> Response {
    let (start, is_last) = (Instant::now(), webhook.drain.closes_after_request());
    let mut response = match reviews::answer(webhook, job, body).await {
        Ok(reply) => {
            metrics.answered.inc();
            if reply.allowed { &metrics.allowed } else { &metrics.denied }.inc();
            ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], Body::from(reply.json)).into_response()
        }
        Err(Refusal { code, cause }) => {
            webhook.cache.metrics.requests(job.path(), code).inc();
            // Without the cause, which may quote the body.
            tracing::warn!(endpoint = job.path(), code, "refused a request");
            (code.parse().unwrap_or(StatusCode::BAD_REQUEST), cause + "\n").into_response()
        }
    };
    if is_last {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    metrics.latency.observe(start.elapsed().as_secs_f64());
    response
}
