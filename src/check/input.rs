//! A file's documents, and whether they are for a cluster as they stand.

use rayon::prelude::*;

use super::Found;
use crate::document::yaml::{self, Broken, Node, Span};
use crate::finding::{Rule, Severity};
use crate::report::{Diagnostic, Skipped};
use crate::sources::files::{Role, Source};
use crate::sources::{identity, triage};

pub struct Parsed<'s> {
    pub span: Span,
    pub root: Node<'s>,
    pub is_template: bool,
}

/// An object, and where it is among the inputs.
pub struct Resident<'r> {
    pub input: &'r Input<'r>,
    /// The position of its document in the input.
    pub document: usize,
    pub object: yaml::Object<'r, 'r>,
}

/// The position of an object's input, and its offset in that text.
pub type ResidentId = (usize, usize);

impl Resident<'_> {
    pub fn id(&self) -> ResidentId {
        (self.input.position, self.object.node.span.start)
    }
}

pub struct Input<'s> {
    /// Among the sources.
    pub position: usize,
    pub source: &'s Source,
    pub documents: Vec<Parsed<'s>>,
    /// What kubectl cannot read, if that is our business.
    pub faults: Found,
    /// What the file is, if it is no finished manifest.
    pub unfinished: Option<Skipped>,
    /// Whether some of its documents were left out as templates.
    pub skips_templates: bool,
}

impl<'s> Input<'s> {
    pub fn parse_all(sources: &'s [Source]) -> Vec<Self> {
        sources.par_iter().enumerate().map(|(position, source)| Self::parse(position, source)).collect()
    }

    pub fn parse(position: usize, source: &'s Source) -> Self {
        let (text, is_named) = (source.text.as_str(), source.entry.is_named);
        let (documents, faults) = Default::default();
        let mut input = Self { position, source, documents, faults, unfinished: None, skips_templates: false };
        if !source.is_made() && triage::is_helm_template(source) {
            input.unfinished = Some(Skipped::HelmTemplates);
            if !is_named {
                return input;
            }
        }
        let parse = |span: Result<Span, Broken>| {
            let is_template = !source.is_made() && triage::is_template(text, &span);
            let document = span.and_then(|span| {
                let (root, rest) = yaml::parse_leading(text, span.clone())?;
                // Only the faults of another project's document matter, and its tree may be large.
                Ok((span.clone(), (!triage::is_foreign(&text[span])).then_some(root), rest))
            });
            (is_template, document)
        };
        let mut documents: Vec<_> = yaml::split(text).into_par_iter().map(parse).collect();
        if !is_named && documents.iter().any(|(is_template, _)| *is_template) && triage::is_plainly_knatives(text) {
            documents.retain(|(is_template, _)| !is_template);
            input.skips_templates = true;
        }
        let (mut broken, mut unread) = (Vec::new(), Vec::new());
        for (is_template, document) in documents {
            match document {
                Ok((span, root, rest)) => {
                    broken.extend(root.as_ref().and_then(identity::bare_list));
                    unread.extend(rest);
                    input.documents.extend(root.map(|root| Parsed { span, root, is_template }));
                }
                Err(fault) => broken.push(fault),
            }
        }
        if !(broken.is_empty() && unread.is_empty()) && (is_named || triage::is_plainly_knatives(text)) {
            input.faults.extend(broken.into_iter().map(Diagnostic::broken));
            let warning = |it: Broken| (it.span, Diagnostic::new(Rule::YAML, Severity::Warning, it.message));
            input.faults.extend(unread.into_iter().map(warning));
        }
        input.unfinished = input.unfinished.or(matches!(source.role, Role::Patch).then_some(Skipped::KustomizePatches));
        input
    }

    pub fn is_skipped(&self) -> bool {
        self.unfinished.is_some() && !self.source.entry.is_named
    }

    pub fn residents(&self) -> impl Iterator<Item = Resident<'_>> {
        self.documents.iter().enumerate().flat_map(move |(document, parsed)| {
            parsed.root.objects().into_iter().map(move |object| Resident { input: self, document, object })
        })
    }
}
