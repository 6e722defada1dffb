//! Brings the objects of one file to the current versions, and leaves all else in it as it is.

use serde_json::Value;

use crate::document::Path;
use crate::document::yaml::{self, Broken, Node, Span};
use crate::finding::{Message, Rule, Severity};
use crate::knative::convert::upgrade::{kind_meant, upgrade};
use crate::report::{Diagnostic, Skipped, Subject, locate};
use crate::sources::files::Source;
use crate::sources::rewrite::{Change, Reach, rewrite, without_trailing_commas};
use crate::sources::{Builds, identity, triage};

pub const NOT_UTF_8: &str = "this file is not UTF-8, so rewriting it would lose text. Save it as UTF-8";

#[derive(Default)]
pub struct Migration {
    pub text: String,
    pub migrated: usize,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether some documents were left alone as templates.
    pub skips_templates: bool,
    /// Each object that was left alone for another cause.
    pub skipped: Vec<Skipped>,
}

/// `builds` is absent where the user has only asked to see the new form of this file, whatever it is.
pub fn migrate(source: &Source, builds: Option<&Builds>) -> Migration {
    let (mut migration, mut found, mut done) = (Migration::default(), Vec::new(), 0);
    let is_ours = source.entry.is_named || triage::is_plainly_knatives(&source.text);
    let is_helm_template = triage::is_helm_template(source);
    for span in yaml::split(&source.text) {
        let is_template = builds.is_some() && (is_helm_template || triage::is_template(&source.text, &span));
        if is_template && !source.entry.is_named {
            migration.skips_templates |= is_ours;
            continue;
        }
        let choose = |object: &yaml::Object| {
            let Some(builds) = builds else { return Choice::Migrate };
            if is_template {
                migration.skips_templates = true;
            } else if builds.is_patch(&source.entry) {
                migration.skipped.push(Skipped::KustomizePatches);
            } else if triage::is_cloud_runs(object) {
                migration.skipped.push(Skipped::CloudRunServices);
            } else if source.entry.is_named || triage::is_meant_for_knative(object) {
                return builds.objection_to_migration(&source.entry, object).map_or(Choice::Migrate, Choice::Refuse);
            }
            Choice::Skip
        };
        let document = span.and_then(|span| Ok((span.clone(), migrate_document(source, span, choose)?)));
        match document {
            Ok((_, document)) if !is_ours && document.text.is_none() => {}
            Ok((span, document)) => {
                found.extend(document.remarks);
                if let Some(rewritten) = document.text {
                    migration.text.extend([&source.text[done..span.start], &rewritten]);
                    migration.migrated += document.migrated;
                    done = span.end;
                }
            }
            Err(broken) => found.extend(is_ours.then(|| Diagnostic::broken(broken))),
        }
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

#[derive(Default)]
pub struct Migrated {
    /// Absent if the document stays as it is.
    pub text: Option<String>,
    pub migrated: usize,
    pub remarks: Vec<(Span, Diagnostic)>,
}

/// What is to become of an object whose version is not served.
pub enum Choice {
    Migrate,
    Skip,
    Refuse(String),
}

fn migrate_document(
    source: &Source,
    span: Span,
    choose: impl FnMut(&yaml::Object) -> Choice,
) -> Result<Migrated, Broken> {
    let text = &source.text[span.clone()];
    let in_file = |at: Span| span.start + at.start..span.start + at.end;
    let (root, unread) =
        yaml::parse_leading(text, 0..text.len()).map_err(|it| Broken { span: in_file(it.span), ..it })?;
    let (change, mut document) = plan(&root, choose);
    if document.migrated > 0 {
        let refusal = |message: &str| Broken { span: root.span_of(&Default::default()), message: message.into() };
        let rewritten = match unread {
            Some(unread) => Err(unread),
            None if source.undecodable.is_some() => Err(refusal(NOT_UTF_8)),
            None => write(text, &root, &change, Reach::Document).map_err(refusal),
        };
        document.text = rewritten.map_err(|broken| document.remarks.push(Diagnostic::broken(broken))).ok();
    }
    document.remarks.iter_mut().for_each(|(at, _)| *at = in_file(at.clone()));
    Ok(document)
}

pub fn write(text: &str, root: &Node, change: &Change, reach: Reach) -> Result<String, &'static str> {
    rewrite(text, root, change, reach).map(|text| without_trailing_commas(&text))
}

/// What a document is to become, and what there is to say of that.
pub fn plan(root: &Node, mut choose: impl FnMut(&yaml::Object) -> Choice) -> (Change, Migrated) {
    let (mut change, mut document) = (Change::none(root), Migrated::default());
    for object in root.objects() {
        plan_object(&object, &mut choose, &mut change, &mut document);
    }
    follow_items(root, &mut change.wanted);
    (change, document)
}

fn plan_object(
    object: &yaml::Object,
    choose: impl FnOnce(&yaml::Object) -> Choice,
    change: &mut Change,
    document: &mut Migrated,
) {
    let Some(Err((path, message))) = identity::of(object, "") else { return };
    let subject = Subject::written(object);
    let mut remark = |rule, severity, message: Message, path: &Path| {
        let diagnostic = Diagnostic::new(rule, severity, message).about(&subject, path);
        document.remarks.push((object.node.span_of(path), diagnostic));
    };
    let kind = match (choose(object), kind_meant(object.api_version, object.kind)) {
        (Choice::Skip, _) => return,
        (Choice::Migrate, Some(kind)) => kind,
        (Choice::Migrate, None) => return remark(Rule::API_VERSION, Severity::Error, message, &path),
        (Choice::Refuse(cause), _) => {
            return remark(Rule::MIGRATION, Severity::Error, format!("not migrated, as {cause}").into(), &path);
        }
    };
    let draft = upgrade(kind, object.to_value());
    let is_refused = draft.is_refused();
    // A warning tells of a change, and a refused object has none.
    for it in draft.remarks.into_iter().filter(|it| !is_refused || it.severity == Severity::Error) {
        remark(Rule::MIGRATION, it.severity, it.message.into(), &it.path);
    }
    if let Some(place) = change.wanted.pointer_mut(&object.pointer).filter(|_| !is_refused) {
        *place = draft.object;
        let within = |pointer: &str| format!("{}{pointer}", object.pointer);
        change.origins.extend(draft.origins.iter().map(|(to, from)| (within(to), within(from))));
        document.migrated += 1;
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

#[cfg(test)]
mod tests;
