//! Lists inside our messages.

use std::fmt;

const MAX_SHOWN: usize = 20;

/// Shows items with commas between them, and only counts those past the twentieth.
pub struct Listed<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Listed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (position, item) in self.0.iter().take(MAX_SHOWN).enumerate() {
            write!(f, "{}{item}", if position == 0 { "" } else { ", " })?;
        }
        match self.0.len().saturating_sub(MAX_SHOWN) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
