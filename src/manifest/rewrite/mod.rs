//! Writes a changed document so that it differs from the original as little as it can.
//!
//! Each way of writing it is read back, and used only if it gives the wanted value and has all the comments.

mod block;
mod outline;

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde_json::Value;

use self::outline::Outline;
use crate::yaml::{self, Node, Span};

/// `original` is the document in `text`. `origins` gives the old JSON Pointer of each part of `wanted` that has moved.
pub fn rewrite(text: &str, original: &Node, wanted: &Value, origins: &HashMap<String, String>) -> Option<String> {
    let outline = Outline::new(wanted, original, origins);
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let comments = yaml::comments(text).len();
    let reads_back = |text: &String| {
        yaml::parse(text, 0..text.len()).is_ok_and(|node| node.to_value() == *wanted)
            && yaml::comments(text).len() == comments
    };
    let ways: [&dyn Fn() -> Option<String>; 4] = [
        &|| replace_scalars(text, &outline),
        &|| as_json(text, &outline, newline),
        &|| Some(block::write(text, &outline, block::Unchanged::Copy, newline)),
        // An alias may have lost its anchor, so write out what it stood for.
        &|| Some(block::write(text, &outline, block::Unchanged::WriteAnew, newline)),
    ];
    ways.iter().find_map(|way| way().filter(reads_back))
}

/// Enough where nothing has moved, whatever the style.
fn replace_scalars(text: &str, outline: &Outline) -> Option<String> {
    let mut changes: Vec<(Span, &str)> = outline.changed_strings()?;
    changes.sort_by_key(|(span, _)| span.start);
    changes.dedup();
    let (mut result, mut done) = (String::new(), 0);
    for (span, value) in changes {
        let quote = text[span.clone()].get(..1).filter(|first| ["\"", "'"].contains(first)).unwrap_or_default();
        result.extend([text.get(done..span.start)?, quote, value, quote]);
        done = span.end;
    }
    Some(result + &text[done..])
}

fn as_json(text: &str, outline: &Outline, newline: &str) -> Option<String> {
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    let json = serde_json::to_string_pretty(outline).ok()?.replace('\n', newline);
    Some(format!("{}{json}{}", &text[..text.len() - text.trim_start().len()], &text[text.trim_end().len()..]))
}

#[cfg(test)]
mod tests;
