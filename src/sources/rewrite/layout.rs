//! The lines and comments of a document's text.

use super::outline::Origin;
use crate::document::yaml::{self, Span};

pub const INDENT: usize = 2;
pub const DASH: &str = "- ";

pub struct Layout<'t> {
    pub text: &'t str,
    pub newline: &'static str,
    /// Where each starts.
    pub comments: Vec<usize>,
    line_starts: Vec<usize>,
}

impl<'t> Layout<'t> {
    pub fn of(text: &'t str, newline: &'static str) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, newline, comments: yaml::comments(text), line_starts }
    }

    /// The line around an offset, without its ending.
    pub fn line(&self, at: usize) -> Span {
        let start = self.line_starts[self.line_starts.partition_point(|start| *start <= at) - 1];
        start..start + self.text[start..self.next_line(at)].trim_end_matches(['\r', '\n']).len()
    }

    pub fn next_line(&self, at: usize) -> usize {
        let next = self.line_starts.partition_point(|start| *start <= at);
        self.line_starts.get(next).copied().unwrap_or(self.text.len())
    }

    pub fn lines_in(&self, span: &Span) -> impl Iterator<Item = Span> {
        within(&self.line_starts, span).iter().map(|start| self.line(*start))
    }

    pub fn comments_in(&self, span: &Span) -> &[usize] {
        within(&self.comments, span)
    }

    pub fn before(&self, at: usize) -> &'t str {
        &self.text[self.line(at).start..at]
    }

    /// That of the line around an offset.
    pub fn indentation(&self, at: usize) -> &'t str {
        let before = self.before(at);
        &before[..before.len() - before.trim_start_matches([' ', '\t']).len()]
    }

    /// Whether only indentation stands before it.
    pub fn is_first(&self, at: usize) -> bool {
        self.indentation(at).len() == self.before(at).len()
    }

    /// Whether only indentation and the dashes of items stand before it.
    pub fn opens_line(&self, at: usize) -> bool {
        self.before(at).bytes().all(|byte| DASH.as_bytes().contains(&byte))
    }

    /// One past the last character of a member or item.
    pub fn end_of(&self, origin: Origin) -> usize {
        origin.start + self.text[origin.start..origin.node.span.end.max(origin.name_end)].trim_end().len()
    }

    /// The start of its line, or of the comments right above it, which are about it.
    pub fn start_with_comments(&self, at: usize) -> usize {
        let (mut start, indent) = (self.line(at).start, self.before(at).len());
        while let Some(above) = start.checked_sub(1).map(|end| self.line(end)) {
            match self.comments_in(&above) {
                [comment] if self.is_first(*comment) && *comment == above.start + indent => start = above.start,
                _ => break,
            }
        }
        start
    }

    /// The lines of a member or item, with `lead` for what stood before it.
    pub fn shifted(&self, origin: Origin, lead: &str) -> Vec<String> {
        let was = self.before(origin.start).len();
        let lines = self.text[origin.start..self.line(self.end_of(origin)).end].lines().enumerate();
        let lines = lines.map(|(index, line)| {
            let indent = line.len() - line.trim_start_matches(' ').len();
            match index {
                0 => format!("{lead}{line}"),
                _ if line.is_empty() => String::new(),
                _ => " ".repeat((indent + lead.len()).saturating_sub(was)) + &line[indent..],
            }
        });
        lines.collect()
    }

    pub fn joined(&self, lines: impl IntoIterator<Item = String>) -> String {
        lines.into_iter().map(|line| line + self.newline).collect()
    }
}

fn within<'o>(offsets: &'o [usize], span: &Span) -> &'o [usize] {
    let [start, end] = [span.start, span.end].map(|edge| offsets.partition_point(|at| *at < edge));
    &offsets[start..end.max(start)]
}
