//! The bytes of a save, and their way to and from a disk.

use crate::state::StateError;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// As many as an operating system follows.
const MAX_LINKS: usize = 40;

/// The bytes of a saved world or schedule. It derefs to `[u8]`, which is what loading takes.
#[derive(Clone, PartialEq, Eq)]
pub struct Save(Vec<u8>);

impl Save {
    /// The contents of the file at `path`. They are checked when they are loaded.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, StateError> {
        let path = path.as_ref();
        fs::read(path).map(Self).map_err(|source| StateError::Io { action: "read", path: path.to_owned(), source })
    }

    /// Replaces the file at `path` atomically: whenever the process is killed, it is the old file or the new one.
    ///
    /// A symbolic link is followed, and the file keeps its permissions. A kill may leave a `.heddle-*.tmp` beside it.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), StateError> {
        let path = path.as_ref();
        replace(path, self).map_err(|source| StateError::Io { action: "write", path: path.to_owned(), source })
    }

    /// The bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where `path` leads, even if nothing is there yet.
fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = match fs::metadata(path) {
        Ok(old) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
        Ok(old) => Some(old),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = follow_links(path);
    let folder = folder_of(&path);
    // Made as any new file is, rather than private as a temporary one would be.
    let mut new =
        tempfile::Builder::new().prefix(".heddle-").suffix(".tmp").make_in(folder, |at| File::create_new(at))?;
    old.map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
    new.as_file_mut().write_all(bytes)?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    // Makes the rename outlast a power cut. Not every system can open or sync a folder, and the file is in place.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

impl From<Vec<u8>> for Save {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

impl std::ops::Deref for Save {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Save {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl std::fmt::Debug for Save {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Save({} bytes)", self.len())
    }
}
