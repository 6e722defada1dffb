//! Writes a changed document so that it differs from the original as little as it can.
//!
//! ```text
//! original + wanted ──▶ outline ──▶ splice: edits the text in place, with `flow` inside brackets
//!                                   block:  lays out anew a member whose shape has changed
//! ```
//!
//! The result is read back, and used only if it gives the wanted value and has all the comments.

mod block;
mod flow;
mod layout;
mod outline;
mod splice;

use std::collections::HashMap;

use serde_json::Value;

use self::block::Unchanged;
use self::flow::Flow;
use self::layout::Layout;
use self::outline::{Origin, Outline};
use crate::document::yaml::{self, Node};

/// What a document is to become.
pub struct Change {
    pub wanted: Value,
    /// The old JSON Pointer of each part of `wanted` that has moved.
    pub origins: HashMap<String, String>,
}

impl Change {
    pub fn none(original: &Node) -> Self {
        Self { wanted: original.to_value(), origins: HashMap::new() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The members that change, or nothing.
    Members,
    /// Failing that, the whole document is laid out anew, with its aliases written out.
    Document,
}

/// `original` is the document in `text`. The error says why it must stay as it is.
pub fn rewrite(text: &str, original: &Node, change: &Change, reach: Reach) -> Result<String, &'static str> {
    if text.replace("\r\n", "").contains('\r') {
        return Err("lines end in a lone CR. Save the file with LF or CRLF");
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let padding = if text.ends_with('\n') { "" } else { newline };
    let padded = [text, padding].concat();
    let layout = Layout::of(&padded, newline);
    let (flow, outline) = (Flow::new(&layout, original), Outline::new(&change.wanted, original, &change.origins));

    let anew = |unchanged| {
        (reach == Reach::Document && !flow.is_json).then(|| block::write(&layout, &flow, &outline, unchanged))
    };
    let ways: [&dyn Fn() -> Option<String>; 3] =
        [&|| splice::write(&layout, &flow, &outline), &|| anew(Unchanged::Copy), &|| anew(Unchanged::WriteAnew)];
    let reads_back = |text: &String| {
        yaml::parse(text, 0..text.len()).is_ok_and(|node| node.to_value() == change.wanted)
            && yaml::comments(text).len() == layout.comments.len()
    };
    let unpadded = |text: String| text.strip_suffix(padding).unwrap_or(&text).to_owned();
    ways.iter().find_map(|way| way().map(unpadded).filter(reads_back)).ok_or(
        "this cannot be rewritten safely, as an alias, a repeated key or a comment is in the way. Edit it by hand",
    )
}

/// kubectl reads JSON with a comma before a closing bracket, and few other tools do.
pub fn without_trailing_commas(text: &str) -> String {
    fn find(text: &str, collection: Origin, commas: &mut Vec<usize>) {
        let children = collection.children();
        children.iter().for_each(|child| find(text, *child, commas));
        let rest = children.last().and_then(|last| text.get(last.node.span.end..collection.node.span.end));
        let rest = rest.map(str::trim_start).filter(|rest| rest.starts_with(','));
        commas.extend(rest.map(|rest| collection.node.span.end - rest.len()));
    }
    let mut commas = Vec::new();
    if let Ok(root) = yaml::parse(text, 0..text.len())
        && Flow::new(&Layout::of(text, "\n"), &root).is_json
    {
        find(text, Origin::of(&root), &mut commas);
    }
    text.char_indices().filter(|(at, _)| commas.binary_search(at).is_err()).map(|(_, letter)| letter).collect()
}
