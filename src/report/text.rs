//! Diagnostics as a compiler prints them.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rayon::prelude::*;

use super::Diagnostic;
use crate::finding::Severity;

/// Always in colour, which `anstream` takes out where there is no terminal.
pub fn write(diagnostics: &[Diagnostic], out: &mut impl Write) -> io::Result<()> {
    let renderer = Renderer::styled();
    let texts: Vec<_> = diagnostics.par_iter().map(|diagnostic| renderer.render(&[group(diagnostic)])).collect();
    texts.iter().try_for_each(|text| writeln!(out, "{text}\n"))
}

fn group(diagnostic: &Diagnostic) -> Group<'_> {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let (fault, fix) = split_off_fix(&diagnostic.message);
    let mut group = Group::with_title(level.primary_title(fault).id(diagnostic.rule));
    if let Some(at) = &diagnostic.location {
        group = match &at.excerpt {
            Some((line, span)) => {
                let snippet = Snippet::source(line).path(&at.file).line_start(at.line);
                group.element(snippet.annotation(AnnotationKind::Primary.span(span.clone())))
            }
            None => group.element(Origin::path(&at.file).line(at.line).char_column(at.column)),
        };
    }
    let place = diagnostic.object.as_ref().map(|object| match diagnostic.field.as_str() {
        "" => object.to_string(),
        field => format!("{object}, {field}"),
    });
    group
        .elements(place.map(|place| Level::NOTE.with_name("in").message(place)))
        .elements(fix.map(|fix| Level::HELP.message(fix)))
}

/// A message says what is wrong in one sentence, and then what to do. Quoted text may hold full stops of its own.
fn split_off_fix(message: &str) -> (&str, Option<&str>) {
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (at, byte) in message.bytes().enumerate() {
        match byte {
            b'"' if !is_escaped => is_quoted = !is_quoted,
            b'.' if !is_quoted && message[at..].starts_with(". ") && !message[..at].ends_with('.') => {
                return (&message[..at], Some(&message[at + 2..]));
            }
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    (message, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fix_starts_at_the_first_full_stop_of_our_own() {
        assert_eq!(split_off_fix(r#""a\". b" is bad. Use c. Or d"#), (r#""a\". b" is bad"#, Some("Use c. Or d")));
        assert_eq!(split_off_fix(r#""long"... is bad"#), (r#""long"... is bad"#, None));
    }
}
