//! How Knative names an object after its owner.

use crate::document::syntax::names;

/// The owner's name, or where that would not fit a label, its start and its digest.
pub fn child_name(owner: &str) -> String {
    names::child(owner, "")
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
