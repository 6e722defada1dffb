//! Finds the comments, which the parser drops: they are all that can stand between two tokens.

use std::io::Read;

use libyaml_safer::{ScalarStyle, Scanner, TokenData};

/// Where each comment of a valid document starts.
pub fn comments(document: &str) -> Vec<usize> {
    let mut scanner = Scanner::new();
    scanner.set_input(document.as_bytes().chain(&b"\n"[..]));
    scanner.set_encoding(libyaml_safer::Encoding::Utf8);
    let (mut starts, mut passed) = (Vec::new(), 0);
    for token in scanner.map_while(Result::ok) {
        let [mut start, end] = [token.start_mark, token.end_mark].map(|mark| document.len().min(mark.index as usize));
        if matches!(token.data, TokenData::Scalar { style: ScalarStyle::Literal | ScalarStyle::Folded, .. }) {
            // The line of its | or > may end in one.
            start += document[start..end].find('\n').unwrap_or(end - start);
        }
        for line in document[passed..start.max(passed)].split_inclusive('\n') {
            starts.extend(line.find('#').map(|column| passed + column));
            passed += line.len();
        }
        passed = passed.max(end);
    }
    starts
}
