//! Users' text inside our messages.

use std::fmt;

/// Longer than any valid label or annotation key, so those are never cut.
const MAX_CHARS: usize = 320;

/// Shows text in quotes, on one line, with control characters escaped and anything long cut short.
pub struct Quoted<'a>(pub &'a str);

impl<'a> Quoted<'a> {
    /// The part that is shown, for writers that do their own quoting.
    pub fn cut(&self) -> &'a str {
        self.first(MAX_CHARS)
    }

    /// The least that is shown the same as the whole.
    pub fn cut_short(&self) -> &'a str {
        self.first(MAX_CHARS + 1)
    }

    fn first(&self, chars: usize) -> &'a str {
        if self.0.len() <= chars {
            return self.0;
        }
        self.0.char_indices().nth(chars).map_or(self.0, |(end, _)| &self.0[..end])
    }
}

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.cut();
        write!(f, "{shown:?}{}", if shown.len() < self.0.len() { "..." } else { "" })
    }
}

/// Shows text as it is, but for control characters, which are escaped.
pub struct OneLine<'a>(pub &'a str);

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Without a branch for each byte, as nearly all text passes.
        if self.0.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
            return f.write_str(self.0);
        }
        let mut rest = self.0;
        while let Some((at, control)) = rest.char_indices().find(|(_, letter)| letter.is_control()) {
            write!(f, "{}{}", &rest[..at], control.escape_debug())?;
            rest = &rest[at + control.len_utf8()..];
        }
        f.write_str(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_break_out_of_its_quotes() {
        assert_eq!(Quoted("a\"\n\u{1b}[31m\u{202e}é").to_string(), r#""a\"\n\u{1b}[31m\u{202e}é""#);
        assert_eq!(Quoted(&"é".repeat(999)).to_string(), format!("\"{}\"...", "é".repeat(MAX_CHARS)));
    }
}
