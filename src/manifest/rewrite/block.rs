//! Writes an outline as block YAML. Unchanged parts are copied, and every comment outside them finds a new place.

use serde_json::Value;

use super::outline::{Origin, Outline};
use crate::yaml::{self, Span};

const INDENT: usize = 2;
/// No author indents further. Each new line would repeat it, and a small file could grow to gigabytes.
const MAX_STEP: usize = 16;
const DASH: &str = "- ";

#[derive(Clone, Copy, PartialEq)]
pub enum Unchanged {
    Copy,
    WriteAnew,
}

/// A line or more of the result.
struct Piece {
    above: Vec<String>,
    lines: Vec<String>,
    /// What it was copied from, or the empty span at which its name was written.
    source: Option<Span>,
}

struct Writer<'t> {
    text: &'t str,
    line_starts: Vec<usize>,
    unchanged: Unchanged,
    pieces: Vec<Piece>,
}

pub fn write(text: &str, root: &Outline, unchanged: Unchanged, newline: &str) -> String {
    let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut writer = Writer { text, line_starts, unchanged, pieces: Vec::new() };
    writer.children(root, String::new());
    let tail = writer.place_comments();
    let lines = writer.pieces.into_iter().flat_map(|piece| piece.above.into_iter().chain(piece.lines));
    lines.chain(tail).map(|line| line + newline).collect()
}

impl<'t> Writer<'t> {
    /// `lead` is what stands before the first child on its line: spaces, and the dash of an item that it opens.
    fn children(&mut self, parent: &Outline, mut lead: String) {
        for child in &parent.children {
            let next = " ".repeat(lead.len());
            self.entry(child, if child.name.is_some() { lead } else { lead + DASH });
            lead = next;
        }
    }

    fn entry(&mut self, entry: &Outline, lead: String) {
        let may_copy = entry.is_unchanged && self.unchanged == Unchanged::Copy;
        if let Some(origin) = entry.origin.filter(|origin| may_copy && self.opens_line(origin.start)) {
            return self.copy(origin, &lead);
        }
        let line = match (entry.name.map(yaml::write_string), entry.children.is_empty()) {
            (None, false) => return self.children(entry, lead),
            (None, true) => format!("{lead}{}", self.scalar(entry)),
            (Some(name), true) => format!("{lead}{name}: {}", self.scalar(entry)),
            (Some(name), false) => format!("{lead}{name}:"),
        };
        let source = entry.origin.map(|origin| origin.start..origin.start);
        self.pieces.push(Piece { above: Vec::new(), lines: vec![line], source });
        self.children(entry, " ".repeat(lead.len() + self.step(entry)));
    }

    /// `1.10`, `no` and `0123` keep their spelling, as the author may have meant text and will need it to put that right.
    fn scalar(&self, entry: &Outline) -> String {
        let same = entry.origin.filter(|origin| origin.node.to_value() == *entry.value);
        let written = same.map(|origin| &self.text[origin.node.span.clone()]).unwrap_or_default();
        let is_a_word = !written.is_empty() && written.chars().all(|it| it.is_alphanumeric() || "+-._".contains(it));
        match entry.value {
            Value::String(text) => yaml::write_string(text),
            Value::Bool(_) | Value::Number(_) if is_a_word => written.into(),
            other => other.to_string(),
        }
    }

    /// How far the author indented what is under this name.
    fn step(&self, entry: &Outline) -> usize {
        let written = entry.origin.and_then(|origin| {
            let first = match origin.node.items().first() {
                Some(item) => item.span.start,
                None => origin.node.members().iter().map(|member| member.name_span.start).min()?,
            };
            let indent = self.before(first).len() - self.before(first).trim_start().len();
            indent
                .checked_sub(self.before(origin.start).len())
                .filter(|step| *step <= MAX_STEP && self.opens_line(first))
        });
        match written {
            // A map that has become an item keeps its column, and the dash goes in the indentation.
            Some(step) if entry.value.is_array() && entry.origin.is_some_and(|it| it.node.items().is_empty()) => {
                step.saturating_sub(DASH.len())
            }
            Some(step) if step > 0 || entry.value.is_array() => step,
            _ => INDENT,
        }
    }

    fn copy(&mut self, origin: Origin, lead: &str) {
        let end = origin.start + self.text[origin.start..origin.node.span.end.max(origin.start)].trim_end().len();
        let source = origin.start..self.line(end).end;
        let was = self.before(origin.start).len();
        let lines = self.text[source.clone()].lines().enumerate().map(|(index, line)| {
            let indent = line.len() - line.trim_start_matches(' ').len();
            match index {
                0 => format!("{lead}{line}"),
                _ if line.is_empty() => String::new(),
                _ => " ".repeat((indent + lead.len()).saturating_sub(was)) + &line[indent..],
            }
        });
        self.pieces.push(Piece { above: Vec::new(), lines: lines.collect(), source: Some(source) });
    }

    /// Puts each comment and blank line that was not copied beside or above what followed it. Gives those left over.
    fn place_comments(&mut self) -> Vec<String> {
        let lines = self.line_starts.iter().filter(|start| **start < self.text.len()).map(|start| self.line(*start));
        let blanks = lines.filter(|line| self.text[line.clone()].trim().is_empty()).map(|line| line.start);
        let mut loose: Vec<usize> = blanks.chain(yaml::comments(self.text)).collect();
        loose.sort_unstable();

        let pieces = self.pieces.iter().enumerate();
        let mut sources: Vec<(Span, usize)> = pieces.filter_map(|(at, it)| Some((it.source.clone()?, at))).collect();
        sources.sort_by_key(|(source, _)| source.start);

        let (mut tail, mut passed, mut copied_to) = (Vec::new(), 0, 0);
        for start in loose {
            while let Some((source, _)) = sources.get(passed).filter(|(source, _)| source.start < start) {
                (passed, copied_to) = (passed + 1, copied_to.max(source.end));
            }
            if start < copied_to {
                continue;
            }
            let (line, before) = (self.line(start), self.before(start));
            let comment = &self.text[start..line.end];
            let beside = sources[..passed].last().filter(|(source, _)| source.start >= line.start);
            match (beside, sources.get(passed)) {
                (Some((_, piece)), _) => {
                    self.pieces[*piece].lines[0].extend([&before[before.trim_end().len()..], comment]);
                }
                (None, Some((source, piece))) => {
                    let indent_of = |line: &'_ str| line.len() - line.trim_start().len();
                    let indent = indent_of(&self.pieces[*piece].lines[0]);
                    let stays = indent == indent_of(self.before(source.start)) || comment.trim().is_empty();
                    self.pieces[*piece]
                        .above
                        .push(" ".repeat(if stays { indent_of(before) } else { indent }) + comment);
                }
                (None, None) if before.trim().is_empty() => tail.push(self.text[line].to_owned()),
                (None, None) => tail.push(comment.to_owned()),
            }
        }
        tail
    }

    /// The line around an offset, without its ending.
    fn line(&self, at: usize) -> Span {
        let next = self.line_starts.partition_point(|start| *start <= at);
        let (start, end) = (self.line_starts[next - 1], self.line_starts.get(next).copied().unwrap_or(self.text.len()));
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    fn before(&self, at: usize) -> &'t str {
        &self.text[self.line(at).start..at]
    }

    fn opens_line(&self, at: usize) -> bool {
        self.before(at).bytes().all(|byte| DASH.as_bytes().contains(&byte))
    }
}
