//! Takes a review to the core, and accounts for the verdict.

use std::time::Duration;

use axum::body::{Body, Bytes};

use super::body::{Buffer, Share};
use super::slow_lane::Failure;
use super::{Refusal, Webhook};
use crate::cluster::fresh_reads::Refreshed;
use crate::cluster::telemetry::Metrics;
use crate::document::syntax::{Quoted, effort};
use crate::finding::{Rule, Severity};
use crate::rules::Context;
use crate::rules::stock::Pod;
use crate::webhook::review::{self, Answer, Endpoint, conversion};
use crate::world::{Query, World};

/// For a turn in the slow lane. The API server's default patience.
const MAX_WAIT: Duration = Duration::from_secs(10);
/// Even a large Service's review is smaller.
const HUGE: usize = 128 * 1024;
/// A value can take two bytes of a body, and with its defaults some hundreds in memory.
const MANY_VALUES: usize = 5_000;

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

/// A review that has no verdict yet.
struct Review {
    endpoint: Endpoint,
    body: Buffer,
    share: Share,
    /// Stands in for the cache once a denial has needed fresh reads.
    refreshed: Option<Box<Refreshed>>,
}

enum Judged {
    Final(Reply),
    UnlessItsPodFails(Box<(Answer, Pod, Share)>),
    /// Denied on what the cache has for these queries, or in want of a Namespace that it lacks.
    Unconfirmed(Review, Vec<Query>),
    /// Given up, as it took more work than the connections' thread can spare.
    TooCostly(Review),
}

pub async fn answer(webhook: &'static Webhook, job: Job, body: Body) -> Result<Reply, Refusal> {
    match job {
        Job::Admission(endpoint) => admit(webhook, endpoint, body).await,
        Job::Conversion => {
            let (body, share) = webhook.conversions.receive(body).await?;
            in_slow_lane(webhook, move || convert(webhook, body, share)).await
        }
    }
}

async fn in_slow_lane<T: Send + 'static>(
    webhook: &'static Webhook,
    job: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    webhook.slow_lane.run(MAX_WAIT, job).await.map_err(|failure| match failure {
        Failure::NoTurn => Refusal::new("503", format_args!("other large requests took {MAX_WAIT:?}. Try again")),
        Failure::Panicked(panic) => {
            webhook.cache.metrics.panics.inc();
            Refusal::new("500", panic)
        }
    })?
}

/// Even to decode such a body would hold up others.
fn is_large(body: &[u8]) -> bool {
    body.len() > HUGE || (body.len() > 2 * MANY_VALUES && memchr::memchr_iter(b',', body).count() > MANY_VALUES)
}

async fn admit(webhook: &'static Webhook, endpoint: Endpoint, body: Body) -> Result<Reply, Refusal> {
    let (body, share) = webhook.admissions.receive(body).await?;
    if !endpoint.is_guard() && !webhook.cache.has_settings() {
        return Err(Refusal::new("503", "kn-usher has not read Knative's ConfigMaps yet. Try again"));
    }
    let mut is_costly = is_large(body.as_ref());
    let mut review = Review { endpoint, body, share, refreshed: None };
    // The rare futures are boxed, as they are several times the size of all the rest.
    loop {
        let judged = match is_costly {
            true => in_slow_lane(webhook, move || judge(webhook, review, None)).await?,
            false => judge(webhook, review, Some(review::QUICK))?,
        };
        match judged {
            Judged::Final(reply) => return Ok(reply),
            Judged::UnlessItsPodFails(parts) => return Box::pin(try_pod(webhook, endpoint, *parts)).await,
            Judged::Unconfirmed(same, queries) => review = Box::pin(refresh(webhook, same, queries)).await,
            Judged::TooCostly(same) => (review, is_costly) = (same, true),
        }
    }
}

