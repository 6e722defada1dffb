//! Finds the input files and turns them into text.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use walkdir::{DirEntry, WalkDir};

/// About 100,000 typical manifests.
const MAX_MEBIBYTES: u64 = 64;

/// The ones that kubectl reads from a folder.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

const STANDARD_INPUT: &str = "-";

pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// The file, if some of its bytes were no text. As in kubectl, they read as U+FFFD.
    pub undecodable: Option<Vec<u8>>,
    /// The encoding that a byte-order mark announced.
    marked: Option<&'static Encoding>,
}

impl Source {
    /// Reads files, the manifests anywhere under folders, and standard input for `-`. Each is read once.
    pub fn read_all(paths: &[PathBuf]) -> impl Iterator<Item = Result<Self>> {
        let mut seen = HashSet::new();
        let files = paths.iter().flat_map(|path| files_at(path));
        let distinct = files.filter(move |file| match file {
            Ok(path) => seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())),
            Err(_) => true,
        });
        distinct.map(|file| {
            let path = file?;
            let bytes = read(&path).with_context(|| format!("cannot read {}", name_of(&path)))?;
            Ok(Self::decode(path, &bytes))
        })
    }

    pub fn decode(path: PathBuf, bytes: &[u8]) -> Self {
        let (text, _, is_lossy) = UTF_8.decode(bytes);
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        Self { path, text: text.into_owned(), undecodable: is_lossy.then(|| bytes.to_vec()), marked }
    }

    /// Puts `text` in the file's place in one step, with the same encoding, owner and mode. A link stays a link.
    pub fn replace(&self, text: &str) -> io::Result<()> {
        let path = self.path.canonicalize()?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(&self.encode(text))?;
        let was = path.metadata()?;
        // Only root may give a file away, and only root would otherwise take it.
        fchown(file.as_file(), Some(was.uid()), Some(was.gid())).unwrap_or_default();
        file.as_file().set_permissions(was.permissions())?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        Ok(())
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

    pub fn name(&self) -> String {
        name_of(&self.path)
    }
}

fn name_of(path: &Path) -> String {
    if path == Path::new(STANDARD_INPUT) {
        return "<stdin>".to_owned();
    }
    let name = path.strip_prefix(".").unwrap_or(path).to_string_lossy();
    name.chars()
        .map(|letter| if letter.is_control() { letter.escape_debug().to_string() } else { letter.into() })
        .collect()
}

fn files_at(path: &Path) -> Vec<Result<PathBuf>> {
    if path == Path::new(STANDARD_INPUT) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    // Leaves out .git, and the second copy of each file that a mounted ConfigMap keeps under ..data.
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible);
    let files = entries.filter_map(|entry| match entry {
        Ok(entry) => is_manifest(entry.path()).then(|| Ok(entry.into_path())),
        Err(error) => {
            let name = name_of(error.path().unwrap_or(path));
            Some(Err(anyhow::Error::from(error.into_io_error()?).context(format!("cannot read {name}"))))
        }
    });
    files.collect()
}

fn is_manifest(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    // A broken link counts, so that it is reported. A pipe does not, since reading it may never end.
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && (path.is_file() || !path.exists())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let input: Box<dyn Read> =
        if path == Path::new(STANDARD_INPUT) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let (limit, mut bytes) = (MAX_MEBIBYTES << 20, Vec::new());
    input.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is over the limit of {MAX_MEBIBYTES} MiB. Split it into several files");
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_goes_back_in_the_encoding_it_came_in() {
        let files: [&[u8]; 4] = [b"a\xc3\xa9", b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"];
        for bytes in files {
            let source = Source::decode(PathBuf::new(), bytes);
            assert_eq!((source.text.as_str(), source.encode("aé")), ("aé", bytes.to_vec()));
        }
    }
}
