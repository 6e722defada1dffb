//! Reads a request's body within limits of size, time and memory.

use std::io::{self, ErrorKind::ConnectionReset, ErrorKind::UnexpectedEof};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Refusal;
use super::pages::Pages;
use crate::webhook::review::conversion;

const MIB: usize = 1024 * 1024;
/// Objects reach 3 MiB, and a review carries two.
const MAX_REVIEW: usize = 8 * MIB;
/// A ConversionReview carries whole lists.
const MAX_CONVERSION: usize = 64 * MIB;
/// Bodies up to this size never wait, so large ones cannot hold up ordinary traffic.
const SMALL: usize = 64 * 1024;
/// Up to this size, the allocator's memory is quicker to get than fresh pages.
const ON_HEAP: usize = 256 * 1024;
/// The API server's default patience.
const TIMEOUT: Duration = Duration::from_secs(10);

/// Room for the large bodies of one kind of request. Those that do not fit wait their turn.
pub struct Budget {
    room: Semaphore,
    /// The room's total, which caps one body's share.
    size: usize,
    limit: usize,
    /// What a body of some length needs in front of it, to be answered in place.
    headroom: fn(usize) -> usize,
}

pub enum Buffer {
    Heap(Bytes),
    Mapped(Pages),
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(pages) => pages.as_ref(),
        }
    }
}

/// A request's part of a budget.
pub struct Share {
    permit: Option<SemaphorePermit<'static>>,
    budget: &'static Budget,
}

impl Share {
    /// The body, in pages with its headroom.
    pub fn pages(&self, body: Buffer) -> Result<Pages, Refusal> {
        match body {
            Buffer::Heap(bytes) => self.budget.pages(&bytes, bytes.len()),
            Buffer::Mapped(pages) => Ok(pages),
        }
    }

    /// For what a request holds after its body, such as its answer. What is past its share needs room of its own, now:
    /// requests that waited for it would pile up.
    pub fn cover(&mut self, length: usize) -> Result<(), Refusal> {
        let covered = 2 * SMALL + self.permit.as_ref().map_or(0, SemaphorePermit::num_permits);
        if let Some(excess) = length.checked_sub(covered) {
            let is_full = |_| Refusal::new("503", "too many large requests are under way. Try again");
            let mut permit = self.budget.room.try_acquire_many(excess as u32).map_err(is_full)?;
            self.permit.take().into_iter().for_each(|earlier| permit.merge(earlier));
            self.permit = Some(permit);
        }
        Ok(())
    }

    /// An answer keeps its request's share until it has been sent.
    pub fn pass_to(mut self, answer: impl AsRef<[u8]> + Send + 'static) -> Result<Bytes, Refusal> {
        struct Held<T> {
            answer: T,
            _share: Share,
        }
        impl<T: AsRef<[u8]>> AsRef<[u8]> for Held<T> {
            fn as_ref(&self) -> &[u8] {
                self.answer.as_ref()
            }
        }
        self.cover(answer.as_ref().len())?;
        Ok(Bytes::from_owner(Held { answer, _share: self }))
    }
}

impl Budget {
    pub fn for_admissions() -> Self {
        Self::new(2 * MAX_REVIEW, MAX_REVIEW, |_| 0)
    }

    pub fn for_conversions() -> Self {
        Self::new(conversion::MAX_BUFFER_MIB * MIB, MAX_CONVERSION, conversion::headroom)
    }

    fn new(size: usize, limit: usize, headroom: fn(usize) -> usize) -> Self {
        Self { room: Semaphore::new(size), size, limit, headroom }
    }

    pub async fn receive(&'static self, body: Body) -> Result<(Buffer, Share), Refusal> {
        let late = |_| Refusal::new("408", format_args!("the body did not arrive within {TIMEOUT:?}"));
        tokio::time::timeout(TIMEOUT, self.collect(body)).await.map_err(late)?
    }

    async fn collect(&'static self, mut body: Body) -> Result<(Buffer, Share), Refusal> {
        let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        let (mut heap, mut pages, mut length) = (Vec::new(), None, 0);
        let mut share = Share { permit: None, budget: self };
        while let Some(chunk) = next_chunk(&mut body).await? {
            length += chunk.len();
            if declared.unwrap_or(length) > self.limit {
                drop((pages, share));
                return Err(too_large(body, self.limit).await);
            }
            if Some(chunk.len()) == declared {
                return Ok((Buffer::Heap(chunk), share));
            }
            let capacity = declared.unwrap_or(self.limit);
            // Taken once, and whole: bodies that each held a part could wait for one another for ever.
            if length > SMALL && share.permit.is_none() {
                let needed = self.size.min(capacity + (self.headroom)(capacity));
                share.permit = self.room.acquire_many(needed as u32).await.ok();
                pages = (capacity > ON_HEAP).then(|| self.pages(&heap, capacity)).transpose()?;
            }
            if let Some(pages) = &mut pages {
                pages.push(&chunk);
            } else {
                heap.reserve_exact(if length > SMALL { capacity } else { capacity.min(SMALL) } - heap.len());
                heap.extend_from_slice(&chunk);
            }
        }
        Ok((pages.map_or_else(|| Buffer::Heap(heap.into()), Buffer::Mapped), share))
    }

    fn pages(&self, start: &[u8], capacity: usize) -> Result<Pages, Refusal> {
        Pages::new((self.headroom)(capacity), start, capacity)
            .map_err(|error| Refusal::new("503", format_args!("no memory for the body: {error}")))
    }
}

async fn next_chunk(body: &mut Body) -> Result<Option<Bytes>, Refusal> {
    let frame = body.frame().await.transpose().map_err(|error| {
        let cause = anyhow::Chain::new(&error).find_map(|cause| cause.downcast_ref::<io::Error>());
        let has_left = cause.is_some_and(|cause| matches!(cause.kind(), UnexpectedEof | ConnectionReset));
        Refusal::new(if has_left { Refusal::ABANDONED } else { "400" }, format_args!("cannot read the body: {error}"))
    })?;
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
        let budget: &'static Budget = Box::leak(Box::new(Budget::for_admissions()));
        let answer = async |size| {
            let request = budget.receive(Body::from("{}")).await;
            request.and_then(|(_, share)| share.pass_to(vec![0; size])).map_err(|refusal| refusal.code)
        };
        let unsent = answer(budget.room.available_permits() + 2 * SMALL).await.unwrap();
        assert_eq!((answer(2 * SMALL).await.err(), answer(MIB).await.err()), (None, Some("503")));
        drop(unsent);
        assert_eq!(answer(MIB).await.err(), None);
    }
}
