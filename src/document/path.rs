//! Where a value sits in its object.

use std::fmt;

use super::Field;
use crate::document::syntax::Quoted;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Path(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl Path {
    pub fn of_keys(keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| Step::Key((*key).into())).collect())
    }
}

impl Step {
    /// Empty for an index.
    pub fn key(&self) -> &str {
        if let Self::Key(key) = self { key } else { "" }
    }
}

/// `spec.traffic[0].tag`, or `metadata.labels["example.com/team"]` where a key is no plain word.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) if !is_word(key) => write!(f, "[{}]", Quoted(key))?,
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) => write!(f, ".{key}")?,
            }
        }
        Ok(())
    }
}

impl Field<'_> {
    /// The field at the end of a path from here, there or not.
    pub fn at(self, path: &Path) -> Self {
        path.0.iter().fold(self, |parent, step| match step {
            Step::Key(key) => parent.entry(key),
            Step::Index(index) => parent.items().nth(*index).unwrap_or(parent),
        })
    }

    /// The end of the path, such as `image` or `ports[1]`, as the subject of a message that must stand alone.
    pub fn leaf(self) -> impl fmt::Display {
        fmt::from_fn(move |f| match (self.step(), self.parent().map(Field::key)) {
            (Step::Key(key), _) if is_word(&key) => f.write_str(&key),
            (Step::Key(key), _) => write!(f, "{}", Quoted(&key)),
            (Step::Index(index), Some(list)) if is_word(list) => write!(f, "{list}[{index}]"),
            (Step::Index(_), _) => f.write_str("this"),
        })
    }
}

fn is_word(key: &str) -> bool {
    (1..=63).contains(&key.len()) && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
