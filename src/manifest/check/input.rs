//! A file's documents, and whether they are for a cluster as they stand.

use rayon::prelude::*;

use super::Found;
use crate::files::Source;
use crate::finding::Severity;
use crate::manifest::{identity, triage};
use crate::report::{Diagnostic, Skipped, Stage};
use crate::yaml::{self, Broken, Node, Span};

pub struct Parsed<'s> {
    pub span: Span,
    pub root: Node<'s>,
}

pub struct Input<'s> {
    pub source: &'s Source,
    pub documents: Vec<Parsed<'s>>,
    /// What kubectl cannot read, if that is our business.
    pub faults: Found,
    /// What the file is, if it is no finished manifest.
    pub unfinished: Option<Skipped>,
}

impl<'s> Input<'s> {
    pub fn parse(source: &'s Source, is_patch: bool) -> Self {
        let (text, is_named) = (source.text.as_str(), source.entry.is_named);
        let mut input = Self { source, documents: Vec::new(), faults: Vec::new(), unfinished: None };
        if triage::is_helm_template(source) {
            input.unfinished = Some(Skipped::HelmTemplates);
            if !is_named {
                return input;
            }
        }
        let parse =
            |span: Result<Span, Broken>| span.and_then(|span| Ok((span.clone(), yaml::parse_leading(text, span)?)));
        let (mut broken, mut unread) = (Vec::new(), Vec::new());
        for document in yaml::split(text).into_par_iter().map(parse).collect::<Vec<_>>() {
            match document {
                Ok((span, (root, rest))) => {
                    broken.extend(identity::bare_list(&root));
                    unread.extend(rest);
                    input.documents.push(Parsed { span, root });
                }
                Err(fault) => broken.push(fault),
            }
        }
        let is_template = triage::is_ytt_template(text) || triage::is_template(text, broken.iter());
        let is_in_doubt = is_template || is_patch || !broken.is_empty() || !unread.is_empty();
        if is_in_doubt && (is_named || triage::is_plainly_knatives(text)) {
            let unfinished = if is_template { Some(Skipped::OtherTemplates) } else { None };
            input.unfinished = input.unfinished.or(unfinished);
            input.faults.extend(broken.into_iter().map(Diagnostic::broken));
            let warning = |it: Broken| (it.span, Diagnostic::new(Stage::Yaml, Severity::Warning, it.message));
            input.faults.extend(unread.into_iter().map(warning));
        }
        input.unfinished = input.unfinished.or(is_patch.then_some(Skipped::KustomizePatches));
        input
    }

    pub fn is_skipped(&self) -> bool {
        self.unfinished.is_some() && !self.source.entry.is_named
    }

    pub fn objects(&self) -> impl Iterator<Item = yaml::Object<'_, 's>> {
        self.documents.iter().flat_map(|document| document.root.objects())
    }
}
