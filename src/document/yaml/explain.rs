//! Turns the parser's complaint into the likely cause, and its fix.

use libyaml_safer::{Error, Mark};

use super::{Broken, Span};

/// `document` is what the parser was given, and starts at `offset` of its file.
pub fn explain(error: &Error, document: &str, offset: usize) -> Broken {
    let at = |mark: Mark| document.floor_char_boundary(mark.index as usize);
    let (problem, mut place) = (error.problem(), error.problem_mark().map_or(0, at));
    // These are noticed only lines later, or at the end, so the place to show is where the thing began.
    if problem.starts_with("could not find expected ':'") || document[place..].trim().is_empty() {
        place = error
            .context_mark()
            .map(at)
            .filter(|_| !error.context().unwrap_or_default().contains("block"))
            .unwrap_or(place);
    }
    let place = place.min(document.trim_end_matches(['\r', '\n']).len());
    let line = document[..place].rfind(['\r', '\n']).map_or(0, |end| end + 1);
    let line = document[line..].lines().next().unwrap_or_default();
    let fix = if document[place..].starts_with('\t') {
        "Indent with spaces, and leave no tab on an empty line"
    } else if document[..place].lines().rev().take(2).chain([line]).any(|line| line.contains('\u{a0}')) {
        "Replace the no-break spaces (U+00A0) here with plain ones"
    } else if line.starts_with("```") {
        "Remove the Markdown fence"
    } else if document[..place].lines().rev().take(3).chain([line]).any(|line| line.trim_start().starts_with("//")) {
        "Remove the // comment, which neither JSON nor YAML has"
    } else if problem.contains("cannot start any token") || problem.contains("alphabetic or numeric") {
        "Put the value in quotes"
    } else if problem.contains("escape") {
        "Double the backslash, or use single quotes"
    } else {
        "Check the indentation, colons and quotes here and on the line above"
    };
    Broken::new(offset + place..offset + place, format!("this is not valid YAML: {problem}. {fix}"))
}

/// Template syntax breaks the parser at or soon after the place where it stands.
pub fn blame_template(text: &str, document: Span, broken: Broken) -> Broken {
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
