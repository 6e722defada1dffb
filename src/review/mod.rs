//! AdmissionReview and ConversionReview: bytes in, bytes out.

mod admission;
mod answer;
pub mod conversion;
mod no_string;

pub use admission::{Endpoint, decide};
pub use answer::Answer;
