//! Replaces a file in one step, so that it is whole at every moment.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};

/// A file that exists keeps its mode and attributes, and its owner and group as far as we may set them. A link
/// stays a link.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    ensure_regular(&path)?;
    // A rename asks only for the right to write the folder, and root may open any file.
    if let Ok(was) = path.metadata() {
        ensure!(!was.permissions().readonly(), "it is read-only. Make it writable, or leave it out");
        File::options().write(true).open(&path)?;
    }
    Ok(replace(&path, bytes)?)
}

pub fn ensure_regular(path: &Path) -> Result<()> {
    ensure!(path.is_file() || !path.exists(), "it is a pipe, a device or a folder. Name a regular file");
    Ok(())
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (was, folder) = (path.metadata().ok(), path.parent().unwrap_or(path));
    // Made as any new file is, under the umask, and given its access before its content.
    let mut file = tempfile::Builder::new().prefix(".kn-usher-").make_in(folder, |path| File::create_new(path))?;
    if let Some(was) = was {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Apart, since only root may give a file away, while anyone may choose among their groups.
            fchown(file.as_file(), None, Some(was.gid())).unwrap_or_default();
            fchown(file.as_file(), Some(was.uid()), None).unwrap_or_default();
            copy_attributes(path, file.as_file())?;
        }
        file.as_file().set_permissions(was.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// On Linux these hold the ACL too. A new file inherits its folder's, which the old one may not have had.
#[cfg(unix)]
fn copy_attributes(from: &Path, to: &File) -> io::Result<()> {
    use xattr::FileExt;
    // Listing fails where the file system has no attributes.
    for name in xattr::list(from).into_iter().flatten().chain(to.list_xattr().into_iter().flatten()) {
        let copied = match xattr::get(from, &name)? {
            Some(value) => to.set_xattr(&name, &value),
            None => to.remove_xattr(&name),
        };
        // The system sets these itself, and may let nobody else.
        if !["security.", "com.apple."].iter().any(|own| name.as_encoded_bytes().starts_with(own.as_bytes())) {
            copied.map_err(|cause| io::Error::other(format!("its attribute {name:?} would be lost: {cause}")))?;
        }
    }
    Ok(())
}
