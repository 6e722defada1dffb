//! Builds one document from the parser's events. The parser is a port of libyaml, as kubectl's is, so the two accept
//! and refuse the same text.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{Chain, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use libyaml_safer::{Encoding, EventData as Event, Parser, ScalarStyle};

use super::explain::{blame_template, explain};
use super::{Broken, Content, MAX_DEPTH, Member, Node, Span, json, scalar, tags};

const MAX_EXPANDED_MEBIBYTES: usize = 16;
/// Bounds the memory of a review. Real ones hold a few labels.
const MAX_EMBEDDED_KIBIBYTES: usize = 32;

/// The document at `span` of a file's text. An empty one is null.
pub fn parse(text: &str, span: Span) -> Result<Node<'_>, Broken> {
    let (root, unread) = parse_leading(text, span)?;
    unread.map_or(Ok(root), Err)
}

/// As [`parse`], but text after the document's end, which kubectl drops without a word, comes beside the document.
pub fn parse_leading(text: &str, span: Span) -> Result<(Node<'_>, Option<Broken>), Broken> {
    // Files that were joined keep their byte-order marks.
    let document = text[span.clone()].trim_start_matches('\u{feff}');
    let span = span.end - document.len()..span.end;
    if let Some(root) = json::parse(text, span.clone()) {
        return Ok((root?, None));
    }
    let builder = Builder::new(document, span.start, Reader::Kubectl);
    builder?.document().map_err(|broken| blame_template(text, span, broken))
}

/// The first document in a ConfigMap's value, as Knative reads it.
pub fn parse_embedded(text: &str) -> Result<Node<'_>, Broken> {
    if text.len() > MAX_EMBEDDED_KIBIBYTES << 10 {
        return Err(Broken::new(0..0, format!("this YAML is over the limit of {MAX_EMBEDDED_KIBIBYTES} KiB")));
    }
    let document = text.strip_prefix('\u{feff}').unwrap_or(text);
    Ok(Builder::new(document, text.len() - document.len(), Reader::Knative)?.document()?.0)
}

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Kubectl,
    /// Adds no line end, and leaves `.inf` and `.nan` to be judged by the field that they are for.
    Knative,
}

impl Reader {
    /// Aliases may make a document this many times its size, up to `MAX_EXPANDED_MEBIBYTES`.
    fn max_expansion(self) -> usize {
        match self {
            // About what it allows.
            Self::Kubectl => 100,
            Self::Knative => 10,
        }
    }
}

