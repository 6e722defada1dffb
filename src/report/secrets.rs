//! The parts of a file that no report may show. Reports end up in the logs of CI, which far more people can read.

use crate::document::yaml::{self, Content, Node, Span};

/// Text that cannot be parsed is taken for a Secret if it has one of these words. The last is a kubeconfig's.
const SIGNS: [&str; 6] = ["Secret", "SecretList", "stringData", "Opaque", "secretGenerator", "current-context"];

/// Sorted, and apart from each other.
#[derive(Default)]
pub struct Secrets(Vec<Span>);

impl Secrets {
    pub fn of(text: &str) -> Self {
        if !has_a_sign(text) {
            return Self::default();
        }
        let mut spans = Vec::new();
        for document in yaml::split(text) {
            match document {
                Ok(span) => in_document(text, span, &mut spans),
                // The first line of a PEM block that has lost its indentation, or all that follows broken JSON.
                Err(broken) if broken.span.is_empty() => spans.push(broken.span.start..text.len()),
                Err(broken) => spans.push(broken.span),
            }
        }
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, last| {
            let is_joined = next.start <= last.end;
            last.end = if is_joined { last.end.max(next.end) } else { last.end };
            is_joined
        });
        Self(spans)
    }

    pub fn overlap(&self, shown: Span) -> bool {
        let next = self.0.get(self.0.partition_point(|secret| secret.end <= shown.start));
        next.is_some_and(|secret| secret.start < shown.end)
    }
}

fn has_a_sign(text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    // A misspelt kind, or a JSON patch for a Secret.
    ["kind: secret", "path: /data/"].iter().any(|phrase| text.contains(phrase))
        || SIGNS.iter().any(|sign| text.contains(sign)) && words.any(|it| SIGNS.contains(&it))
}

fn in_document(text: &str, span: Span, spans: &mut Vec<Span>) {
    let own = &text[span.clone()];
    let is_hidden = match yaml::parse(text, span.clone()) {
        Ok(root) if !root.text_of("kind").is_empty() && !is_secret(&root) => {
            in_node(text, &root, spans);
            spans.extend(commented_out(own).map(|it| span.start + it.start..span.start + it.end));
            false
        }
        // A piece without a kind may be the rest of a Secret that a stray `---` has cut.
        Ok(_) => has_a_sign(own) || !own.contains("knative"),
        Err(_) => has_a_sign(own) || !own.contains("kind"),
    };
    spans.extend((is_hidden && !own.trim().is_empty()).then_some(span));
}

/// All of a document's comments, if a Secret is among them.
fn commented_out(document: &str) -> impl Iterator<Item = Span> {
    let comment = |at: usize| at..document[at..].find('\n').map_or(document.len(), |length| at + length);
    let comments = Vec::from_iter(yaml::comments(document).into_iter().map(comment));
    let has_one = comments.iter().any(|it| document[it.clone()].contains("kind: Secret"));
    comments.into_iter().filter(move |_| has_one)
}

/// A repeated `kind` is two objects with no `---` between them.
fn is_secret(node: &Node) -> bool {
    let kind = node.text_of("kind");
    let has_data = node.member("data").is_some();
    node.member("stringData").is_some()
        || kind == "SecretList"
        || kind.eq_ignore_ascii_case("Secret") && (has_data || node.member("metadata").is_some())
        || has_data && node.member("kind").is_some_and(|kind| kind.is_repeated)
}

fn in_node(text: &str, node: &Node, spans: &mut Vec<Span>) {
    if is_secret(node) {
        // A first line that only says what follows may stay, since `git apply` needs a line after each change.
        let first = node.member("apiVersion").filter(|it| it.name_span.start == node.span.start);
        let next_line = |at: usize| text[at..].find('\n').map_or(at, |length| at + length + 1);
        let start = first.map_or(node.span.start, |it| next_line(it.value.span.end)).min(node.span.end);
        spans.push(start..end_with_comments(text, node.span.end));
        // Data that an alias brings is written at its anchor.
        let data = ["data", "stringData"].into_iter().filter_map(|name| node.at(&[name]));
        spans.extend(data.flat_map(Node::members).map(|member| member.value.span.clone()));
    } else if matches!(&node.content, Content::Text(embedded) if embedded.contains("kind") && has_a_sign(embedded)) {
        spans.push(node.span.clone());
    } else {
        let children = node.items().iter().chain(node.members().iter().map(|member| &member.value));
        children.for_each(|child| in_node(text, child, spans));
    }
}

/// An old password is often left below the new one, as a comment.
fn end_with_comments(text: &str, end: usize) -> usize {
    let mut rest = text[end..].trim_start();
    let mut last = end;
    while rest.starts_with('#') {
        rest = rest.trim_start_matches(|letter| letter != '\n');
        last = text.len() - rest.len();
        rest = rest.trim_start();
    }
    last
}
