//! Builds one document from the parser's events.

use std::borrow::Cow;
use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, StructureStyle, Tag};

use super::{Broken, Content, Member, Node, Span, scalar};

/// Real manifests stay under 20, and CRDs under 50.
const MAX_DEPTH: usize = 100;

/// Aliases may make a document this many times its size, about what kubectl allows, up to `MAX_EXPANDED_MEBIBYTES`.
const MAX_EXPANSION: usize = 100;
const MAX_EXPANDED_MEBIBYTES: usize = 16;

/// The document at `span` of a file's text. An empty one is null.
pub fn parse(text: &str, span: Span) -> Result<Node<'_>, Broken> {
    let document = &text[span.clone()];
    if let Some(at) = document.bytes().position(|byte| byte < b' ' && !b"\t\n\r".contains(&byte)) {
        let at = span.start + at;
        return Err(Broken::new(at..at + 1, "YAML allows no control characters. Save the file as plain UTF-8 text"));
    }
    let options = granit_parser::options! { emit_comments: false };
    let mut builder = Builder {
        events: Parser::new_from_str_with_options(document, options),
        offset: span.start,
        anchors: HashMap::new(),
        size: 0,
        deepest: 0,
        allowance: document.len().saturating_mul(MAX_EXPANSION).min(MAX_EXPANDED_MEBIBYTES << 20),
    };
    builder.document().map_err(|broken| blame_template(text, span, broken))
}

/// Where each comment of a valid document starts.
pub fn comments(document: &str) -> impl Iterator<Item = usize> {
    let options = granit_parser::options! { max_buffered_comment_events: usize::MAX };
    let events = Parser::new_from_str_with_options(document, options).map_while(Result::ok);
    events.filter(|(event, _)| matches!(event, Event::Comment(..))).filter_map(|(_, span)| span.start.byte_offset())
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    offset: usize,
    anchors: HashMap<usize, Anchored<'a>>,
    /// Roughly the bytes so far, with aliases written out.
    size: usize,
    /// The greatest depth within the node being built.
    deepest: usize,
    /// The bytes that aliases may still add.
    allowance: usize,
}

struct Anchored<'a> {
    content: Content<'a>,
    size: usize,
    height: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), Broken> {
        let at = |marker: &granit_parser::Marker| self.offset + marker.byte_offset().unwrap_or_default();
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, at(&span.start)..at(&span.end))),
            Some(Err(error)) => Err(Broken::new(at(error.marker())..at(error.marker()), explain(&error))),
            None => Ok((Event::StreamEnd, self.offset..self.offset)),
        }
    }

    fn document(&mut self) -> Result<Node<'a>, Broken> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd, span) => return Ok(root.unwrap_or(Node { content: Content::Null, span })),
                (Event::StreamStart | Event::DocumentStart(..) | Event::DocumentEnd, _) => {}
                (event, span) if root.is_none() => root = Some(self.node(event, span, 0)?),
                (_, span) => {
                    let message = "kubectl would skip this document. Put --- on a line of its own before it";
                    return Err(Broken::new(span, message));
                }
            }
        }
    }

    fn node(&mut self, event: Event<'a>, mut span: Span, depth: usize) -> Result<Node<'a>, Broken> {
        if depth > MAX_DEPTH {
            return Err(Broken::new(span, too_deep()));
        }
        let (size_before, deepest_before) = (self.size, std::mem::replace(&mut self.deepest, depth));
        self.size += 4;
        let (content, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.size += text.len();
                (scalar(text, style, tag.as_deref()).map_err(|message| Broken::new(span.clone(), message))?, anchor)
            }
            Event::SequenceStart(style, anchor, _) => (self.list(style, &mut span, depth)?, anchor),
            Event::MappingStart(style, anchor, _) => (self.map(style, &mut span, depth)?, anchor),
            Event::Alias(anchor) => (self.alias(anchor, depth).map_err(|why| Broken::new(span.clone(), why))?, 0),
            _ => return Err(Broken::new(span, "this is not valid YAML: a value is missing")),
        };
        if anchor != 0 {
            let (size, height) = (self.size - size_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchored { content: content.clone(), size, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(Node { content, span })
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Content<'a>, String> {
        let anchored = self.anchors.get(&anchor).ok_or("this alias is inside the value that it names")?;
        self.allowance = self.allowance.checked_sub(anchored.size).ok_or_else(|| {
            format!(
                "aliases expand this document past the limit of {MAX_EXPANSION} times its size, or \
                 {MAX_EXPANDED_MEBIBYTES} MiB. Use fewer aliases within aliases"
            )
        })?;
        self.size += anchored.size;
        self.deepest = depth + anchored.height;
        if self.deepest > MAX_DEPTH { Err(too_deep()) } else { Ok(anchored.content.clone()) }
    }

    fn list(&mut self, style: StructureStyle, span: &mut Span, depth: usize) -> Result<Content<'a>, Broken> {
        let mut items = Vec::new();
        while let Some(item) = self.child(style, span, depth)? {
            items.push(item);
        }
        Ok(Content::List(items.into()))
    }

    fn map(&mut self, style: StructureStyle, span: &mut Span, depth: usize) -> Result<Content<'a>, Broken> {
        let mut members = Vec::new();
        while let Some(key) = self.child(style, span, depth)? {
            let Some(value) = self.child(style, span, depth)? else { break };
            let name = match key.content {
                Content::Text(name) if name == "<<" && key.span.len() == name.len() => {
                    merge(&value, &mut members)?;
                    continue;
                }
                Content::Text(name) => name,
                Content::Bool(name) => name.to_string().into(),
                Content::Integer(name) => name.to_string().into(),
                Content::Float(name) => name.to_string().into(),
                _ => return Err(Broken::new(key.span, "a key must be a string. Put it in quotes")),
            };
            members.push(Member { name, name_span: key.span, value });
        }
        // Of several with one name the last wins, even if a merge brought it.
        members.reverse();
        members.sort_by(|a, b| a.name.cmp(&b.name));
        members.dedup_by(|a, b| a.name == b.name);
        Ok(Content::Map(members.into()))
    }

    /// The next node of a collection, whose span grows to cover it.
    fn child(&mut self, style: StructureStyle, parent: &mut Span, depth: usize) -> Result<Option<Node<'a>>, Broken> {
        let (event, span) = self.next()?;
        if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
            // A block ends where the next thing starts, which may be many comments later.
            if style == StructureStyle::Flow {
                parent.end = span.end;
            }
            return Ok(None);
        }
        let child = self.node(event, span, depth + 1)?;
        if !child.span.is_empty() {
            parent.end = child.span.end;
        }
        Ok(Some(child))
    }
}

