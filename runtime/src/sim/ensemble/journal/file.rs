//! A journal on a disk. `docs/formats.md` describes its bytes.
//!
//! Entries are only ever appended, so a kill or a power cut can harm only the end. That end is passed over, and its
//! runs are done again.

use super::entry::{self, Content, HEAD_BYTES, Head};
use super::sweep::Sweep;
use crate::sim::ensemble::EnsembleError;
use crate::sim::ensemble::error::Problem;
use serde::de::DeserializeOwned;
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, Instant};

const MAGIC: &[u8; 8] = b"\x89HEDDLJ\n";
const VERSION: u32 = 1;
const PREFIX_BYTES: usize = MAGIC.len() + size_of::<u32>();

/// An entry outlasts a kill as soon as it is written. This is how often entries are made to outlast a power cut.
const SYNC_EVERY: Duration = Duration::from_secs(1);

/// An entry that was found whole.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    path: &'a Path,
    body_start: u64,
    head: Head,
}

impl Entry<'_> {
    pub(super) fn is_result(&self) -> bool {
        self.head.content == Content::Result
    }

    /// Its value. The file is opened anew, since a sweep may have more parts than a process may have open files.
    pub(super) fn load<T: DeserializeOwned>(&self) -> Result<T, EnsembleError> {
        self.load_from(&File::open(self.path).map_err(io_error(self.path))?)
    }

    fn load_from<T: DeserializeOwned>(&self, mut file: &File) -> Result<T, EnsembleError> {
        let mut body = vec![0; self.head.body_bytes];
        file.seek(SeekFrom::Start(self.body_start)).map_err(io_error(self.path))?;
        file.read_exact(&mut body).map_err(io_error(self.path))?;
        if !self.head.matches(&body) {
            return Err(damaged(self.path, "it changed while it was read"));
        }
        entry::decode(&body).map_err(|error| {
            let difference = format!("the result of run {} has another type ({error})", self.head.run);
            Problem::Mismatch { path: self.path.into(), difference }.into()
        })
    }
}

/// The entry of each run of a sweep, by its number. A result counts for more than a failure.
pub(super) struct Entries<'a>(Vec<Option<Entry<'a>>>);

impl<'a> Entries<'a> {
    pub(super) fn new(sweep: &Sweep) -> Self {
        Self(vec![None; sweep.runs()])
    }

    pub(super) fn get(&self, number: usize) -> Option<Entry<'a>> {
        self.0[number]
    }

    pub(super) fn has_result(&self, number: usize) -> bool {
        self.0[number].is_some_and(|entry| entry.is_result())
    }

    /// Adds the entries of the journal at `path`.
    pub(super) fn add_journal(&mut self, path: &'a Path, sweep: &Sweep) -> Result<(), EnsembleError> {
        self.scan(&File::open(path).map_err(io_error(path))?, path, sweep).map(drop)
    }

    /// Adds the entries of `file`, and returns where the last of them ends. That is 0 if its start is unfinished.
    fn scan(&mut self, file: &File, path: &'a Path, sweep: &Sweep) -> Result<u64, EnsembleError> {
        if !file.metadata().map_err(io_error(path))?.is_file() {
            return Err(damaged(path, "it is not a regular file"));
        }
        let mut reader = Reader { file: BufReader::new(file), path, position: 0, bytes: Vec::new() };
        if !reader.check_start(sweep)? {
            return Ok(0);
        }
        loop {
            let end = reader.position;
            let Some(head) = reader.next_entry()? else { return Ok(end) };
            let number = usize::try_from(head.run).ok().filter(|&number| number < self.0.len());
            let Some(number) = number.filter(|_| head.content != Content::Sweep) else {
                return Err(damaged(path, format!("the entry at byte {end} is of no run of this sweep")));
            };
            if !head.matches(&reader.bytes) {
                tracing::warn!("the entry of run {number} in a journal is damaged, so the run counts as not done");
            } else if !self.has_result(number) {
                self.0[number] = Some(Entry { path, body_start: end + HEAD_BYTES as u64, head });
            }
        }
    }
}

struct Reader<'a> {
    file: BufReader<&'a File>,
    path: &'a Path,
    position: u64,
    /// What was read last.
    bytes: Vec<u8>,
}

