//! The name formats of Kubernetes.

use std::fmt;

use md5::{Digest, Md5};

pub const MAX_LABEL: usize = 63;
pub const MAX_HOST: usize = 253;

/// Lower-case letters, digits and inner dashes, of any length.
fn is_dns_word(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('-')
        && !text.ends_with('-')
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// RFC 1123, as Kubernetes checks it: only the whole is limited in length.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= MAX_HOST && text.split('.').all(is_dns_word)
}

/// RFC 1123.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= MAX_LABEL && is_dns_word(text)
}

pub fn is_label_value(text: &str) -> bool {
    let is_inner = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let ends = [text.as_bytes().first(), text.as_bytes().last()];
    text.len() <= MAX_LABEL && text.bytes().all(is_inner) && ends.into_iter().flatten().all(u8::is_ascii_alphanumeric)
}

/// The key of a label: a name, after an optional domain and a slash.
pub fn is_qualified_name(text: &str) -> bool {
    let (domain, name) = text.split_once('/').map_or((None, text), |(domain, name)| (Some(domain), name));
    domain.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

/// Go lowers letter by letter, so to it the Turkish capital İ is an i.
pub fn lowers_to(text: &str, word: &str) -> bool {
    text.chars().filter_map(|letter| letter.to_lowercase().next()).eq(word.chars())
}

/// A key of a ConfigMap or Secret.
pub fn is_data_key(text: &str) -> bool {
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_word && (1..=MAX_HOST).contains(&text.len()) && text != "." && !text.starts_with("..")
}

/// A format of names. It shows as the rule that a name must meet.
#[derive(Clone, Copy, Debug)]
pub enum Format {
    /// A label of RFC 1123.
    Label,
    /// A label of RFC 1035, which starts with a letter.
    LetterLabel,
    /// The start of a `LetterLabel`, as in `generateName`.
    LetterLabelPrefix,
    Subdomain,
    /// Two labels or more.
    Domain,
    /// The key of a label or annotation.
    Qualified,
    LabelValue,
    Identifier,
}

impl Format {
    pub fn accepts(self, text: &str) -> bool {
        match self {
            Self::Label => is_dns_label(text),
            Self::LetterLabel => Self::Label.accepts(text) && !text.starts_with(|first: char| first.is_ascii_digit()),
            // Kubernetes puts one letter in place of a final dash and the byte before it.
            Self::LetterLabelPrefix => match text.strip_suffix('-').filter(|stem| !stem.is_empty()) {
                Some(stem) => {
                    stem.get(..stem.len() - 1).is_some_and(|stem| Self::LetterLabel.accepts(&format!("{stem}a")))
                }
                None => Self::LetterLabel.accepts(text),
            },
            Self::Subdomain => is_dns_subdomain(text),
            Self::Domain => {
                let host = text.strip_suffix('.').unwrap_or(text);
                host.len() <= MAX_HOST && host.contains('.') && host.split('.').all(|label| Self::Label.accepts(label))
            }
            Self::Qualified => is_qualified_name(text),
            Self::LabelValue => is_label_value(text),
            Self::Identifier => {
                text.starts_with(|first: char| !first.is_ascii_digit())
                    && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            }
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Label => "up to 63 lower-case letters, digits and inner dashes",
            Self::LetterLabel => "up to 63 lower-case letters, digits and inner dashes, starting with a letter",
            Self::LetterLabelPrefix => "up to 63 lower-case letters, digits and dashes, starting with a letter",
            Self::Subdomain => "up to 253 lower-case letters, digits, and inner dashes and dots",
            Self::Domain => "a domain such as shop.example.com, in lower case, with up to 63 characters a part",
            Self::Qualified => {
                "up to 63 letters, digits, and inner '-', '_' and '.', with or without a prefix such as example.com/"
            }
            Self::LabelValue => "up to 63 letters, digits, and inner '-', '_' and '.'",
            Self::Identifier => "letters, digits and '_', not starting with a digit",
        })
    }
}

/// The name that Knative gives a child: the two parts joined, with a hash for what does not fit in a label.
/// The suffix is shorter than 31 bytes.
pub fn child(parent: &str, suffix: &str) -> String {
    if parent.len() + suffix.len() <= MAX_LABEL {
        return [parent, suffix].concat();
    }
    let hash = format!("{:x}", Md5::digest(parent));
    let kept = parent.floor_char_boundary(MAX_LABEL.saturating_sub(hash.len() + suffix.len()));
    [&parent[..kept], &hash, suffix].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_format_has_its_bounds() {
        let (longest, too_long) = (&*"a".repeat(63), &*"a".repeat(64));
        for (format, good, bad) in [
            (Format::Label, &["1a", "a-b", longest][..], &["", "-a", "a-", "a.b", "A", too_long][..]),
            (Format::LetterLabel, &["a1"], &["1a", ""]),
            (Format::LetterLabelPrefix, &["a", "a-", "a--", "a_-"], &["-", "1a-", "a_b-", "é-"]),
            (Format::Subdomain, &["a.b", too_long], &["a..b", "a.", "a_b"]),
            (Format::Domain, &["a.b", "a.b."], &["a", "a.", "*.a.b", &format!("{too_long}.b")]),
            (Format::Qualified, &["A_b", "apps/v1"], &["", "a/", "/a", "A/b", "a/b/c"]),
            (Format::LabelValue, &["", "A.b"], &["_a", "a b", too_long]),
            (Format::Identifier, &["_a1"], &["", "1a", "a-b"]),
        ] {
            good.iter().for_each(|name| assert!(format.accepts(name), "{format:?} {name}"));
            bad.iter().for_each(|name| assert!(!format.accepts(name), "{format:?} {name}"));
        }
    }

    #[test]
    fn a_long_parent_is_cut_and_hashed() {
        assert_eq!(child("cart", "-0"), "cart-0");
        assert_eq!(child(&"a".repeat(62), "-0"), format!("{}24612f0ce2c9d2cf2b022ef1e027a54f-0", "a".repeat(29)));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn a_child_is_always_a_label(parent in "[a-z]{1,90}", count: u32) {
            let name = child(&parent, &format!("-{count}"));
            prop_assert!(Format::LetterLabel.accepts(&name));
        }
    }
}
