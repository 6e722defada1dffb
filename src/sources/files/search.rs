//! From the paths that a user gives to the files that they mean.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, Walk, WalkBuilder};

use super::{Entry, is_standard_input, name_of};
use crate::sources::kustomize::is_kustomization;

/// The ones that kubectl reads from a folder.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// The default leaves out only what is hidden.
#[derive(Default)]
pub struct Search {
    pub honours_gitignore: bool,
    /// Named files count as found in a folder, since a tool chose them and not a person.
    pub sifts_named: bool,
    pub excluded: Vec<Gitignore>,
}

#[derive(Default)]
pub struct Listing {
    /// Each file once, in the order of the paths and then of names.
    pub entries: Vec<Result<Entry>>,
    /// They are not followed, as a link may lead in a circle or out of the repository.
    pub linked_folders: usize,
    /// By real path, which has one spelling and is several times quicker to hash as text.
    positions: HashMap<OsString, usize>,
}

impl Listing {
    fn add(&mut self, entry: Entry) {
        let position = *self.positions.entry(entry.real_path.clone().into()).or_insert(self.entries.len());
        match self.entries.get_mut(position) {
            Some(Ok(earlier)) => earlier.is_named |= entry.is_named,
            _ => self.entries.push(Ok(entry)),
        }
    }
}

impl Search {
    /// The globs are lines of a `.gitignore` in `folder`.
    pub fn exclude(&mut self, folder: &Path, globs: &[String]) -> Result<()> {
        let mut builder = GitignoreBuilder::new(folder.canonicalize()?);
        builder.allow_unclosed_class(false);
        for glob in globs {
            let line = glob.strip_prefix("./").map_or(glob.clone(), |rest| format!("/{rest}"));
            builder.add_line(None, &line).context("cannot use a pattern of exclude")?;
        }
        self.excluded.push(builder.build()?);
        Ok(())
    }

    /// Files, the manifests anywhere under folders, and standard input for `-`.
    pub fn list(&self, paths: &[PathBuf]) -> Listing {
        let mut listing = Listing::default();
        for path in paths {
            let entry = Entry::named(path);
            if is_standard_input(path) {
                listing.add(entry);
            } else if path.is_dir() {
                self.list_folder(&entry, &mut listing);
            } else if !self.sifts_named {
                listing.add(entry);
            } else if !self.excludes(&entry.real_path) {
                listing.add(Entry { is_named: false, ..entry });
            }
        }
        listing
    }

    pub fn excludes(&self, file: &Path) -> bool {
        let mut matchers = self.excluded.iter().filter(|globs| file.starts_with(globs.path()));
        matchers.any(|globs| globs.matched_path_or_any_parents(file, false).is_ignore())
    }

    fn list_folder(&self, folder: &Entry, listing: &mut Listing) {
        let as_typed = |path: &Path| folder.path.join(path.strip_prefix(&folder.real_path).unwrap_or(path));
        for found in self.walk(&folder.real_path) {
            match found {
                Ok(found) if found.path_is_symlink() && found.path().is_dir() => listing.linked_folders += 1,
                Ok(found) if is_manifest(&found) => {
                    let target = found.path_is_symlink().then(|| found.path().canonicalize().ok()).flatten();
                    let path = as_typed(found.path());
                    listing.add(Entry { path, real_path: target.unwrap_or(found.into_path()), is_named: false });
                }
                Ok(_) => {}
                // Any other error is a line of a .gitignore that is no pattern, which git passes over too.
                Err(error) => {
                    let name = name_of(&as_typed(path_in(&error).unwrap_or(&folder.real_path)));
                    let cause = error.io_error().map(io::Error::kind);
                    listing.entries.extend(cause.map(|cause| Err(anyhow!("cannot read {name}: {cause}"))));
                }
            }
        }
    }

    fn walk(&self, folder: &Path) -> Walk {
        let excluded = self.excluded.clone();
        let is_wanted = move |found: &DirEntry| {
            let is_folder = found.file_type().is_some_and(|it| it.is_dir());
            // Leaves out .git, and the second copy of each file that a mounted ConfigMap keeps under ..data.
            !found.file_name().as_encoded_bytes().starts_with(b".")
                && !excluded.iter().any(|globs| globs.matched(found.path(), is_folder).is_ignore())
        };
        WalkBuilder::new(folder)
            .standard_filters(false)
            .git_ignore(self.honours_gitignore)
            .parents(self.honours_gitignore)
            // Within a repository, this keeps the files above it from counting. An unpacked archive has no .git.
            .require_git(folder.ancestors().any(|above| above.join(".git").exists()))
            .filter_entry(is_wanted)
            // Within a folder this is the order of the names, with no path taken apart.
            .sort_by_file_path(|a, b| a.as_os_str().cmp(b.as_os_str()))
            .build()
    }
}

/// The files that git does not ignore, hidden ones too, as far as they can be listed.
pub fn all_under(folder: &Path, max_depth: Option<usize>) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).git_ignore(true).max_depth(max_depth).filter_entry(|it| it.file_name() != ".git");
    walk.build().flatten().map(DirEntry::into_path)
}

fn path_in(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => path_in(err),
        _ => None,
    }
}

fn is_manifest(found: &DirEntry) -> bool {
    let (path, extension) = (found.path(), found.path().extension().unwrap_or_default());
    // A broken link counts, so that it is reported. A pipe does not, since reading it may never end.
    (EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) || is_kustomization(path))
        && (found.file_type().is_some_and(|it| it.is_file()) || path.is_file() || !path.exists())
}
