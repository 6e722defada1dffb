//! YAML and JSON as kubectl reads them, with the position of every value.
//!
//! ```text
//! text ──split()──▶ a range for each document ──parse()──▶ Node ──objects()──▶ the objects, Lists flattened
//! ```

mod node;
mod parse;
mod scalar;
mod split;

use std::ops::Range;

pub use node::{Content, Member, Node, Object};
pub use parse::{comments, parse};
pub use scalar::write_string;
pub use split::split;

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
}

#[cfg(test)]
mod tests;
