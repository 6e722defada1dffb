//! From byte offsets to lines and columns.

use serde::Serialize;

use super::Diagnostic;
use crate::files::Source;
use crate::yaml::Span;

/// The bytes of a line that are kept on each side of a place. Minified JSON is all one line.
const CONTEXT: usize = 200;

/// Lines and columns count from 1, and columns in characters.
#[derive(Serialize)]
pub struct Location {
    pub(super) file: String,
    pub(super) line: usize,
    pub(super) column: usize,
    /// One past the last character, on the same line.
    #[serde(skip)]
    pub(super) end_column: usize,
    #[serde(skip)]
    pub(super) excerpt: Option<(String, Span)>,
}

/// Sorts one file's diagnostics, so that a single pass over its text places them all.
pub fn locate(source: &Source, mut found: Vec<(Span, Diagnostic)>) -> Vec<Diagnostic> {
    found.sort_by_key(|(span, _)| span.start);
    let (text, file) = (source.text.as_str(), source.name());
    let (mut passed, mut line, mut column, mut line_start) = (0, 1, 1, 0);
    let located = found.into_iter().map(|(span, diagnostic)| {
        let start = text.floor_char_boundary(span.start);
        for (offset, letter) in text[passed..start].char_indices() {
            column += 1;
            if letter == '\n' || (letter == '\r' && !text[passed + offset..].starts_with("\r\n")) {
                (line, column, line_start) = (line + 1, 1, passed + offset + 1);
            }
        }
        passed = start;
        let ahead = &text[start..text.floor_char_boundary(start + CONTEXT)];
        let line_end = start + ahead.find(['\r', '\n']).unwrap_or(ahead.len());
        let end = text.floor_char_boundary(span.end).clamp(start, line_end);
        let is_near = start - line_start <= CONTEXT;
        let excerpt = is_near.then(|| (text[line_start..line_end].to_owned(), start - line_start..end - line_start));
        let end_column = column + text[start..end].chars().count().max(1);
        Diagnostic { location: Some(Location { file: file.clone(), line, column, end_column, excerpt }), ..diagnostic }
    });
    located.collect()
}
