//! Finds the input files, turns them into text, and writes them back.

mod search;
mod write;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

pub use self::search::{Listing, Search, all_under};
pub use self::write::write;
use crate::document::syntax::OneLine;

/// About 100,000 typical manifests.
pub const MAX_MEBIBYTES: u64 = 64;

const STANDARD_INPUT: &str = "-";

/// A file that is to be read.
#[derive(Clone, Default)]
pub struct Entry {
    /// As the user would type it.
    pub path: PathBuf,
    /// Absolute, with links resolved.
    pub real_path: PathBuf,
    /// The user asked for this very file. Otherwise it was in a folder, and may be another tool's.
    pub is_named: bool,
}

impl Entry {
    pub fn named(path: &Path) -> Self {
        let real_path = path.canonicalize().ok().filter(|_| !is_standard_input(path));
        Self { path: path.into(), real_path: real_path.unwrap_or_else(|| path.into()), is_named: true }
    }

    pub fn name(&self) -> String {
        name_of(&self.path)
    }

    pub fn read(self) -> Result<Source> {
        self.read_if(|_| true).map(Option::unwrap_or_default)
    }

    /// A file that is not wanted may be of any size.
    pub fn read_if(self, is_wanted: impl Fn(&Source) -> bool) -> Result<Option<Source>> {
        let limit = MAX_MEBIBYTES << 20;
        let bytes = read(&self.path, limit + 1).with_context(|| format!("cannot read {}", name_of(&self.path)))?;
        let source = Source::decode(self, &bytes);
        if !is_wanted(&source) {
            return Ok(None);
        }
        ensure!(
            bytes.len() as u64 <= limit,
            "cannot read {}: it is over the limit of {MAX_MEBIBYTES} MiB. Split it into several files",
            source.name()
        );
        Ok(Some(source))
    }
}

/// How a text reaches a cluster.
#[derive(Clone, Default)]
pub enum Role {
    /// As it is.
    #[default]
    Manifest,
    /// Through a kustomization, which may complete it.
    Base,
    Patch,
    /// It is an object that kustomize has made of the entry's file.
    Built {
        /// The real paths of the kustomizations' files, outermost first.
        layers: Arc<[PathBuf]>,
        /// Whether an overlay that was not asked for includes the build.
        is_base: bool,
    },
    /// It is a document that Helm has made of the entry's file.
    Rendered,
}

#[derive(Clone, Default)]
pub struct Source {
    pub entry: Entry,
    pub role: Role,
    pub text: String,
    /// The file, if some of its bytes were no text. As in kubectl, they read as U+FFFD.
    pub undecodable: Option<Vec<u8>>,
    /// The encoding that a byte-order mark announced.
    pub marked: Option<&'static Encoding>,
}

impl Source {
    pub fn decode(entry: Entry, bytes: &[u8]) -> Self {
        let (text, _, is_lossy) = UTF_8.decode(bytes);
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let undecodable = is_lossy.then(|| bytes.to_vec());
        Self { entry, role: Role::Manifest, text: text.into_owned(), undecodable, marked }
    }

    pub fn made(entry: Entry, text: String, role: Role) -> Self {
        Self { entry, role, text, ..Self::default() }
    }

    /// Whether a program has made the text, so that it is not what the entry's file holds.
    pub fn is_made(&self) -> bool {
        matches!(self.role, Role::Built { .. } | Role::Rendered)
    }

    /// Puts `text` in the file's place, in the same encoding.
    pub fn replace(&self, text: &str) -> Result<()> {
        let replace = || {
            let path = &self.entry.real_path;
            write::ensure_regular(path)?;
            ensure!(
                std::fs::read(path)? == self.encode(&self.text),
                "it has changed since it was read. Run this again"
            );
            write(path, &self.encode(text))
        };
        replace().with_context(|| format!("cannot rewrite {}", self.name()))
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self.marked {
            None => text.into(),
            Some(encoding) if encoding == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            Some(_) => format!("\u{feff}{text}").into(),
        }
    }

    /// What the file has before its text.
    pub fn byte_order_mark(&self) -> &'static str {
        if self.marked.is_some() { "\u{feff}" } else { "" }
    }

    pub fn name(&self) -> String {
        self.entry.name()
    }
}

pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == STANDARD_INPUT
}

pub const STANDARD_INPUT_NAME: &str = "<stdin>";

pub fn name_of(path: &Path) -> String {
    if is_standard_input(path) {
        return STANDARD_INPUT_NAME.to_owned();
    }
    OneLine(&path.strip_prefix(".").unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
        .to_string()
}

/// Every folder above those files that have an absolute path.
pub fn folders_above<'p>(files: impl Iterator<Item = &'p Path>) -> HashSet<&'p Path> {
    let mut parents = Vec::from_iter(files.filter(|file| file.is_absolute()).filter_map(Path::parent));
    // A listing has a folder's files together, and to hash a path costs more than to compare it.
    parents.dedup_by_key(|folder| folder.as_os_str());
    parents.into_iter().flat_map(Path::ancestors).collect()
}

/// The way from one absolute folder to a path.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let via = |(up, above): (usize, &Path)| Some(Path::new(&"../".repeat(up)).join(to.strip_prefix(above).ok()?));
    from.ancestors().enumerate().find_map(via).unwrap_or_else(|| to.into())
}

/// Takes each `..` out without a look at the disk.
pub fn joined(folder: &Path, path: &Path) -> PathBuf {
    let mut whole = folder.to_owned();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
    }
    whole
}

fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let input: Box<dyn Read> =
        if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    // Most manifests then take one read.
    let mut bytes = Vec::with_capacity(8 << 10);
    input.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_goes_back_in_the_encoding_it_came_in() {
        let files: [&[u8]; 4] = [b"a\xc3\xa9", b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"];
        for bytes in files {
            let source = Source::decode(Entry::default(), bytes);
            assert_eq!((source.text.as_str(), source.encode("aé")), ("aé", bytes.to_vec()));
        }
    }

    #[test]
    fn an_edit_made_since_the_file_was_read_is_kept() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let source = Entry::named(file.path()).read().unwrap();
        std::fs::write(&file, "edited").unwrap();
        assert!(format!("{:#}", source.replace("ours").unwrap_err()).contains("has changed"));
        assert_eq!(std::fs::read(&file).unwrap(), b"edited");
    }
}
