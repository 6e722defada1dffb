//! Keeps each file that is read, once, and what builds make.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::Deployment;
use super::unit::Unit;
use crate::sources::files::{Entry, Listing, Role, Source};
use crate::sources::{Repository, triage};

/// The sources so far.
pub struct Shelf<'r> {
    pub repository: &'r Repository,
    pub deployment: Deployment,
    /// Each file that was read, with its position if it can matter.
    pub positions: HashMap<PathBuf, Option<usize>>,
}

impl Shelf<'_> {
    /// Gives the entries that may be read.
    pub fn add_listing(&mut self, listing: Listing) -> Vec<Entry> {
        self.deployment.linked_folders += listing.linked_folders;
        let mut entries = Vec::new();
        for entry in listing.entries {
            match entry {
                Ok(it) if it.is_named || self.repository.holds(&it.real_path) || !it.real_path.exists() => {
                    entries.push(it)
                }
                Ok(it) => self.deployment.unread.push((it.name(), "the link leads out of the repository".into())),
                Err(error) => self.deployment.errors.push(error),
            }
        }
        self.read(entries.iter().cloned());
        entries
    }

    pub fn read(&mut self, entries: impl Iterator<Item = Entry>) {
        let is_new = |entry: &Entry| {
            !self.positions.contains_key(&entry.real_path)
                && self.positions.insert(entry.real_path.clone(), None).is_none()
        };
        let new = Vec::from_iter(entries.filter(is_new));
        for source in Vec::from_par_iter(new.into_par_iter().map(triage::read)) {
            match source {
                Ok(Some(source)) => {
                    self.positions.insert(source.entry.real_path.clone(), Some(self.deployment.sources.len()));
                    self.deployment.sources.push(source);
                }
                Ok(None) => {}
                Err(error) => self.deployment.errors.push(error),
            }
        }
    }

    pub fn push(&mut self, source: Source) -> usize {
        self.deployment.sources.push(source);
        self.deployment.sources.len() - 1
    }

    pub fn position(&self, file: &Path) -> Option<usize> {
        *self.positions.get(file)?
    }

    pub fn source(&self, file: &Path) -> Option<&Source> {
        Some(&self.deployment.sources[self.position(file)?])
    }

    /// Gives the positions. `may_be_base` is false where the user has declared that the unit is deployed as it is.
    pub fn add_output(&mut self, unit: &Unit, documents: Vec<(PathBuf, String)>, may_be_base: bool) -> Vec<usize> {
        let repository = self.repository;
        let role = match unit {
            Unit::Kustomization(layers) => {
                Role::Built { layers: Arc::from_iter(layers.iter().map(|it| it.file.clone())), is_base: may_be_base }
            }
            Unit::Chart(..) => Role::Rendered,
        };
        let documents = Vec::from_iter(documents.into_iter().filter(|(_, text)| !triage::is_foreign(text)));
        self.read(documents.iter().filter(|(file, _)| repository.holds(file)).map(|(file, _)| repository.entry(file)));
        let add = |(file, text): (PathBuf, String)| {
            let entry = self.source(&file).map_or_else(|| repository.entry(&file), |source| source.entry.clone());
            self.push(Source::made(Entry { is_named: false, ..entry }, text, role.clone()))
        };
        documents.into_iter().map(add).collect()
    }
}