fn judge(webhook: &Webhook, mut review: Review, limit: Option<usize>) -> Result<Judged, Refusal> {
    let answer = webhook.cache.with_context(|context| {
        let world = review.refreshed.as_ref().map_or(context.world, |refreshed| &refreshed.world);
        let decide = || review::decide(review.endpoint, review.body.as_ref(), &Context { world, ..*context });
        match limit {
            Some(limit) => effort::within(limit, decide),
            None => Some(decide()),
        }
    });
    let Some(answer) = answer else { return Ok(Judged::TooCostly(review)) };
    let mut answer = answer.map_err(|error| Refusal::new("400", error))?;
    if webhook.fresh_reads.is_some() && !answer.evidence.is_empty() {
        let from_cache = || Box::new(Refreshed::new(World::clone(&webhook.cache.world())));
        let untried = review.refreshed.get_or_insert_with(from_cache).untried(&answer.evidence);
        if !untried.is_empty() {
            return Ok(Judged::Unconfirmed(review, untried));
        }
        // The registration's failurePolicy decides, which is Fail where there are limits.
        if answer.lacks_labels {
            return Err(Refusal::new("503", "kn-usher cannot read the Namespace, whose labels the policy needs"));
        }
    }
    match answer.pod_to_try.take().filter(|_| webhook.dry_run.is_some()) {
        Some(pod) => {
            review.share.cover(pod.json.len())?;
            Ok(Judged::UnlessItsPodFails(Box::new((answer, pod, review.share))))
        }
        None => reply(webhook, review.endpoint, &answer, review.share).map(Judged::Final),
    }
}

async fn refresh(webhook: &Webhook, mut review: Review, queries: Vec<Query>) -> Review {
    if let (Some(reads), Some(refreshed)) = (&webhook.fresh_reads, &mut review.refreshed) {
        reads.refresh(refreshed, queries).await;
    }
    review
}

async fn try_pod(webhook: &Webhook, endpoint: Endpoint, parts: (Answer, Pod, Share)) -> Result<Reply, Refusal> {
    let (mut answer, pod, share) = parts;
    if let Some(dry_run) = &webhook.dry_run
        && let Err(cause) = dry_run.create(pod).await
    {
        answer.deny(format_args!("spec.template: a dry run of its Pod failed: {cause}"));
    }
    reply(webhook, endpoint, &answer, share)
}

fn reply(webhook: &Webhook, endpoint: Endpoint, answer: &Answer, share: Share) -> Result<Reply, Refusal> {
    account_for(answer, endpoint, &webhook.cache.metrics);
    Ok(Reply { json: share.pass_to(answer.to_json())?, allowed: answer.is_allowed() })
}

fn convert(webhook: &Webhook, body: Buffer, share: Share) -> Result<Reply, Refusal> {
    let mut pages = share.pages(body)?;
    let converted = conversion::answer(&mut pages.all[..pages.used.end], pages.used.start)
        .map_err(|error| Refusal::new("400", format_args!("the body is not a ConversionReview: {error}")))?;
    let _span = span(&converted.uid).entered();
    tracing::debug!(succeeded = converted.succeeded, "converted");
    if converted.panicked {
        note_panic(&webhook.cache.metrics);
    }
    pages.used = converted.answer;
    Ok(Reply { json: share.pass_to(pages)?, allowed: converted.succeeded })
}

/// At the highest level, so that no line is without it.
fn span(uid: &str) -> tracing::Span {
    tracing::error_span!("review", uid = Quoted(uid).cut())
}

fn note_panic(metrics: &Metrics) {
    metrics.panics.inc();
    tracing::error!("the panic was in this review");
}

fn account_for(answer: &Answer, endpoint: Endpoint, metrics: &Metrics) {
    // Most reviews log nothing, and so pay for no span.
    let will_log = answer.panicked || !answer.is_allowed() || tracing::enabled!(tracing::Level::DEBUG);
    let _span = will_log.then(|| span(&answer.uid).entered());
    if answer.panicked {
        note_panic(metrics);
    }
    let rule_id = |rule: Rule| if rule.is_a_guards() { rule.id } else { "stock" };
    let mut denying = Vec::new();
    for alike in answer.report.findings.chunk_by(|a, b| (a.rule, a.severity) == (b.rule, b.severity)) {
        let (rule, is_error) = (rule_id(alike[0].rule), alike[0].severity == Severity::Error);
        metrics.findings(rule, if is_error { "error" } else { "warning" }).inc_by(alike.len() as u64);
        if is_error && !denying.contains(&rule) {
            denying.push(rule);
        }
    }
    answer.report.waived.iter().for_each(|rule| _ = metrics.waivers(rule.id).inc());
    // Messages quote the object, so the log has only the rules' ids.
    let (endpoint, kind) = (endpoint.path(), answer.kind.map_or("unknown", |kind| kind.name()));
    let [namespace, name, user] = [&*answer.namespace, &answer.name, &answer.user];
    if denying.is_empty() {
        tracing::debug!(endpoint, kind, namespace, name, "allowed");
    } else {
        tracing::info!(endpoint, kind, namespace, name, rules = denying.join(","), user, "denied");
    }
}
