//! A fixed file as a unified diff, which `git apply` and `patch -p1` take.

use similar::TextDiff;

use super::printable;
use crate::files::Source;

pub fn diff(source: &Source, fixed: &str) -> String {
    let [old, new] = [&source.text, fixed].map(|text| [source.byte_order_mark(), text].concat());
    let [from, to] = ["a", "b"].map(|side| format!("{side}/{}", source.name().trim_start_matches('/')));
    printable(&TextDiff::from_lines(&old, &new).unified_diff().header(&from, &to).to_string())
}