impl Reader<'_> {
    /// Reads `count` bytes, and tells whether the file had as many.
    fn read(&mut self, count: usize) -> Result<bool, EnsembleError> {
        self.bytes.clear();
        self.file.by_ref().take(count as u64).read_to_end(&mut self.bytes).map_err(io_error(self.path))?;
        self.position += self.bytes.len() as u64;
        Ok(self.bytes.len() == count)
    }

    /// Checks that this is a journal of `sweep`. It is false if the writer was killed before it had said of which.
    fn check_start(&mut self, sweep: &Sweep) -> Result<bool, EnsembleError> {
        let is_whole = self.read(PREFIX_BYTES)?;
        let (magic, version) = self.bytes.split_at(MAGIC.len().min(self.bytes.len()));
        if !MAGIC.starts_with(magic) {
            return Err(damaged(self.path, "it is some other kind of file"));
        }
        if !is_whole {
            return Ok(false);
        }
        let version = u32::from_le_bytes(version.as_chunks().0[0]);
        if version == 0 {
            return Err(damaged(self.path, "there is no format version 0"));
        }
        if version > VERSION {
            return Err(Problem::Newer { path: self.path.into(), version, supported: VERSION }.into());
        }
        let Some(head) = self.next_entry()? else { return Ok(false) };
        let is_sound = head.content == Content::Sweep && head.matches(&self.bytes);
        let Some(theirs) = entry::decode(&self.bytes).ok().filter(|_| is_sound) else {
            return Err(damaged(self.path, "its start is damaged"));
        };
        match sweep.difference(&theirs) {
            Some(difference) => Err(Problem::Mismatch { path: self.path.into(), difference }.into()),
            None => Ok(true),
        }
    }

    /// The next entry's head, with its body in `bytes`. `None` at the end of the file, or if that end is unfinished.
    fn next_entry(&mut self) -> Result<Option<Head>, EnsembleError> {
        let start = self.position;
        if !self.read(HEAD_BYTES)? {
            return Ok(None);
        }
        match Head::parse(&self.bytes.as_chunks().0[0]) {
            Some(head) => Ok(self.read(head.body_bytes)?.then_some(head)),
            None if self.only_zeros_follow().map_err(io_error(self.path))? => Ok(None),
            None => {
                let reason = format!("it is damaged at byte {start}; cut it to that length to keep the runs before");
                Err(damaged(self.path, reason))
            }
        }
    }

    /// After a power cut, a file may have its new length but zeros in place of its new bytes.
    fn only_zeros_follow(&mut self) -> io::Result<bool> {
        loop {
            let bytes = self.file.fill_buf()?;
            if bytes.is_empty() || bytes.iter().any(|&byte| byte != 0) {
                return Ok(bytes.is_empty());
            }
            let count = bytes.len();
            self.file.consume(count);
        }
    }
}

/// A journal that this process alone is adding to.
pub(super) struct Appender<'a> {
    file: File,
    path: &'a Path,
    synced: Instant,
}

impl<'a> Appender<'a> {
    /// Opens or creates the journal of `sweep`, whose results are `T`s, and lists what it has.
    pub(super) fn open<T: DeserializeOwned>(
        path: &'a Path,
        sweep: &Sweep,
    ) -> Result<(Self, Entries<'a>), EnsembleError> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut file = file.map_err(io_error(path))?;
        // Some clusters' file systems have no locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let reason = "another sweep is writing it; give each part a file of its own";
            return Err(io_error(path)(io::Error::new(io::ErrorKind::ResourceBusy, reason)));
        }
        let mut entries = Entries::new(sweep);
        let end = entries.scan(&file, path, sweep)?;
        if let Some(result) = entries.0.iter().flatten().find(|entry| entry.is_result()) {
            result.load_from::<T>(&file)?;
        }

        file.set_len(end).and_then(|()| file.seek(SeekFrom::Start(end))).map_err(io_error(path))?;
        let mut appender = Self { file, path, synced: Instant::now() };
        if end == 0 {
            let sweep = entry::encode(Content::Sweep, 0, sweep).map_err(Problem::Settings)?;
            appender.append(&[MAGIC, &VERSION.to_le_bytes()[..], &sweep].concat())?;
            appender.sync()?;
        }
        Ok((appender, entries))
    }

    pub(super) fn append(&mut self, entry: &[u8]) -> Result<(), EnsembleError> {
        self.file.write_all(entry).map_err(io_error(self.path))?;
        if self.synced.elapsed() >= SYNC_EVERY {
            self.sync()?;
        }
        Ok(())
    }

    pub(super) fn sync(&mut self) -> Result<(), EnsembleError> {
        self.file.sync_data().map_err(io_error(self.path))?;
        self.synced = Instant::now();
        Ok(())
    }
}

impl Drop for Appender<'_> {
    fn drop(&mut self) {
        // Closing is not enough: a child process that is just being started holds the file too.
        _ = self.file.unlock();
    }
}

fn io_error(path: &Path) -> impl FnOnce(io::Error) -> EnsembleError {
    move |cause| Problem::Io { path: path.into(), cause }.into()
}

fn damaged(path: &Path, reason: impl Into<String>) -> EnsembleError {
    Problem::Damaged { path: path.into(), reason: reason.into() }.into()
}
