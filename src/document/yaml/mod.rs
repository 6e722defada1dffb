//! YAML and JSON as kubectl reads them, with the position of every value.
//!
//! ```text
//! text ──split()──▶ a range for each document ──parse()──▶ Node ──objects()──▶ the objects, Lists flattened
//! ```

mod comments;
mod deserialize;
mod explain;
mod json;
mod node;
mod parse;
mod scalar;
mod split;
mod tags;

use std::ops::Range;

pub use comments::comments;
pub use node::{Content, Member, Node, Object};
pub use parse::{parse, parse_embedded, parse_leading};
pub use scalar::{write_quoted, write_string};
pub use split::split;

/// Real manifests stay under 20, and CRDs under 50.
const MAX_DEPTH: usize = 100;

/// Byte offsets into a file's text.
pub type Span = Range<usize>;

/// Why kubectl cannot read a document.
#[derive(Debug)]
pub struct Broken {
    pub span: Span,
    pub message: String,
}

impl Broken {
    fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    fn too_deep(span: Span) -> Self {
        Self::new(span, format!("this is nested past the limit of {MAX_DEPTH} levels"))
    }
}

#[cfg(test)]
mod tests;
