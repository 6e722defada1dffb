//! The name formats of Kubernetes.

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
