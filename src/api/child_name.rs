//! How Knative names an object after its owner.

use md5::{Digest, Md5};

use crate::syntax::names::MAX_LABEL;

const HEX_DIGEST: usize = 32;

/// The owner's name, or where that would not fit a label, its start and its digest.
pub fn child_name(owner: &str) -> String {
    match owner.len() {
        ..=MAX_LABEL => owner.to_owned(),
        _ => format!("{}{:x}", &owner[..owner.floor_char_boundary(MAX_LABEL - HEX_DIGEST)], Md5::digest(owner)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_over_63_characters_is_shortened() {
        assert_eq!(child_name(&"a".repeat(63)), "a".repeat(63));
        assert_eq!(child_name(&"a".repeat(64)), "a".repeat(31) + "014842d480b571495a4a0363793f7367");
    }
}
