//! URLs, as far as Go's `net/url` accepts them. It is laxer than the WHATWG standard, and repairs nothing.

use std::net::Ipv6Addr;

/// The parts that some rule asks about, as they are written.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Url<'a> {
    /// With its port.
    pub host: &'a str,
    pub path: &'a str,
    pub has_query: bool,
}

impl Url<'_> {
    pub fn has_host_name(&self) -> bool {
        !self.host.rsplit_once(':').map_or(self.host, |(name, _)| name).is_empty()
    }
}

pub fn parse(text: &str) -> Option<Url<'_>> {
    let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
    if text.bytes().any(|byte| byte.is_ascii_control()) || !escapes_hold(fragment, |_| true) {
        return None;
    }
    let (text, has_query) = text.split_once('?').map_or((text, false), |(text, _)| (text, true));
    let (has_scheme, rest) = match text.split_once(':').filter(|(scheme, _)| !scheme.contains('/')) {
        Some((scheme, rest)) => (true, is_scheme(scheme).then_some(rest)?),
        None => (false, text),
    };
    if has_scheme && !rest.starts_with('/') {
        return Some(Url { has_query, ..Url::default() });
    }
    let (authority, path) = match rest.strip_prefix("//").filter(|rest| has_scheme || !rest.starts_with('/')) {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let user_holds = consists_of(user, b"%@") && escapes_hold(user, |_| true);
    (user_holds && is_host(host) && escapes_hold(path, |_| true)).then_some(Url { host, path, has_query })
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

/// A name or a bracketed IPv6 address, and perhaps a port.
pub fn is_host(text: &str) -> bool {
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    if let Some(rest) = text.strip_prefix('[') {
        return rest.rsplit_once(']').is_some_and(|(address, rest)| {
            let address = address.split_once("%25").map_or(address, |(address, _zone)| address);
            address.parse::<Ipv6Addr>().is_ok() && (rest.is_empty() || rest.strip_prefix(':').is_some_and(is_port))
        });
    }
    text.rsplit_once(':').is_none_or(|(_, port)| is_port(port))
        && text.split(|letter: char| !letter.is_ascii()).all(|ascii| consists_of(ascii, b"%]<>\""))
        && escapes_hold(text, |byte| byte == b'%' || !byte.is_ascii())
}

fn consists_of(text: &str, also: &[u8]) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:_~!$&'()*+,;=".contains(&byte) || also.contains(&byte))
}

fn escapes_hold(text: &str, may_be_escaped: impl Fn(u8) -> bool) -> bool {
    let escaped = |rest: &str| u8::from_str_radix(rest.get(..2).filter(|hex| !hex.starts_with('+'))?, 16).ok();
    text.split('%').skip(1).all(|rest| escaped(rest).is_some_and(&may_be_escaped))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn accepts_as_go_does() {
        for text in ["", "*", "a b", "mailto:%", "/a:b", "http://", "http://u:p@[::1]:80/a b?%", "http://é_<.com:"] {
            assert!(parse(text).is_some(), "{text}");
        }
        for text in
            [":a", "1a:b", "http://a b", "http://a:b", "http://[x]", "http://a%41", "/%zz", "a#%", "a\n", "//a b@c"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn finds_the_parts(host in "[a-z.-]{0,9}(:[0-9]{0,4})?", path in "(/[a-z :@]{0,4}){0,3}", query in "(\\?[a-z/%]{0,4})?") {
            let text = format!("https://{host}{path}{query}");
            prop_assert_eq!(parse(&text), Some(Url { host: &host, path: &path, has_query: !query.is_empty() }));
        }
    }
}
