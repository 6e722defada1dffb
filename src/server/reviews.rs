//! Takes a review to the core, and accounts for the verdict.

use axum::body::{Body, Bytes};

use super::body::{MAX_CONVERSION, MAX_REVIEW, Received};
use super::{Refusal, Webhook};
use crate::finding::{Rule, Severity};
use crate::review::{self, Answer, Endpoint, conversion};
use crate::syntax::Quoted;
use crate::telemetry::Metrics;

/// Even a large Service's review is smaller.
const HUGE: usize = 128 * 1024;

#[derive(Clone, Copy)]
pub enum Job {
    Admission(Endpoint),
    Conversion,
}

impl Job {
    pub fn path(self) -> &'static str {
        match self {
            Self::Admission(endpoint) => endpoint.path(),
            Self::Conversion => "/convert",
        }
    }
}

pub struct Reply {
    pub json: Bytes,
    pub allowed: bool,
}

pub async fn answer(webhook: &'static Webhook, job: Job, body: Body) -> Result<Reply, Refusal> {
    match job {
        Job::Admission(endpoint) => admit(webhook, endpoint, webhook.admissions.receive(body, MAX_REVIEW).await?).await,
        Job::Conversion => {
            let body = webhook.conversions.receive(body, MAX_CONVERSION).await?;
            in_bulk(webhook, move || convert(webhook, body)).await
        }
    }
}

async fn in_bulk<T: Send + 'static>(
    webhook: &'static Webhook,
    job: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    webhook.slow_lane.run(job).await.unwrap_or_else(|panic| {
        webhook.cache.metrics.panics.inc();
        Err(Refusal::new("500", panic))
    })
}

async fn admit(webhook: &'static Webhook, endpoint: Endpoint, body: Received) -> Result<Reply, Refusal> {
    let cache = &webhook.cache;
    if !endpoint.is_guard() && !cache.has_settings() {
        return Err(Refusal::new("503", "kn-usher has not read Knative's ConfigMaps yet. Try again"));
    }
    let mut answer = if body.bytes.len() <= HUGE {
        decide(webhook, endpoint, &body.bytes)?
    } else {
        let bytes = body.bytes.clone();
        in_bulk(webhook, move || decide(webhook, endpoint, &bytes).map(Answer::into_owned)).await?
    };
    if let (Some(pod), Some(dry_run)) = (answer.pod_to_try.take(), &webhook.dry_run) {
        // Boxed, as this rare future is several times the size of all the rest.
        if let Err(cause) = Box::pin(dry_run.create(pod)).await {
            answer.deny(format_args!("spec.template: a dry run of its Pod failed: {cause}"));
        }
    }
    account_for(&answer, endpoint, &cache.metrics);
    let (json, allowed) = (answer.to_json(), answer.is_allowed());
    Ok(Reply { json: body.exchange_for(json)?, allowed })
}

fn decide<'a>(webhook: &Webhook, endpoint: Endpoint, body: &'a [u8]) -> Result<Answer<'a>, Refusal> {
    webhook
        .cache
        .with_context(|context| review::decide(endpoint, body, context))
        .map_err(|error| Refusal::new("400", error))
}

fn convert(webhook: &Webhook, body: Received) -> Result<Reply, Refusal> {
    let converted = conversion::answer(&body.bytes)
        .map_err(|error| Refusal::new("400", format_args!("the body is not a ConversionReview: {error}")))?;
    webhook.cache.metrics.panics.inc_by(converted.panicked.into());
    Ok(Reply { json: body.exchange_for(converted.json)?, allowed: converted.succeeded })
}

fn account_for(answer: &Answer, endpoint: Endpoint, metrics: &Metrics) {
    if answer.panicked {
        metrics.panics.inc();
    }
    let rule_id = |rule: Option<Rule>| rule.map_or("stock", |rule| rule.id);
    let mut denying = Vec::new();
    for alike in answer.report.findings.chunk_by(|a, b| (a.rule, a.severity) == (b.rule, b.severity)) {
        let (rule, is_error) = (rule_id(alike[0].rule), alike[0].severity == Severity::Error);
        metrics.findings(rule, if is_error { "error" } else { "warning" }).inc_by(alike.len() as u64);
        if is_error && !denying.contains(&rule) {
            denying.push(rule);
        }
    }
    // Messages quote the object, so the log has only the rules' ids.
    let (endpoint, kind) = (endpoint.path(), answer.kind.map_or("unknown", |kind| kind.name()));
    let (namespace, name) = (Quoted(&answer.namespace), Quoted(&answer.name));
    if denying.is_empty() {
        tracing::debug!(endpoint, kind, namespace = namespace.cut(), name = name.cut(), "allowed");
    } else {
        tracing::info!(
            endpoint,
            kind,
            namespace = namespace.cut(),
            name = name.cut(),
            rules = denying.join(","),
            "denied"
        );
    }
}
