//! Keeps each file that is read, once, and what builds make.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::unit::{Output, Unit};
use super::{Deployment, Environment};
use crate::sources::files::{Entry, Listing, Role, Source};
use crate::sources::program::Obstacle;
use crate::sources::{Repository, triage};

/// The sources so far.
pub struct Shelf<'r> {
    pub repository: &'r Repository,
    pub deployment: Deployment,
    /// By real path, each file that can matter, with its position unless it could not be read.
    /// A real path has one spelling, and is several times quicker to hash as text.
    pub positions: HashMap<OsString, Option<usize>>,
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
        self.read_entries(&entries);
        entries
    }

    /// Those among them that are files of the repository.
    pub fn read<'p>(&mut self, files: impl Iterator<Item = &'p PathBuf>) {
        let mut seen = HashSet::new();
        let files = files.filter(|it| seen.insert(*it) && self.repository.holds(it) && it.is_file());
        self.read_entries(&Vec::from_iter(files.map(|file| self.repository.entry(file))));
    }

    fn read_entries(&mut self, entries: &[Entry]) {
        let new = entries.par_iter().filter(|entry| !self.positions.contains_key(entry.real_path.as_os_str()));
        let read = new.filter_map(|entry| Some((entry, triage::read(entry.clone()).transpose()?)));
        for (entry, source) in Vec::from_par_iter(read) {
            self.positions
                .insert(entry.real_path.clone().into(), source.is_ok().then_some(self.deployment.sources.len()));
            match source {
                Ok(source) => self.deployment.sources.push(source),
                Err(error) => self.deployment.errors.push(error),
            }
        }
    }

    pub fn position(&self, file: &Path) -> Option<usize> {
        *self.positions.get(file.as_os_str())?
    }

    pub fn source(&self, file: &Path) -> Option<&Source> {
        Some(&self.deployment.sources[self.position(file)?])
    }

    /// Notes what the summary says of a unit.
    pub fn account_for(&mut self, unit: &Unit, output: &Output) {
        let name = self.repository.name_of(unit.folder());
        self.deployment.roots.insert(unit.folder().into());
        match output {
            Output::Irrelevant(note) => {
                if matches!(unit, Unit::Kustomization(layers) if layers.iter().any(|it| it.lacks_a_resource)) {
                    self.deployment.incomplete.insert(name.clone());
                }
                self.deployment.unread.extend(note.map(|note| (name, note.into())));
            }
            Output::Unbuilt(obstacles) => {
                self.deployment.unread.extend(Obstacle::causes(obstacles).into_iter().map(|it| (name.clone(), it)));
                self.deployment.has_unbuilt = true;
                self.deployment.has_failed_builds |= obstacles.iter().any(Obstacle::is_a_failure);
            }
            Output::Built(documents) => {
                let used = HashSet::<_>::from_iter(documents.iter().map(|(file, _)| file));
                let is_ours = |it: &Source| triage::is_helm_template(it) && triage::can_hold_knative(&it.text);
                for file in unit.files().into_iter().filter(|_| matches!(unit, Unit::Chart(..))) {
                    if self.source(file).is_some_and(is_ours) {
                        *self.deployment.templates.entry(file.clone()).or_default() |= used.contains(file);
                    }
                }
            }
        }
    }

    /// Gives the positions of what stands for the unit: its build, or else its files.
    pub fn add_output(&mut self, unit: &Unit, output: Output, environment: &mut Environment) -> Vec<usize> {
        match output {
            Output::Built(documents) => return self.add_documents(unit, documents, !environment.is_declared),
            Output::Irrelevant(_) if !environment.is_declared => return Vec::new(),
            Output::Irrelevant(_) => {}
            Output::Unbuilt(_) => {
                environment.is_unbuilt = true;
                environment.has_unseen_edits |=
                    matches!(unit, Unit::Kustomization(all) if all.iter().any(|it| it.has_edits));
            }
        }
        // A base comes before its overlay.
        let files = match unit {
            Unit::Kustomization(layers) => layers.iter().rev().flat_map(|it| it.files()).collect(),
            Unit::Chart(..) => unit.files(),
        };
        files.into_iter().filter_map(|file| self.position(file)).collect()
    }

    /// `may_be_base` is false where the user has declared that the unit is deployed as it is.
    fn add_documents(&mut self, unit: &Unit, documents: Vec<(PathBuf, String)>, may_be_base: bool) -> Vec<usize> {
        let repository = self.repository;
        let role = match unit {
            Unit::Kustomization(layers) => {
                Role::Built { layers: Arc::from_iter(layers.iter().map(|it| it.file.clone())), is_base: may_be_base }
            }
            Unit::Chart(..) => Role::Rendered,
        };
        let documents = Vec::from_iter(documents.into_iter().filter(|(_, text)| !triage::is_foreign(text)));
        self.read(documents.iter().map(|(file, _)| file));
        let add = |(file, text): (PathBuf, String)| {
            let entry = self.source(&file).map_or_else(|| repository.entry(&file), |source| source.entry.clone());
            self.deployment.sources.push(Source::made(Entry { is_named: false, ..entry }, text, role.clone()));
            self.deployment.sources.len() - 1
        };
        documents.into_iter().map(add).collect()
    }
}