struct Builder<'a> {
    events: Parser<Chain<&'a [u8], &'static [u8]>>,
    text: &'a str,
    offset: usize,
    reader: Reader,
    anchors: HashMap<String, Anchored<'a>>,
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
    fn new(text: &'a str, offset: usize, reader: Reader) -> Result<Self, Broken> {
        let broken = |at: usize, message| Broken::new(offset + at..offset + at + 1, message);
        if let Some(at) = text.find(|letter: char| letter.is_control() && !"\t\n\r\u{85}".contains(letter)) {
            return Err(broken(at, "YAML allows no control characters. Save the file as plain UTF-8 text"));
        }
        if let Some(at) = tags::before_comma(text) {
            return Err(broken(at, "a value that starts with ! reads as a tag. Put the value in quotes"));
        }
        let mut events = Parser::new();
        // kubectl ends every line, the last too. The parser can panic on one that is not ended.
        events.set_input(text.as_bytes().chain(&b"\n"[usize::from(text.ends_with('\n'))..]));
        events.set_encoding(Encoding::Utf8);
        let allowance = text.len().saturating_mul(reader.max_expansion()).min(MAX_EXPANDED_MEBIBYTES << 20);
        Ok(Self { events, text, offset, reader, anchors: HashMap::new(), size: 0, deepest: 0, allowance })
    }

    fn next(&mut self) -> Result<(Event, Span), Broken> {
        let event = self.events.parse().map_err(|error| explain(&error, self.text, self.offset))?;
        let [start, end] = [event.start_mark, event.end_mark].map(|mark| self.text.len().min(mark.index as usize));
        Ok((event.data, self.offset + start..self.offset + end))
    }

    fn document(&mut self) -> Result<(Node<'a>, Option<Broken>), Broken> {
        let mut root = Node { content: Content::Null, span: self.offset..self.offset };
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok((root, None)),
                (Event::DocumentEnd { .. }, end) => return Ok((root, self.unread(end))),
                (Event::StreamStart { .. } | Event::DocumentStart { .. }, _) => {}
                (event, span) => root = self.node(event, span, 0)?,
            }
        }
    }

    /// A document ends at `...`, and at a line that is indented less than its first.
    fn unread(&mut self, end: Span) -> Option<Broken> {
        let message = if self.text[..end.start - self.offset].ends_with('\r') {
            "lines end in a lone CR, so kubectl drops all that follows this document. Save the file with LF or CRLF"
        } else {
            "the document ends here, so kubectl drops all that follows, up to the next ---. Remove the ... or correct \
             the indentation; before another object, put --- on a line of its own"
        };
        (!matches!(self.next(), Ok((Event::StreamEnd, _)))).then(|| Broken::new(end, message))
    }

    fn node(&mut self, event: Event, mut span: Span, depth: usize) -> Result<Node<'a>, Broken> {
        if depth > MAX_DEPTH {
            return Err(Broken::too_deep(span));
        }
        let (size_before, deepest_before) = (self.size, std::mem::replace(&mut self.deepest, depth));
        self.size += 4;
        let (content, anchor) = match event {
            Event::Scalar { mut value, style, anchor, tag, .. } => {
                self.size += value.len();
                let is_last_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded)
                    && span.end == self.offset + self.text.len();
                if self.reader == Reader::Knative && is_last_block && !self.text.trim_end_matches(' ').ends_with('\n') {
                    value.truncate(value.strip_suffix('\n').unwrap_or(&value).len());
                }
                let content = scalar(value.into(), style, tag.as_deref()).and_then(|content| match content {
                    Content::Float(number) if !number.is_finite() && self.reader == Reader::Kubectl => {
                        Err("JSON has no such number. Put it in quotes")
                    }
                    content => Ok(content),
                });
                (content.map_err(|message| Broken::new(span.clone(), message))?, anchor)
            }
            Event::SequenceStart { anchor, .. } => (self.list(&mut span, depth)?, anchor),
            Event::MappingStart { anchor, .. } => (self.map(&mut span, depth)?, anchor),
            Event::Alias { anchor } => (self.alias(&anchor, &span, depth)?, None),
            _ => return Err(Broken::new(span, "this is not valid YAML: a value is missing")),
        };
        if let Some(anchor) = anchor {
            let (size, height) = (self.size - size_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchored { content: content.clone(), size, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(Node { content, span })
    }

    fn alias(&mut self, anchor: &str, span: &Span, depth: usize) -> Result<Content<'a>, Broken> {
        let anchored = self.anchors.get(anchor).ok_or_else(|| {
            let message = "no value before this alias has such an anchor. Define it earlier in this document, or put \
                           the text in quotes";
            Broken::new(span.clone(), message)
        })?;
        self.allowance = self.allowance.checked_sub(anchored.size).ok_or_else(|| {
            let times = self.reader.max_expansion();
            let message = format!(
                "aliases expand this document past the limit of {times} times its size, or \
                 {MAX_EXPANDED_MEBIBYTES} MiB. Use fewer aliases within aliases"
            );
            Broken::new(span.clone(), message)
        })?;
        self.size += anchored.size;
        self.deepest = depth + anchored.height;
        if self.deepest > MAX_DEPTH { Err(Broken::too_deep(span.clone())) } else { Ok(anchored.content.clone()) }
    }

    fn list(&mut self, span: &mut Span, depth: usize) -> Result<Content<'a>, Broken> {
        let mut items = Vec::new();
        while let Some(item) = self.child(span, depth)? {
            items.push(item);
        }
        Ok(Content::List(items.into()))
    }

    fn map(&mut self, span: &mut Span, depth: usize) -> Result<Content<'a>, Broken> {
        let mut members = Vec::new();
        while let Some(key) = self.child(span, depth)? {
            let Some(value) = self.child(span, depth)? else { break };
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
            members.push(Member::new(name, key.span, value));
        }
        Ok(Content::map(members))
    }

    /// The next node of a collection, whose span grows to cover it.
    fn child(&mut self, parent: &mut Span, depth: usize) -> Result<Option<Node<'a>>, Broken> {
        let (event, span) = self.next()?;
        if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
            // A block has no closing bracket. It ends where the next thing starts, which may be many comments later.
            if !span.is_empty() {
                parent.end = span.end;
            }
            return Ok(None);
        }
        // libyaml has come to allow this since kubectl's parser was ported from it.
        if self.text[parent.start - self.offset..].starts_with(['[', '{'])
            && matches!(&event, Event::Scalar { value, style: ScalarStyle::Plain, .. } if value.contains('?'))
        {
            return Err(Broken::new(span, "inside [ ] or { }, a ? reads as syntax. Put the value in quotes"));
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
        members.extend(merged.iter().map(|member| Member { is_merged: true, ..member.clone() }));
    }
    Ok(())
}

fn scalar<'a>(text: Cow<'a, str>, style: ScalarStyle, tag: Option<&str>) -> Result<Content<'a>, &'static str> {
    let tag = tag.map(|tag| tag.strip_prefix("tag:yaml.org,2002:").unwrap_or_default());
    Ok(match tag {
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
    })
}
