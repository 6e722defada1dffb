//! From byte offsets to files, lines and columns.

use serde::Serialize;

use super::Diagnostic;
use super::secrets::Secrets;
use crate::document::syntax::OneLine;
use crate::document::yaml::Span;
use crate::sources::files::{Entry, Source, is_standard_input};
use crate::sources::kustomize::is_kustomization;

/// The bytes of a line that are kept on each side of a place. Minified JSON is all one line.
const CONTEXT: usize = 200;

#[derive(Clone, Serialize)]
pub(super) struct Location {
    pub file: String,
    #[serde(flatten)]
    pub position: Option<Position>,
}

/// Lines and columns count from 1, and columns in characters.
#[derive(Clone, Serialize)]
pub(super) struct Position {
    pub line: usize,
    pub column: usize,
    /// One past the last character, on the same line.
    #[serde(skip)]
    pub end_column: usize,
    #[serde(skip)]
    pub excerpt: Option<(String, Span)>,
}

/// A fix, as the text that takes the place of some lines.
#[derive(Clone)]
pub struct Replacement {
    span: Span,
    pub(super) text: String,
    /// The line and column of the span's start and end.
    pub(super) region: [(usize, usize); 2],
}

impl Replacement {
    /// `old` starts at `offset` of its file.
    pub fn between(old: &str, new: &str, offset: usize) -> Self {
        let same = |(old, new): (&str, &str)| (old == new).then_some(old.len());
        let head: usize = old.split_inclusive('\n').zip(new.split_inclusive('\n')).map_while(same).sum();
        let [olds, news] = [old, new].map(|text| text[head..].split_inclusive('\n').rev());
        let tail: usize = olds.zip(news).map_while(same).sum();
        let span = offset + head..offset + old.len() - tail;
        Self { span, text: new[head..new.len() - tail].into(), region: Default::default() }
    }
}

/// Goes through a text once, however many places are asked for.
struct Cursor<'t> {
    text: &'t str,
    at: usize,
    line: usize,
    column: usize,
    line_start: usize,
    /// The template that Helm says this document came from.
    template: Option<&'t str>,
}

impl<'t> Cursor<'t> {
    fn new(text: &'t str) -> Self {
        Self { text, at: 0, line: 1, column: 1, line_start: 0, template: None }
    }

    fn advance(&mut self, to: usize) -> (usize, usize) {
        for (at, letter) in self.text[self.at..to].char_indices().map(|(offset, letter)| (self.at + offset, letter)) {
            self.column += 1;
            if letter == '\n' || (letter == '\r' && !self.text[at..].starts_with("\r\n")) {
                let passed = &self.text[self.line_start..at];
                if passed.starts_with("---") {
                    self.template = None;
                } else if let Some(template) = helm_template_in(passed) {
                    self.template = Some(template);
                }
                (self.line, self.column, self.line_start) = (self.line + 1, 1, at + 1);
            }
        }
        self.at = to;
        (self.line, self.column)
    }
}

/// People write such comments too, to say where they copied from.
fn helm_template_in(line: &str) -> Option<&str> {
    let path = line.strip_prefix("# Source: ")?.trim();
    ((path.contains("/templates/") || path.contains("/crds/")) && !path.contains("://")).then_some(path)
}

/// Sorts one file's diagnostics, and places them. None keeps any text of a Secret.
pub fn locate(source: &Source, mut found: Vec<(Span, Diagnostic)>) -> Vec<Diagnostic> {
    if found.is_empty() {
        return Vec::new();
    }
    found.sort_by_key(|(span, _)| span.start);
    let (text, name, secrets) = (source.text.as_str(), source.name(), Secrets::of(&source.text));
    for (_, diagnostic) in &mut found {
        diagnostic.replacement.take_if(|replacement| secrets.overlap(replacement.span.clone()));
    }
    place_replacements(text, found.iter_mut().filter_map(|(_, diagnostic)| diagnostic.replacement.as_deref_mut()));
    let namesake = file_named_by_pipe(source);
    let (mut cursor, on_disk) = (Cursor::new(text), namesake.as_ref().map(|text| Vec::from_iter(text.lines())));
    let located = found.into_iter().map(|(span, mut diagnostic)| {
        let start = text.floor_char_boundary(span.start);
        let (line, column) = cursor.advance(start);
        let template = cursor.template.filter(|_| is_standard_input(&source.entry.path));
        let is_elsewhere = |lines: &Vec<&str>| lines.get(line - 1).copied() != text[cursor.line_start..].lines().next();
        if template.is_some() || on_disk.as_ref().is_some_and(is_elsewhere) {
            // The line and the fix are those of the piped text, and not of the file.
            diagnostic.replacement = None;
            return diagnostic.in_file(template.map_or_else(|| name.clone(), |it| OneLine(it).to_string()));
        }
        let ahead = &text[start..text.floor_char_boundary(start + CONTEXT)];
        let line_end = start + ahead.find(['\r', '\n']).unwrap_or(ahead.len());
        let end = text.floor_char_boundary(span.end).clamp(start, line_end);
        let is_shown = start - cursor.line_start <= CONTEXT && !secrets.overlap(cursor.line_start..line_end);
        let excerpt =
            is_shown.then(|| excerpt([cursor.line_start..start, start..end, end..line_end].map(|it| &text[it])));
        let end_column = column + text[start..end].chars().count().max(1);
        let position = Some(Position { line, column, end_column, excerpt });
        Diagnostic { location: Some(Location { file: name.clone(), position }), ..diagnostic }
    });
    located.collect()
}

/// The text of the file that `--stdin-filename` names, if there is one. A kustomization's is never what was piped.
fn file_named_by_pipe(Source { entry, .. }: &Source) -> Option<String> {
    let path = Some(&entry.path).filter(|path| is_standard_input(&entry.real_path) && !is_standard_input(path))?;
    match path.is_file() && !is_kustomization(path) {
        true => Entry::named(path).read().ok().map(|source| source.text),
        false => (path.exists() || is_kustomization(path)).then(String::new),
    }
}

/// A line, and the span of its middle part. The renderer has pictures for ASCII's control characters, and for no others.
fn excerpt(parts: [&str; 3]) -> (String, Span) {
    let [before, marked, after] =
        parts.map(|part| part.replace(|it: char| it.is_control() && !it.is_ascii(), "\u{fffd}"));
    let span = before.len()..before.len() + marked.len();
    (before + &marked + &after, span)
}

fn place_replacements<'r>(text: &str, replacements: impl Iterator<Item = &'r mut Replacement>) {
    let mut edges =
        Vec::from_iter(replacements.flat_map(|it| [it.span.start, it.span.end].into_iter().zip(&mut it.region)));
    edges.sort_by_key(|(at, _)| *at);
    let mut cursor = Cursor::new(text);
    edges.into_iter().for_each(|(at, place)| *place = cursor.advance(at));
}
