//! AdmissionReview and ConversionReview: bytes in, bytes out.

mod admission;
mod answer;
pub mod conversion;
mod cost;
mod terse_errors;

pub use crate::rules::Endpoint;
pub use admission::decide;
pub use answer::Answer;

/// The effort that a review may take while others wait. Sixty such reviews delay another by well under 250 ms.
pub const QUICK: usize = 1000 * crate::document::syntax::effort::MICROSECOND;
