//! URLs, as far as Go's `net/url` accepts them. It is laxer than the WHATWG standard, and repairs nothing.

use std::fmt::{self, Write};
use std::net::Ipv6Addr;

use percent_encoding::percent_decode_str;

/// The parts as they are written. It shows as Go writes it back.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Url<'a> {
    scheme: &'a str,
    /// All that follows a scheme without a slash, as in `mailto:`.
    opaque: &'a str,
    user: Option<&'a str>,
    /// With its port. `None` without the two slashes.
    host: Option<&'a str>,
    pub path: &'a str,
    pub query: Option<&'a str>,
    fragment: &'a str,
}

impl Url<'_> {
    pub fn has_host_name(&self) -> bool {
        self.host.is_some_and(|host| !host.rsplit_once(':').map_or(host, |(name, _)| name).is_empty())
    }
}

pub fn parse(text: &str) -> Option<Url<'_>> {
    let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
    if text.bytes().any(|byte| byte.is_ascii_control()) || !escapes_hold(fragment, |_| true) {
        return None;
    }
    let (text, query) = text.split_once('?').map_or((text, None), |(text, query)| (text, Some(query)));
    let (scheme, rest) = match text.split_once(':').filter(|(scheme, _)| !scheme.contains('/')) {
        Some((scheme, rest)) => is_scheme(scheme).then_some((scheme, rest))?,
        None => ("", text),
    };
    let mut url = Url { scheme, query, fragment, ..Url::default() };
    match rest.strip_prefix("//").filter(|rest| !scheme.is_empty() || !rest.starts_with('/')) {
        Some(rest) => {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
            (url.user, url.host, url.path) = (user, Some(host), path);
        }
        None if !scheme.is_empty() && !rest.starts_with('/') => url.opaque = rest,
        None => url.path = rest,
    }
    let user_holds = url.user.is_none_or(|user| consists_of(user, b"%@") && escapes_hold(user, |_| true));
    (user_holds && url.host.is_none_or(is_host) && escapes_hold(url.path, |_| true)).then_some(url)
}

impl fmt::Display for Url<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.scheme.is_empty() {
            write!(f, "{}:{}", self.scheme.to_ascii_lowercase(), self.opaque)?;
        }
        if let Some(host) = self.host.filter(|host| !host.is_empty() || !self.path.is_empty() || self.user.is_some()) {
            f.write_str("//")?;
            for (position, part) in self.user.iter().flat_map(|user| user.splitn(2, ':')).enumerate() {
                f.write_str(if position == 0 { "" } else { ":" })?;
                escape_anew(part, b"$&+,;=", f)?;
            }
            f.write_str(if self.user.is_some() { "@" } else { "" })?;
            escape_anew(host, b"$&+,;=:!'()*[]<>\"", f)?;
        }
        // Escapes stay as the author chose them, unless one is missing.
        if consists_of(self.path, b"%@/[]") {
            f.write_str(self.path)?;
        } else {
            escape_anew(self.path, b"$&+,;=:@/", f)?;
        }
        self.query.iter().try_for_each(|query| write!(f, "?{query}"))?;
        match self.fragment {
            "" => Ok(()),
            fragment if consists_of(fragment, b"%@/[]?") => write!(f, "#{fragment}"),
            fragment => f.write_char('#').and_then(|()| escape_anew(fragment, b"$&+,;=:@/?!()*", f)),
        }
    }
}

fn escape_anew(text: &str, bare: &[u8], f: &mut fmt::Formatter) -> fmt::Result {
    percent_decode_str(text).try_for_each(|byte| {
        let is_bare = byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || bare.contains(&byte);
        if is_bare { f.write_char(byte.into()) } else { write!(f, "%{byte:02X}") }
    })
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

    #[test]
    fn shows_as_go_writes_it() {
        for (text, shown) in [
            ("HTTP://Shop.test/%2f?a b#", "http://Shop.test/%2f?a b"),
            ("http://a/%2f é(#%41 (", "http://a//%20%C3%A9%28#A%20("),
            ("http://%41@b:c:d@é.test:80", "http://A%40b:c%3Ad@%C3%A9.test:80"),
            ("http://[fe80::1%25en0]?", "http://[fe80::1%25en0]?"),
            ("MAILTO:a b", "mailto:a b"),
            ("file:///a", "file:///a"),
            ("file:/a", "file:/a"),
            ("http://", "http:"),
            ("//#", ""),
        ] {
            assert_eq!(parse(text).unwrap().to_string(), shown, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn finds_the_parts(host in "[a-z.-]{0,9}(:[0-9]{0,4})?", path in "(/[a-z :@]{0,4}){0,3}", query in "(\\?[a-z/%]{0,4})?") {
            let text = format!("https://{host}{path}{query}");
            let url = parse(&text).unwrap();
            prop_assert_eq!((url.host, url.path, url.query), (Some(&*host), &*path, query.get(1..)));
        }
    }
}
