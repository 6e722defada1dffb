//! Finds a tag with a comma right after it, as in `[!a, b]`, on which the parser would panic.

use libyaml_safer::{Encoding, Scanner, TokenData};

use super::MAX_DEPTH;

/// Where the first one starts.
///
/// Only the scanner can tell a tag from a `!` inside text. So it is given a copy with `@` for each suspect, which is as
/// harmless inside text, and an error where a token starts.
pub fn before_comma(document: &str) -> Option<usize> {
    if !document.contains('!') {
        return None;
    }
    let mut copy = [document, "\n"].concat().into_bytes();
    // Each is about the rest of the word. In `!<a,b>` the comma belongs to the tag.
    let (mut has_comma, mut closes_at_comma) = (false, false);
    for at in (0..document.len()).rev() {
        match (copy[at], copy[at + 1]) {
            (b' ' | b'\t' | b'\r' | b'\n', _) => (has_comma, closes_at_comma) = (false, false),
            (b',', _) => has_comma = true,
            (b'>', next) => closes_at_comma = next == b',',
            (b'!', b'<') if !closes_at_comma => {}
            (b'!', _) if has_comma => copy[at] = b'@',
            _ => {}
        }
    }
    let (mut scanner, mut depth) = (Scanner::new(), 0usize);
    scanner.set_input(&copy[..]);
    scanner.set_encoding(Encoding::Utf8);
    for token in scanner {
        match token.map(|token| token.data) {
            Ok(TokenData::FlowSequenceStart | TokenData::FlowMappingStart) => depth += 1,
            Ok(TokenData::FlowSequenceEnd | TokenData::FlowMappingEnd) => depth = depth.saturating_sub(1),
            Ok(_) => {}
            Err(error) => {
                let at = error.problem_mark()?.index as usize;
                return (copy.get(at) == Some(&b'@') && document.as_bytes().get(at) == Some(&b'!')).then_some(at);
            }
        }
        // The parser gives up long before, and the scanner slows with depth.
        if depth > 2 * MAX_DEPTH {
            break;
        }
    }
    None
}
