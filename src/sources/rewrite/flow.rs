//! Writes what stands within a line or in brackets: names, scalars, flow YAML and JSON. A collection that was written
//! down keeps its own spaces, commas and line breaks.

use serde_json::Value;

use super::layout::{INDENT, Layout};
use super::outline::{Origin, Outline};
use crate::document::yaml::{self, Node, Span};

pub struct Flow<'l> {
    layout: &'l Layout<'l>,
    pub is_json: bool,
    /// After a colon or comma. Minified JSON has none.
    space: &'l str,
    step: &'l str,
}

impl<'l> Flow<'l> {
    pub fn new(layout: &'l Layout<'l>, root: &Node) -> Self {
        let first = Origin::of(root).children().first().copied();
        let first = first.filter(|it| is_flow(layout.text, root) && layout.text[it.start..].starts_with('"'));
        let is_tight = first.is_some_and(|it| it.node.span.start == it.name_end + 1);
        let step = first.map(|it| layout.indentation(it.start)).filter(|step| (1..=8).contains(&step.len()));
        let (space, step) = (if is_tight { "" } else { " " }, step.unwrap_or(&"        "[..INDENT]));
        Self { layout, is_json: first.is_some(), space, step }
    }

    /// In the quotes that it had.
    pub fn name(&self, entry: &Outline) -> String {
        let name = entry.name.unwrap_or_default();
        let written = entry.origin.map_or("", |origin| &self.layout.text[origin.start..origin.name_end]);
        if entry.origin.is_some_and(|origin| origin.name == entry.name) {
            written.into()
        } else {
            self.string(name, written)
        }
    }

    /// One that has not changed keeps its spelling: by `1.10` or `no` the author may have meant text, and will need it
    /// to put that right.
    pub fn scalar(&self, entry: &Outline) -> String {
        let written = entry.origin.map_or("", |origin| &self.layout.text[origin.node.span.clone()]);
        // Anchors, tags, blocks of text and commas mean something else in another place.
        let is_portable = !written.contains('\n')
            && (written.starts_with(['"', '\''])
                || written.starts_with(|first| !"&*!|>".contains(first))
                    && !written.contains([',', '?', '[', ']', '{', '}']));
        match entry.value {
            _ if entry.has_its_value && is_portable => written.into(),
            Value::String(text) => self.string(text, written),
            other => other.to_string(),
        }
    }

    fn string(&self, text: &str, model: &str) -> String {
        match model.as_bytes().first() {
            Some(b'\'') if !text.contains(char::is_control) => format!("'{}'", text.replace('\'', "''")),
            first if self.is_json || first == Some(&b'"') => yaml::write_quoted(text),
            _ => yaml::write_string(text),
        }
    }

    /// `indent` is that of the line on which the value starts. New collections take several lines if `is_spread`.
    pub fn value(&self, entry: &Outline, indent: &str, is_spread: bool) -> String {
        let is_same_type =
            |origin: &Origin| entry.value.is_object() != self.layout.text[..origin.node.span.end].ends_with(']');
        let model = entry.origin.filter(|origin| is_flow(self.layout.text, origin.node)).filter(is_same_type);
        match (model, entry.value) {
            (Some(model), Value::Object(_) | Value::Array(_)) if entry.has_its_value => {
                self.copy(model.node.span.clone(), model, indent)
            }
            (Some(model), Value::Object(_) | Value::Array(_)) if !model.children().is_empty() => {
                self.edited(entry, model, indent)
            }
            (_, Value::Object(_)) => format!("{{{}}}", self.fresh(entry, indent, is_spread)),
            (_, Value::Array(_)) => format!("[{}]", self.fresh(entry, indent, is_spread)),
            _ => self.scalar(entry),
        }
    }

    fn copy(&self, span: Span, within: Origin, indent: &str) -> String {
        let was = self.layout.indentation(within.node.span.start);
        self.layout.text[span].replace(&format!("\n{was}"), &format!("\n{indent}"))
    }

    fn fresh(&self, entry: &Outline, indent: &str, is_spread: bool) -> String {
        let (newline, inner) = (self.layout.newline, format!("{indent}{}", self.step));
        let children = Vec::from_iter(entry.children.iter().map(|child| self.entry(child, &inner, is_spread)));
        if is_spread && !children.is_empty() {
            format!("{newline}{inner}{}{newline}{indent}", children.join(&format!(",{newline}{inner}")))
        } else {
            children.join(&format!(",{}", self.space))
        }
    }

    fn entry(&self, entry: &Outline, indent: &str, is_spread: bool) -> String {
        let value = self.value(entry, indent, is_spread);
        if entry.name.is_some() { format!("{}:{}{value}", self.name(entry), self.space) } else { value }
    }

    /// A child that stays keeps the gap that followed it, and so the comment beside it.
    fn edited(&self, entry: &Outline, model: Origin, indent: &str) -> String {
        let (were, whole) = (model.children(), model.node.span.clone());
        let copy = |span: Span| self.copy(span, model, indent);
        let gap_after = |index: usize| Some(copy(self.layout.end_of(were[index])..were.get(index + 1)?.start));
        if were.iter().any(|it| it.start < whole.start) {
            // Members that << has brought are written out.
            return format!("{{{}}}", self.fresh(entry, indent, false));
        }
        let opening = copy(whole.start..were[0].start);
        let is_spread = opening.contains('\n');
        let usual_gap = match opening.rsplit_once('\n') {
            Some((_, inner)) => format!(",{}{inner}", self.layout.newline),
            None => format!(",{}", self.space),
        };
        let mut inner = indent.to_owned();
        let (mut gap, mut text) = (opening, String::new());
        for child in &entry.children {
            if let Some((_, last_line)) = gap.rsplit_once('\n') {
                inner = last_line.chars().take_while(|it| it.is_whitespace()).collect();
            }
            text += &gap;
            let place = child.origin.and_then(|origin| Some((origin, origin.position_among(&were)?)));
            text += &match place {
                Some((origin, _)) if child.is_unchanged => copy(origin.start..self.layout.end_of(origin)),
                Some((origin, _)) if child.name.is_some() && !origin.node.span.is_empty() => {
                    let colon = copy(origin.name_end..origin.node.span.start);
                    format!("{}{colon}{}", self.name(child), self.value(child, &inner, is_spread))
                }
                _ => self.entry(child, &inner, is_spread),
            };
            gap = place.and_then(|(_, index)| gap_after(index)).unwrap_or_else(|| usual_gap.clone());
        }
        match were.last().filter(|_| !entry.children.is_empty()) {
            Some(last) => text + &copy(self.layout.end_of(*last)..whole.end),
            None => entry.value.to_string(),
        }
    }
}

/// Whether it is a collection in brackets, which may follow an anchor or a tag.
pub fn is_flow(text: &str, node: &Node) -> bool {
    let mut written = &text[node.span.clone()];
    while written.starts_with(['&', '!']) {
        written = written.trim_start_matches(|letter: char| !letter.is_whitespace()).trim_start();
    }
    node.is_collection() && written.starts_with(['{', '['])
}
