//! What an unquoted word means to kubectl, which follows YAML 1.1.

use std::borrow::Cow;

use super::Content;

pub fn resolve(text: Cow<'_, str>) -> Content<'_> {
    match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Content::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Content::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Content::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Content::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Content::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Content::Float(f64::NEG_INFINITY),
        word if word.starts_with(|first| matches!(first, '0'..='9' | '+' | '-' | '.')) => {
            number(&word.replace('_', "")).unwrap_or(Content::Text(text))
        }
        _ => Content::Text(text),
    }
}

/// `text` as YAML, in quotes unless it is surely a string without them.
pub fn write_string(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
        && !text.ends_with(':')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@=".contains(&byte))
        && matches!(resolve(text.into()), Content::Text(_));
    if is_plain { text.to_owned() } else { write_quoted(text) }
}

/// `text` as both YAML and JSON.
pub fn write_quoted(text: &str) -> String {
    // JSON's escapes are YAML's too, but JSON leaves some control characters bare.
    let json = serde_json::Value::from(text).to_string();
    json.chars().map(|it| if it.is_control() { format!("\\u{:04x}", it as u32) } else { it.into() }).collect()
}

fn number(word: &str) -> Option<Content<'static>> {
    if let Some(integer) = integer(word) {
        return Some(i64::try_from(integer).map_or(Content::Float(integer as f64), Content::Integer));
    }
    let float = word.parse::<f64>().ok().filter(|float| float.is_finite())?;
    // On its way to JSON, 420.0 is written as 420.
    let is_whole = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
    Some(if is_whole { Content::Integer(float as i64) } else { Content::Float(float) })
}

/// As Go writes one: a leading zero means octal.
fn integer(word: &str) -> Option<i128> {
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if word.starts_with('-') { -magnitude } else { magnitude })
}
