//! Diagnostics as a compiler prints them.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rayon::prelude::*;

use super::{Diagnostic, Location, Subject};
use crate::finding::Severity;

/// Always in colour, which `anstream` takes out where there is no terminal.
pub fn write(diagnostics: &[Diagnostic], out: &mut impl Write) -> io::Result<()> {
    let renderer = Renderer::styled();
    let texts: Vec<_> = diagnostics.par_iter().map(|diagnostic| renderer.render(&[group(diagnostic)])).collect();
    texts.iter().try_for_each(|text| writeln!(out, "{text}\n"))
}

fn group(diagnostic: &Diagnostic) -> Group<'_> {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let (fault, fix) = (&diagnostic.message.consequence, Some(&diagnostic.message.advice).filter(|it| !it.is_empty()));
    let mut group = Group::with_title(level.primary_title(fault).id(diagnostic.rule.id));
    if let Some(Location { file, position }) = &diagnostic.location {
        group = match position.as_ref().map(|at| (at, &at.excerpt)) {
            Some((at, Some((line, span)))) => {
                let snippet = Snippet::source(line).path(file).line_start(at.line);
                group.element(snippet.annotation(AnnotationKind::Primary.span(span.clone())))
            }
            Some((at, None)) => group.element(Origin::path(file).line(at.line).char_column(at.column)),
            None => group.element(Origin::path(file)),
        };
    }
    let place = diagnostic.object.as_ref().map(|object| match diagnostic.field.as_str() {
        "" => object.to_string(),
        field => format!("{object}, {field}"),
    });
    group
        .elements(place.map(|place| Level::NOTE.with_name("in").message(place)))
        .elements(diagnostic.environments().map(|names| Level::NOTE.with_name("for").message(names)))
        .elements(diagnostic.related.iter().map(|it| {
            Level::NOTE.with_name("see").message(Subject::new("", it.kind, &it.namespace, &it.name).to_string())
        }))
        .elements(fix.map(|fix| Level::HELP.message(fix)))
}
