//! AdmissionReview and ConversionReview: bytes in, bytes out.

mod admission;
mod answer;
pub mod conversion;
mod terse_errors;

pub use admission::{Endpoint, decide};
pub use answer::Answer;
