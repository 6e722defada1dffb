//! Which path does what, and what all answers have in common.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::http::header::{CONNECTION, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::drain::InFlight;
use super::reviews::{self, Job};
use super::{Refusal, Webhook, probes};
use crate::cluster::Cache;
use crate::cluster::telemetry::EndpointMetrics;
use crate::webhook::review::Endpoint;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn router(webhook: Webhook) -> Router {
    // There is one for the life of the process, and a plain reference spares every request a shared counter.
    let webhook: &'static Webhook = Box::leak(Box::new(webhook));
    let probes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(async move || probes::readiness(webhook)))
        .route("/", get(async move |headers: HeaderMap| probes::readiness_and_liveness(webhook, &headers)))
        .merge(metrics(webhook.cache.clone()));
    let jobs = Endpoint::ALL.map(Job::Admission).into_iter().chain([Job::Conversion]);
    let router = jobs.fold(probes, |router, job| {
        let metrics = Arc::new(webhook.cache.metrics.endpoint(job.path()));
        router.route(job.path(), post(async move |body: Body| review(webhook, job, &metrics, body).await))
    });
    // Turns the handlers into services now, and not once for each request.
    router.with_state(())
}

pub fn metrics(cache: Arc<Cache>) -> Router {
    Router::new().route("/metrics", get(async move || ([(CONTENT_TYPE, OPEN_METRICS)], cache.metrics.to_text())))
}

/// A request that has no answer yet. It is dropped that way when its client leaves.
struct Pending {
    webhook: &'static Webhook,
    job: Job,
    is_answered: bool,
    _in_flight: InFlight<'static>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        if !self.is_answered {
            self.webhook.cache.metrics.requests(self.job.path(), Refusal::ABANDONED).inc();
            tracing::warn!(endpoint = self.job.path(), "the client left before its answer");
        }
    }
}

async fn review(webhook: &'static Webhook, job: Job, metrics: &EndpointMetrics, body: Body) -> Response {
    let mut pending = Pending { webhook, job, is_answered: false, _in_flight: webhook.drain.in_flight() };
    let (start, outcome) = (Instant::now(), reviews::answer(webhook, job, body).await);
    pending.is_answered = true;
    let mut response = match outcome {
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
    if webhook.drain.closes_connections() {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    metrics.latency.observe(start.elapsed().as_secs_f64());
    response
}
