//! Brings the objects of one file to the current versions, and leaves all else in it as it is.

use std::collections::HashMap;

use serde_json::Value;

use super::identity;
use super::rewrite::rewrite;
use crate::convert::upgrade::{kind_meant, upgrade};
use crate::files::Source;
use crate::finding::Severity;
use crate::report::{Diagnostic, Stage, Subject, locate};
use crate::yaml::{self, Broken, Node, Span};

#[derive(Default)]
pub struct Migration {
    pub text: String,
    pub migrated: usize,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn migrate(source: &Source) -> Migration {
    let (mut migration, mut found, mut done) = (Migration::default(), Vec::new(), 0);
    for span in yaml::split(&source.text) {
        let Ok(span) = span.map_err(|broken| found.push(Diagnostic::broken(broken))) else { continue };
        let mut document = Document { text: &source.text[span.clone()], migrated: 0, found: Vec::new() };
        if let Some(rewritten) = document.migrate(source.undecodable.is_some()) {
            migration.text.extend([&source.text[done..span.start], &rewritten]);
            migration.migrated += document.migrated;
            done = span.end;
        }
        found.extend(document.found.into_iter().map(|(at, it)| (span.start + at.start..span.start + at.end, it)));
    }
    migration.text.push_str(&source.text[done..]);
    migration.diagnostics = locate(source, found);
    migration
}

/// With `---` between JSON documents too, which need it in a stream that has YAML's.
pub fn separated(text: &str) -> String {
    let documents = yaml::split(text).into_iter().flatten().filter(|span| !text[span.clone()].trim().is_empty());
    let (mut separated, mut done, mut last_end) = (String::new(), 0, None);
    for span in documents {
        if last_end.replace(span.end) == Some(span.start) {
            separated.extend([&text[std::mem::replace(&mut done, span.start)..span.start], "\n---\n"]);
        }
    }
    separated + &text[done..]
}

struct Document<'t> {
    text: &'t str,
    migrated: usize,
    found: Vec<(Span, Diagnostic)>,
}

impl Document<'_> {
    /// The new text, unless the document stays as it is.
    fn migrate(&mut self, is_lossy: bool) -> Option<String> {
        let parsed = yaml::parse_leading(self.text, 0..self.text.len());
        let (root, unread) = parsed.map_err(|broken| self.give_up(broken)).ok()?;
        let (mut wanted, mut origins) = (root.to_value(), HashMap::new());
        for object in root.objects() {
            self.upgrade(&object, &mut wanted, &mut origins);
        }
        if self.migrated == 0 {
            return None;
        }
        if let Some(unread) = unread {
            self.give_up(unread);
            return None;
        }
        follow_items(&root, &mut wanted);
        let (rewritten, message) = if is_lossy {
            (None, "this file is not UTF-8, so rewriting it would lose text. Save it as UTF-8")
        } else if self.text.replace("\r\n", "").contains('\r') {
            (None, "lines end in a lone CR. Save the file with LF or CRLF")
        } else {
            (rewrite(self.text, &root, &wanted, &origins), "this YAML cannot be rewritten safely. Edit it by hand")
        };
        if rewritten.is_none() {
            self.give_up(Broken { span: root.span_of(&Default::default()), message: message.to_owned() });
        }
        rewritten
    }

    fn upgrade(&mut self, object: &yaml::Object, wanted: &mut Value, origins: &mut HashMap<String, String>) {
        let Some(Err((path, message))) = identity::of(object, "") else { return };
        let subject = Subject::written(object);
        let Some(kind) = kind_meant(object.api_version, object.kind) else {
            let diagnostic = Diagnostic::new(Stage::ApiVersion, Severity::Error, message);
            return self.found.push((object.node.span_of(&path), diagnostic.about(&subject, &path)));
        };
        let draft = upgrade(kind, object.to_value());
        let is_refused = draft.is_refused();
        // A warning tells of a change, and a refused object has none.
        for remark in draft.remarks.into_iter().filter(|remark| !is_refused || remark.severity == Severity::Error) {
            let diagnostic = Diagnostic::new(Stage::Migration, remark.severity, remark.message);
            self.found.push((object.node.span_of(&remark.path), diagnostic.about(&subject, &remark.path)));
        }
        if let Some(place) = wanted.pointer_mut(&object.pointer).filter(|_| !is_refused) {
            *place = draft.object;
            let within = |pointer: &str| format!("{}{pointer}", object.pointer);
            origins.extend(draft.origins.iter().map(|(to, from)| (within(to), within(from))));
            self.migrated += 1;
        }
    }

    fn give_up(&mut self, broken: Broken) {
        self.found.push(Diagnostic::broken(broken));
    }
}

/// A ServiceList has the version of its items.
fn follow_items(root: &Node, wanted: &mut Value) {
    let item_kind = root.text_of("kind").strip_suffix("List").unwrap_or_default();
    let Some(current) = kind_meant(root.text_of("apiVersion"), item_kind).map(|kind| kind.api_version()) else {
        return;
    };
    if wanted["items"].as_array().into_iter().flatten().all(|item| item["apiVersion"] == current) {
        wanted["apiVersion"] = current.into();
    }
}
