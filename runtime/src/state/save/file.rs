//! The bytes of a save, and their way to and from a disk.

use super::envelope;
use crate::state::StateError;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// As many as an operating system follows.
const MAX_LINKS: usize = 40;

/// A longer file is read on only if this much of it looks like a save.
const UNCHECKED_BYTES: usize = 1 << 20;

/// A temporary file is named with this prefix, so many random letters and digits, and this suffix.
const TEMPORARY_PREFIX: &str = ".heddle-";
const TEMPORARY_LETTERS: usize = 6;
const TEMPORARY_SUFFIX: &str = ".tmp";

/// The bytes of a saved world or schedule. It derefs to `[u8]`, which is what loading takes.
///
/// ```
/// # use heddle_ecs::{Format, Save, prelude::*};
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("game.save");
/// let registry = Registry::new();
/// let mut world = World::new();
/// let knight = world.spawn(());
/// world.save(&registry, Format::Binary)?.write(&path)?;
///
/// let mut later = World::new();
/// later.load(&registry, &Save::read(&path)?)?;
/// assert!(later.is_alive(knight));
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Save(Vec<u8>);

impl Save {
    /// The contents of the file at `path`. They are checked when they are loaded, but a file of more than 1 MiB that
    /// does not start as a save does is refused here, and the rest of it is not read.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, StateError> {
        let path = path.as_ref();
        let failed = |source| StateError::Io { action: "read", path: path.to_owned(), source };
        let mut file = File::open(path).map_err(failed)?;
        let mut bytes = Vec::new();
        Read::take(&mut file, UNCHECKED_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(failed)?;
        if bytes.len() > UNCHECKED_BYTES {
            envelope::check_start(&bytes[..UNCHECKED_BYTES])?;
            file.read_to_end(&mut bytes).map_err(failed)?;
        }
        Ok(Self(bytes))
    }

    /// Replaces the file at `path` atomically: whenever the process is killed, it is the old file or the new one.
    ///
    /// A symbolic link is followed, and the file keeps its permissions. A read-only file is refused. A kill may leave
    /// a `.heddle-*.tmp` beside it, which the next write to that folder removes.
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
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path = folder_of(&path).join(target);
    }
    path
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let permissions = permissions_to_keep(path)?;
    let path = follow_links(path);
    let folder = folder_of(&path);
    remove_abandoned_files(folder);
    let mut new = locked_temporary_file(folder)?;
    if let Some(permissions) = permissions {
        new.as_file().set_permissions(permissions)?;
    }
    new.as_file_mut().write_all(bytes)?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    // This makes the rename outlast a power cut. Not every system can open or sync a folder, and the file is in place.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// The permissions of the file at `path`, if there is one. It is an error if that file is not ours to replace.
fn permissions_to_keep(path: &Path) -> io::Result<Option<fs::Permissions>> {
    let old = match fs::metadata(path) {
        Ok(old) => old,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error),
    };
    if !old.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // A rename asks only the folder. The flag stops an administrator too, and opening finds another user's file.
    let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
    if old.permissions().readonly() || File::options().write(true).open(path).is_err_and(is_denied) {
        let reason = "it is read-only; make it writable, or choose another path";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, reason));
    }
    Ok(Some(old.permissions()))
}

/// A new file that is locked for as long as its writer lives, which is how others know to leave it alone.
fn locked_temporary_file(folder: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX).rand_bytes(TEMPORARY_LETTERS).suffix(TEMPORARY_SUFFIX);
    loop {
        // It is made as any new file is, rather than private as a temporary one would be.
        let new = builder.make_in(folder, |path| File::create_new(path))?;
        // Where files cannot be locked, nobody can take the lock to remove this one either.
        _ = new.as_file().lock();
        // Another writer may have removed it in the moment before it was locked.
        if new.path().try_exists()? {
            return Ok(new);
        }
    }
}

/// Removes the temporary files of writers that were killed. Whatever cannot be removed is no reason not to save.
fn remove_abandoned_files(folder: &Path) {
    let Ok(entries) = fs::read_dir(folder) else { return };
    for entry in entries.flatten() {
        if entry.file_name().to_str().is_some_and(is_temporary_name)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

fn is_temporary_name(name: &str) -> bool {
    let middle = name.strip_prefix(TEMPORARY_PREFIX).and_then(|rest| rest.strip_suffix(TEMPORARY_SUFFIX));
    middle.is_some_and(|middle| middle.len() == TEMPORARY_LETTERS && middle.bytes().all(|b| b.is_ascii_alphanumeric()))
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
