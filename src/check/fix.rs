//! Turns the fixes of one document's findings into text.

use std::collections::{HashMap, HashSet};

use super::input::Parsed;
use super::migrate::{self, Choice};
use super::sift::sift;
use super::{Found, patching};
use crate::document::Edits;
use crate::document::yaml::{self, Node};
use crate::finding::Severity;
use crate::report::Replacement;
use crate::sources::files::Source;
use crate::sources::rewrite::{Change, Reach, rewrite};

/// Describing a fix reads its whole document. These limits keep time linear.
const MAX_BYTES_DESCRIBED: usize = 8 << 20;
const MAX_DESCRIBED_PER_OBJECT: usize = 20;

/// Each is for the object at that JSON Pointer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Fix {
    Patch(String, Edits),
    Migration(String),
}

impl Fix {
    fn object(&self) -> &str {
        let (Self::Patch(object, _) | Self::Migration(object)) = self;
        object
    }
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

    /// As many fixes as go together. The error says why none can be made.
    pub fn fix(&self) -> Result<Fixed, String> {
        let mut all = Vec::from_iter(self.fixes.iter().map(|(_, fix)| fix));
        let mut result = self.make(&all);
        if result.is_ok() || all.len() == 1 {
            return result.map_err(String::from);
        }
        // One that cannot be made must not hold up the others. Mostly an alias is in its way, so those go last.
        let may_have_alias =
            |it: &yaml::Object| [" &", " *"].iter().any(|mark| self.text[it.node.span.clone()].contains(mark));
        let aliased: HashSet<_> = self.root.objects().into_iter().filter(may_have_alias).map(|it| it.pointer).collect();
        all.sort_by_key(|fix| aliased.contains(fix.object()));
        let plain = all.partition_point(|fix| !aliased.contains(fix.object()));
        sift([0..plain, plain..all.len()], |kept, _| {
            result = Ok(self.make(&Vec::from_iter(kept.iter().map(|at| all[*at])))?);
            Ok(())
        });
        result.map_err(String::from)
    }

    /// Gives each finding its own fix, as text.
    pub fn describe(&self, found: &mut Found) {
        let mut counts = HashMap::<_, usize>::new();
        let early = self.fixes.iter().filter(|(_, fix)| {
            *counts.entry(fix.object()).and_modify(|count| *count += 1).or_default() < MAX_DESCRIBED_PER_OBJECT
        });
        for (position, fix) in early.take((MAX_BYTES_DESCRIBED / self.text.len().max(1)).max(1)) {
            let (fixed, diagnostic) = (self.make(&[fix]).ok(), &mut found[*position].1);
            diagnostic.replacement = fixed.map(|it| Box::new(Replacement::between(self.text, &it.text, self.offset)));
        }
    }

    fn make(&self, fixes: &[&Fix]) -> Result<Fixed, &'static str> {
        if self.source.undecodable.is_some() {
            return Err(migrate::NOT_UTF_8);
        }
        let old =
            HashSet::from_iter(fixes.iter().filter(|fix| matches!(fix, Fix::Migration(_))).map(|fix| fix.object()));
        if !old.is_empty() {
            return self.migrate(&old);
        }
        let patches = Vec::from_iter(fixes.iter().filter_map(|fix| match fix {
            Fix::Patch(object, patch) => Some((object, patch)),
            Fix::Migration(_) => None,
        }));
        let (mut change, mut count) = (Change::none(&self.root), 0);
        for own in patches.chunk_by(|a, b| a.0 == b.0) {
            let applied = patching::apply(own.iter().map(|(_, patch)| *patch), own[0].0, &mut change);
            // Several findings may share one fix.
            let applied = HashSet::<_>::from_iter(applied.into_iter().map(|at| own[at].1));
            count += own.iter().filter(|(_, patch)| applied.contains(patch)).count();
        }
        if count == 0 {
            return Err("this is about a default, which the file does not have. Edit it by hand");
        }
        Ok(Fixed { text: rewrite(self.text, &self.root, &change, Reach::Members)?, count, remarks: Vec::new() })
    }

    fn migrate(&self, objects: &HashSet<&str>) -> Result<Fixed, &'static str> {
        let choose = |it: &yaml::Object| if objects.contains(&*it.pointer) { Choice::Migrate } else { Choice::Skip };
        let (change, migrated) = migrate::plan(&self.root, choose);
        let remarks = migrated.remarks.into_iter().filter(|(_, remark)| remark.severity == Severity::Warning);
        let remarks = remarks.map(|(at, remark)| (self.offset + at.start..self.offset + at.end, remark)).collect();
        let text = migrate::write(self.text, &self.root, &change, Reach::Members)?;
        Ok(Fixed { text, count: migrated.migrated, remarks })
    }
}
