//! Booleans as Go's `strconv.ParseBool` reads them.

pub fn parse(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// What a person means by the text, whatever a program makes of it.
pub fn as_meant(text: &str) -> Option<bool> {
    match &*text.trim().to_ascii_lowercase() {
        "yes" | "on" | "enable" | "enabled" => Some(true),
        "no" | "off" | "disable" | "disabled" => Some(false),
        other => parse(other),
    }
}