fn merge<'a>(value: &Node<'a>, members: &mut Vec<Member<'a>>) -> Result<(), Broken> {
    let maps = if matches!(value.content, Content::List(_)) { value.items() } else { std::slice::from_ref(value) };
    for map in maps.iter().rev() {
        let Content::Map(merged) = &map.content else {
            return Err(Broken::new(map.span.clone(), "<< merges only a map, or a list of maps"));
        };
        members.extend_from_slice(merged);
    }
    Ok(())
}

fn scalar<'a>(text: Cow<'a, str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Content<'a>, &'static str> {
    let tag = tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default());
    let content = match tag.as_deref() {
        None if style == ScalarStyle::Plain => scalar::resolve(text),
        Some(tag @ ("null" | "bool" | "int" | "float")) => match (tag, scalar::resolve(text)) {
            ("null", content @ Content::Null)
            | ("bool", content @ Content::Bool(_))
            | ("int" | "float", content @ Content::Integer(_))
            | ("float", content @ Content::Float(_)) => content,
            _ => return Err("this value is not of the type that its tag names. Remove the tag"),
        },
        Some("binary") => {
            let bytes = BASE64_STANDARD.decode(text.replace('\n', "")).map_err(|_| "!!binary needs base64")?;
            Content::Text(String::from_utf8_lossy(&bytes).into_owned().into())
        }
        _ => Content::Text(text),
    };
    match content {
        Content::Float(number) if !number.is_finite() => Err("JSON has no such number. Put it in quotes"),
        content => Ok(content),
    }
}

fn too_deep() -> String {
    format!("this is nested past the limit of {MAX_DEPTH} levels")
}

fn explain(error: &ScanError) -> String {
    let fix = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return too_deep(),
        ErrorKind::TabNotAllowed | ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation => {
            "Indent with spaces"
        }
        ErrorKind::UnexpectedCharacter { .. } => "Put the value in quotes",
        ErrorKind::UnknownAnchor => "Put the value in quotes, or define the anchor earlier in this document",
        _ => "Check the indentation and quotes here and on the line above",
    };
    format!("this is not valid YAML: {}. {fix}", error.info().escape_debug().to_string().replace("\\'", "'"))
}

/// Template syntax breaks the parser at or soon after the place where it stands.
fn blame_template(text: &str, document: Span, broken: Broken) -> Broken {
    let mut at = document.start;
    for line in text[document].split_inclusive('\n') {
        if at > broken.span.end {
            break;
        }
        let code = line.trim_start().trim_start_matches("- ");
        let value = code.split_once(": ").map_or("", |(_, value)| value.trim_start());
        let is_culprit = at + line.len() > broken.span.start;
        let opening = [code, value].into_iter().find(|part| {
            // Inside a block of text, such as Knative's own domain-template, braces harm nothing.
            (part.starts_with("{{") || part.starts_with("{%")) && (is_culprit || is_directive(part))
        });
        if let Some(opening) = opening {
            let start = at + line.len() - opening.len();
            let message = "this is an unrendered template, which kubectl cannot read. Render it first, as in \
                           `helm template . | kn-usher check -`";
            return Broken::new(start..start + opening.trim_end().len(), message);
        }
        at += line.len();
    }
    broken
}

fn is_directive(action: &str) -> bool {
    let word = action.trim_start_matches(['{', '%', '-', ' ']);
    ["if ", "range ", "with ", "for ", "include ", "define ", "toYaml ", "/*", "$"]
        .iter()
        .any(|it| word.starts_with(it))
}
