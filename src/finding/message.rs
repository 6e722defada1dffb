//! The words of a finding.

use std::fmt::{self, Display};

/// With the limits on a path's keys and on the number of findings, it bounds a report.
const MAX_TEXT_BYTES: usize = 4096;

/// Each part is one line with no full stop at its end, and has users' text in quotes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// What is wrong, and what would come of it.
    pub consequence: String,
    /// What to do. Empty if the consequence says it all.
    pub advice: String,
}

/// Makes a [`Message`] from two format strings. One that has arguments goes in parentheses with them.
macro_rules! say {
    ($consequence:tt, $advice:tt $(,)?) => {
        $crate::finding::Message::new(say!(@part $consequence), say!(@part $advice))
    };
    (@part ($($arguments:tt)+)) => { format_args!($($arguments)+) };
    (@part $text:tt) => { format_args!($text) };
}

impl Message {
    pub fn new(consequence: impl Display, advice: impl Display) -> Self {
        Self { consequence: bounded(consequence), advice: bounded(advice) }
    }

    /// Puts some words before the consequence.
    pub fn after(self, start: impl Display) -> Self {
        Self { consequence: bounded(format_args!("{start}{}", self.consequence)), ..self }
    }

    pub fn add_advice(&mut self, sentence: &str) {
        let stop = match self.advice.chars().last() {
            None => "",
            Some('?') => " ",
            Some(_) => ". ",
        };
        self.advice.extend([stop, sentence]);
    }

    /// Both parts, as one line.
    pub fn line(&self) -> impl Display {
        fmt::from_fn(|f| {
            f.write_str(&self.consequence)?;
            if self.advice.is_empty() { Ok(()) } else { write!(f, ". {}", self.advice) }
        })
    }
}

impl<T: Display> From<T> for Message {
    fn from(consequence: T) -> Self {
        Self { consequence: bounded(consequence), advice: String::new() }
    }
}

/// Stops writing at the limit, so a text of any length costs the same.
pub(super) fn bounded(text: impl Display) -> String {
    const USUAL_BYTES: usize = 128;
    struct Bounded(String);
    impl fmt::Write for Bounded {
        fn write_str(&mut self, part: &str) -> fmt::Result {
            let fits = part.floor_char_boundary(MAX_TEXT_BYTES - self.0.len());
            self.0.push_str(&part[..fits]);
            if fits == part.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }
    let mut out = Bounded(String::with_capacity(USUAL_BYTES));
    if fmt::write(&mut out, format_args!("{text}")).is_err() {
        out.0.push_str("...");
    }
    out.0
}
