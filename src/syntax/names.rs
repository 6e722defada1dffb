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
