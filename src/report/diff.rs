//! A fixed file as a unified diff, which `git apply` and `patch -p1` take.

use std::ops::Range;

use similar::TextDiff;

use super::printable;
use super::secrets::Secrets;
use crate::sources::files::Source;

const USUAL_CONTEXT: usize = 3;

pub struct Diff {
    pub text: String,
    /// The unchanged lines around each change. They are fewer than usual where more would show a Secret.
    pub context: usize,
}

/// `None` if a line that changes holds a Secret.
pub fn diff(source: &Source, fixed: &str) -> Option<Diff> {
    let [old, new] = [&source.text, fixed].map(|text| [source.byte_order_mark(), text].concat());
    let lines = TextDiff::from_lines(&old, &new);
    let [old_secrets, new_secrets] = [&source.text, fixed].map(SecretLines::of);
    let context = (0..=USUAL_CONTEXT).rev().find(|context| {
        let mut shown = lines.grouped_ops(*context).into_iter().flatten();
        !shown.any(|part| old_secrets.among(part.old_range()) || new_secrets.among(part.new_range()))
    })?;
    let name = source.name();
    // `patch` ends a name at its first space, unless a tab follows the name.
    let end = if name.contains(' ') { "\t" } else { "" };
    let [from, to] = ["a", "b"].map(|side| format!("{side}/{}{end}", name.trim_start_matches('/')));
    let text = printable(&lines.unified_diff().context_radius(context).header(&from, &to).to_string());
    Some(Diff { text, context })
}

/// Whether each line holds part of a Secret.
struct SecretLines(Vec<bool>);

impl SecretLines {
    fn of(text: &str) -> Self {
        let (secrets, mut end) = (Secrets::of(text), 0);
        let lines = similar::DiffableStr::tokenize_lines(text).into_iter().map(|line| {
            end += line.len();
            secrets.overlap(end - line.len()..end)
        });
        Self(lines.collect())
    }

    fn among(&self, lines: Range<usize>) -> bool {
        self.0.get(lines).is_some_and(|lines| lines.contains(&true))
    }
}
