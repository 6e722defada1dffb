//! Writes an outline as block YAML. Unchanged parts are copied, and every comment outside them finds a new place.

use super::flow::Flow;
use super::layout::{DASH, INDENT, Layout};
use super::outline::{Origin, Outline};
use crate::document::yaml::Span;

/// No author indents further. Each new line would repeat it, and a small file could grow to gigabytes.
const MAX_STEP: usize = 16;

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

struct Writer<'l> {
    layout: &'l Layout<'l>,
    flow: &'l Flow<'l>,
    unchanged: Unchanged,
    pieces: Vec<Piece>,
}

pub fn write(layout: &Layout, flow: &Flow, root: &Outline, unchanged: Unchanged) -> String {
    let mut writer = Writer { layout, flow, unchanged, pieces: Vec::new() };
    writer.children(root, String::new());
    writer.finish(&(0..layout.text.len()))
}

/// One member, to take the place of its `lines`.
pub fn write_member(layout: &Layout, flow: &Flow, member: &Outline, lead: &str, lines: &Span) -> String {
    let mut writer = Writer { layout, flow, unchanged: Unchanged::Copy, pieces: Vec::new() };
    writer.entry(member, lead.into());
    writer.finish(lines)
}

impl Writer<'_> {
    fn finish(mut self, within: &Span) -> String {
        let tail = self.place_comments(within);
        let lines = self.pieces.into_iter().flat_map(|piece| piece.above.into_iter().chain(piece.lines));
        self.layout.joined(lines.chain(tail))
    }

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
        if let Some(origin) = entry.origin.filter(|origin| may_copy && self.layout.opens_line(origin.start)) {
            return self.copy(origin, &lead);
        }
        let line = match (entry.name.map(|_| self.flow.name(entry)), entry.children.is_empty()) {
            (None, false) => return self.children(entry, lead),
            (None, true) => format!("{lead}{}", self.flow.scalar(entry)),
            (Some(name), true) => format!("{lead}{name}: {}", self.flow.scalar(entry)),
            (Some(name), false) => format!("{lead}{name}:"),
        };
        let source = entry.origin.map(|origin| origin.start..origin.start);
        self.pieces.push(Piece { above: Vec::new(), lines: vec![line], source });
        self.children(entry, " ".repeat(lead.len() + self.step(entry)));
    }

    /// How far the author indented what is under this name.
    fn step(&self, entry: &Outline) -> usize {
        let written = entry.origin.and_then(|origin| {
            let first = match origin.node.items().first() {
                Some(item) => item.span.start,
                None => origin.node.members().iter().map(|member| member.name_span.start).min()?,
            };
            let indent = self.layout.before(first).len() - self.layout.before(first).trim_start().len();
            indent
                .checked_sub(self.layout.before(origin.start).len())
                .filter(|step| *step <= MAX_STEP && self.layout.opens_line(first))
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
        let source = origin.start..self.layout.line(self.layout.end_of(origin)).end;
        self.pieces.push(Piece { above: Vec::new(), lines: self.layout.shifted(origin, lead), source: Some(source) });
    }

    /// Puts each comment and blank line that was not copied beside or above what followed it. Gives those left over.
    fn place_comments(&mut self, within: &Span) -> Vec<String> {
        let blanks = self.layout.lines_in(within).filter(|line| self.layout.text[line.clone()].trim().is_empty());
        let mut loose = Vec::from_iter(blanks.map(|line| line.start));
        loose.extend(self.layout.comments_in(within));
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
            let (line, before) = (self.layout.line(start), self.layout.before(start));
            let comment = &self.layout.text[start..line.end];
            let beside = sources[..passed].last().filter(|(source, _)| source.start >= line.start);
            match (beside, sources.get(passed)) {
                (Some((_, piece)), _) => {
                    self.pieces[*piece].lines[0].extend([&before[before.trim_end().len()..], comment]);
                }
                (None, Some((source, piece))) => {
                    let indent_of = |line: &'_ str| line.len() - line.trim_start().len();
                    let indent = indent_of(&self.pieces[*piece].lines[0]);
                    let stays = indent == indent_of(self.layout.before(source.start)) || comment.trim().is_empty();
                    self.pieces[*piece]
                        .above
                        .push(" ".repeat(if stays { indent_of(before) } else { indent }) + comment);
                }
                (None, None) if before.trim().is_empty() => tail.push(self.layout.text[line].to_owned()),
                (None, None) => tail.push(comment.to_owned()),
            }
        }
        tail
    }
}
