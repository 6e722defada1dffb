//! Turns the fixes of one document's findings into text.

use json_patch::Patch;

use super::input::Parsed;
use super::{Found, patching};
use crate::files::Source;
use crate::finding::Severity;
use crate::manifest::migrate;
use crate::manifest::rewrite::{Change, Reach, rewrite};
use crate::report::Replacement;
use crate::yaml::{self, Node};

/// Trying fixes one by one reads the document once for each. It stops after this much, so that time stays linear.
pub const MAX_BYTES_TRIED: usize = 8 << 20;

pub enum Fix {
    /// For the object at that JSON Pointer.
    Patch(String, Patch),
    Migration,
}

/// A document, and its fixes with the position of the finding that each is for.
pub struct Fixer<'f> {
    source: &'f Source,
    text: &'f str,
    offset: usize,
    root: Node<'f>,
    fixes: &'f [(usize, Fix)],
}

pub struct Fixed {
    pub text: String,
    pub count: usize,
    /// What the author should know of a migration.
    pub remarks: Found,
}

impl<'f> Fixer<'f> {
    pub fn new(source: &'f Source, document: &Parsed, fixes: &'f [(usize, Fix)]) -> Result<Self, String> {
        let text = &source.text[document.span.clone()];
        let root = yaml::parse(text, 0..text.len()).map_err(|broken| broken.message)?;
        Ok(Self { source, text, offset: document.span.start, root, fixes })
    }

    fn tries(&self) -> usize {
        (MAX_BYTES_TRIED / self.text.len().max(1)).max(1)
    }

    /// As many fixes as go together. The error says why none can be made.
    pub fn fix(&self) -> Result<Fixed, String> {
        let all = Vec::from_iter(self.fixes.iter().map(|(_, fix)| fix));
        let together = self.make(&all);
        if together.is_ok() || all.len() == 1 {
            return together.map_err(String::from);
        }
        // One that cannot be made must not hold up the others.
        let (mut safe, mut result) = (Vec::new(), together);
        for fix in all.into_iter().take(self.tries()) {
            safe.push(fix);
            match self.make(&safe) {
                Ok(fixed) => result = Ok(fixed),
                Err(_) => drop(safe.pop()),
            }
        }
        result.map_err(String::from)
    }

    /// Gives each finding its own fix, as text.
    pub fn describe(&self, found: &mut Found) {
        for (position, fix) in self.fixes.iter().take(self.tries()) {
            let (fixed, diagnostic) = (self.make(&[fix]).ok(), &mut found[*position].1);
            diagnostic.replacement = fixed.map(|it| Box::new(Replacement::between(self.text, &it.text, self.offset)));
        }
    }

    fn make(&self, fixes: &[&Fix]) -> Result<Fixed, &'static str> {
        if self.source.undecodable.is_some() {
            return Err(migrate::NOT_UTF_8);
        }
        if fixes.iter().any(|fix| matches!(fix, Fix::Migration)) {
            return self.migrate();
        }
        let patches = Vec::from_iter(fixes.iter().filter_map(|fix| match fix {
            Fix::Patch(object, patch) => Some((object, patch)),
            Fix::Migration => None,
        }));
        let (mut change, mut count) = (Change::none(&self.root), 0);
        for own in patches.chunk_by(|a, b| a.0 == b.0) {
            let applied = patching::apply(own.iter().map(|(_, patch)| *patch), own[0].0, &mut change);
            // Several findings may share one fix.
            count += own.iter().filter(|(_, patch)| applied.iter().any(|at| own[*at].1 == *patch)).count();
        }
        if count == 0 {
            return Err("this is about a default, which the file does not have. Edit it by hand");
        }
        Ok(Fixed { text: rewrite(self.text, &self.root, &change, Reach::Members)?, count, remarks: Vec::new() })
    }

    fn migrate(&self) -> Result<Fixed, &'static str> {
        let (change, migrated) = migrate::plan(&self.root);
        let remarks = migrated.remarks.into_iter().filter(|(_, remark)| remark.severity == Severity::Warning);
        let remarks = remarks.map(|(at, remark)| (self.offset + at.start..self.offset + at.end, remark)).collect();
        let text = migrate::write(self.text, &self.root, &change, Reach::Members)?;
        Ok(Fixed { text, count: migrated.migrated, remarks })
    }
}
