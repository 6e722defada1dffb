//! Says what `kubectl create` would meet, for every Knative object in some files.
//!
//! ```text
//! sources ──parse──▶ objects ──first pass──▶ settings and snapshot
//!                       └─────second pass──▶ identity ──▶ creation ──▶ diagnostics, placed in their files
//! ```

mod creation;

use rayon::prelude::*;
use serde_json::Value;

use self::creation::Cluster;
use super::identity;
use super::settings::lay_over;
use crate::api::Kind;
use crate::api::release::Release;
use crate::config::Settings;
use crate::files::Source;
use crate::finding::Severity;
use crate::json::{Document, Path};
use crate::report::{Diagnostic, Outcome, Stage, Subject, locate};
use crate::rules::guards::{Context, Policy};
use crate::snapshot::Snapshot;
use crate::yaml::{self, Content, Node, Span};

pub struct Options {
    pub policy: Policy,
    pub stock_only: bool,
    /// `None` finds it among the objects.
    pub release: Option<Release>,
    /// For objects that name none.
    pub namespace: String,
    /// Objects that stand for the cluster. They are not judged, and their settings win.
    pub config: Vec<Value>,
}

type Found = Vec<(Span, Diagnostic)>;

pub fn check(sources: &[Source], options: &Options) -> Outcome {
    let files: Vec<(Vec<Node>, Found)> = sources.par_iter().map(parse).collect();

    let (mut snapshot, mut configuring) = (Snapshot::default(), Vec::new());
    let mut observe =
        |object: &Value| snapshot.add(Document::of(object).unwrap_or_default().root(), &options.namespace);
    for object in files.iter().flat_map(|(documents, _)| documents).flat_map(Node::objects) {
        let value = object.to_value();
        observe(&value);
        if matches!(
            identity::of(&object, &options.policy.knative_namespace),
            Some(Ok(Kind::ConfigMap | Kind::KnativeServing))
        ) {
            configuring.push(value);
        }
    }
    options.config.iter().for_each(observe);
    // A fault in the inputs' settings is found again below, with its place.
    let (settings, _) = lay_over(lay_over(Settings::of_flag(options.release), &configuring).0, &options.config);
    let context = Context { settings: &settings, policy: &options.policy, snapshot: &snapshot };
    let cluster = Cluster { context, has_guards: !options.stock_only, namespace: &options.namespace };

    let judged: Vec<_> =
        sources.par_iter().zip(files).map(|(source, file)| judge_file(source, file, &cluster)).collect();
    let mut outcome = Outcome { release: Some(settings.detected()), ..Outcome::default() };
    for (objects, diagnostics) in judged {
        outcome.objects += objects;
        outcome.diagnostics.extend(diagnostics);
    }
    outcome
}

fn parse(source: &Source) -> (Vec<Node<'_>>, Found) {
    let (mut documents, mut found) = (Vec::new(), Vec::new());
    let spans = yaml::split(&source.text).into_par_iter();
    let parsed: Vec<_> = spans.map(|span| yaml::parse_leading(&source.text, span?)).collect();
    for document in parsed {
        match document {
            Ok((document, unread)) => {
                documents.push(document);
                found.extend(unread.map(|it| (it.span, Diagnostic::new(Stage::Yaml, Severity::Warning, it.message))));
            }
            Err(broken) => found.push(Diagnostic::broken(broken)),
        }
    }
    (documents, found)
}

/// With the number of its objects that are Knative's.
fn judge_file(
    source: &Source,
    (documents, mut found): (Vec<Node>, Found),
    cluster: &Cluster,
) -> (usize, Vec<Diagnostic>) {
    let (objects, more): (Vec<usize>, Vec<Found>) =
        documents.par_iter().map(|document| judge_document(document, cluster)).unzip();
    found.extend(more.into_iter().flatten());
    (objects.iter().sum(), locate(source, found))
}

fn judge_document(document: &Node, cluster: &Cluster) -> (usize, Found) {
    let mut found = Found::from_iter(identity::bare_list(document).map(Diagnostic::broken));
    let objects = document.objects().iter().filter(|object| judge(object, cluster, &mut found)).count();
    (objects, found)
}

/// Whether the object is Knative's. Others are passed over.
fn judge(object: &yaml::Object, cluster: &Cluster, found: &mut Found) -> bool {
    let Some(identity) = identity::of(object, &cluster.context.policy.knative_namespace) else { return false };
    let subject = Subject::written(object);
    let mut add = |diagnostic: Diagnostic, path: &Path| {
        let diagnostic = if holds_placeholder(object.node, path) { diagnostic.noting(UNRENDERED) } else { diagnostic };
        found.push((object.node.span_of(path), diagnostic.about(&subject, path)));
    };
    match identity {
        Ok(kind) => {
            for (stage, finding) in cluster.create(kind, object.to_value()) {
                add(Diagnostic::of(&finding, stage), &finding.path);
            }
        }
        Err((path, message)) => add(Diagnostic::new(Stage::ApiVersion, Severity::Error, message), &path),
    }
    true
}

const UNRENDERED: &str = "If this is an unrendered template, render it first";

/// A template can be valid YAML. Knative's settings have templates of their own, which are not meant to be rendered.
fn holds_placeholder(object: &Node, path: &Path) -> bool {
    let is_setting = [Kind::ConfigMap, Kind::KnativeServing].iter().any(|kind| kind.name() == object.text_of("kind"));
    match object.at(path).map(|node| &node.content) {
        Some(Content::Text(text)) => {
            text.contains("${") || text.contains(".Values.") || (text.contains("{{") && !is_setting)
        }
        _ => false,
    }
}
