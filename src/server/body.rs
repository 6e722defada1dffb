//! Reads a request's body within limits of size, time and memory.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Refusal;

const MIB: usize = 1024 * 1024;
/// Objects reach 3 MiB, and a review carries two.
pub const MAX_REVIEW: usize = 8 * MIB;
/// A ConversionReview carries whole lists.
pub const MAX_CONVERSION: usize = 64 * MIB;
/// For the large bodies of one budget together. Further ones wait their turn.
const IN_FLIGHT: usize = 64 * MIB;
/// Bodies up to this size never wait, so large ones cannot hold up ordinary traffic.
const SMALL: usize = 64 * 1024;
/// The API server's default patience.
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Budget(Semaphore);

impl Default for Budget {
    fn default() -> Self {
        Self(Semaphore::new(IN_FLIGHT))
    }
}

pub struct Received {
    pub bytes: Bytes,
    share: Option<SemaphorePermit<'static>>,
    budget: &'static Budget,
}

impl Received {
    /// An answer keeps its request's share until it has been sent. What is past twice that needs room of its own, now:
    /// answers that waited for it would pile up.
    pub fn exchange_for(self, answer: Vec<u8>) -> Result<Bytes, Refusal> {
        struct Held {
            answer: Vec<u8>,
            _shares: [Option<SemaphorePermit<'static>>; 2],
        }
        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                &self.answer
            }
        }
        let covered = 2 * self.share.as_ref().map_or(SMALL, SemaphorePermit::num_permits);
        let excess = answer.len().checked_sub(covered).map(|excess| self.budget.0.try_acquire_many(excess as u32));
        let busy = |_| Refusal::new("503", "too many large answers are on their way. Try again");
        Ok(match [self.share, excess.transpose().map_err(busy)?] {
            [None, None] => answer.into(),
            _shares => Bytes::from_owner(Held { answer, _shares }),
        })
    }
}

impl Budget {
    pub async fn receive(&'static self, body: Body, limit: usize) -> Result<Received, Refusal> {
        let late = |_| Refusal::new("408", format_args!("the body did not arrive within {TIMEOUT:?}"));
        tokio::time::timeout(TIMEOUT, self.collect(body, limit)).await.map_err(late)?
    }

    async fn collect(&'static self, mut body: Body, limit: usize) -> Result<Received, Refusal> {
        let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        let (mut bytes, mut share) = (Vec::with_capacity(declared.unwrap_or(0).min(SMALL)), None);
        while let Some(chunk) = next_chunk(&mut body).await? {
            let length = bytes.len() + chunk.len();
            if declared.unwrap_or(length) > limit {
                drop((bytes, share));
                return Err(too_large(body, limit).await);
            }
            if bytes.is_empty() && Some(length) == declared {
                return Ok(Received { bytes: chunk, share: None, budget: self });
            }
            // Taken once, and whole: bodies that each held a part could wait for one another for ever.
            if length > SMALL && share.is_none() {
                let room = declared.unwrap_or(limit);
                share = self.0.acquire_many(room as u32).await.ok();
                bytes.reserve_exact(room - bytes.len());
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(Received { bytes: bytes.into(), share, budget: self })
    }
}

async fn next_chunk(body: &mut Body) -> Result<Option<Bytes>, Refusal> {
    let frame = body
        .frame()
        .await
        .transpose()
        .map_err(|error| Refusal::new("400", format_args!("cannot read the body: {error}")))?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

/// A client that is still sending when we hang up sees a reset instead of the answer, so it gets a moment to finish.
async fn too_large(mut body: Body, limit: usize) -> Refusal {
    let discard = async { while let Ok(Some(_)) = next_chunk(&mut body).await {} };
    tokio::time::timeout(Duration::from_secs(1), discard).await.unwrap_or_default();
    Refusal::new("413", format_args!("the body is larger than the limit of {} MiB", limit / MIB))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_answer_far_larger_than_its_request_takes_room_until_it_is_sent() {
        let budget: &'static Budget = Box::leak(Box::default());
        let answer = async |size| {
            let request = budget.receive(Body::from("{}"), MAX_REVIEW).await;
            request.and_then(|request| request.exchange_for(vec![0; size])).map_err(|refusal| refusal.code)
        };
        let unsent = answer(IN_FLIGHT + 2 * SMALL).await.unwrap();
        assert_eq!((answer(2 * SMALL).await.err(), answer(MIB).await.err()), (None, Some("503")));
        drop(unsent);
        assert_eq!(answer(MIB).await.err(), None);
    }
}
