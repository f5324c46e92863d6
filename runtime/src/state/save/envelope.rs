//! What surrounds a document: the binary header and checksum, or JSON text as editors leave it.

use super::document::{Document, ENTITIES, VERSION, WORLD};
use super::{Format, Save, damaged};
use crate::state::StateError;
use crate::state::codec::{Encoded, SavePayload, Writer, from_bytes, to_bytes};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64;

/// The high bit and the line ending show up transfers that treat the file as text.
const MAGIC: &[u8; 8] = b"\x89HEDDLE\n";
const LENGTH: Range<usize> = 8..16;
/// Covers all that follows it.
const CHECKSUM: Range<usize> = 16..24;
const FORMAT_VERSION: Range<usize> = 24..28;
const DOCUMENT_START: Range<usize> = 28..36;
const HEADER: usize = 36;

const A_SAVE: &str = "a saved world";

impl Writer {
    /// A writer for a whole file.
    pub(super) fn new(format: Format) -> Self {
        Self::after(vec![0; HEADER], format)
    }

    pub(super) fn finish_document(self, mut document: Document) -> Result<Save, StateError> {
        document.version = self.version();
        self.finish(&document)
    }

    pub(super) fn finish(self, document: &impl Serialize) -> Result<Save, StateError> {
        let unwritable = |reason| StateError::Unwritable { name: "the world".to_owned(), reason };
        if self.format() == Format::Json {
            return serde_json::to_vec_pretty(document).map(Save::from).map_err(|error| unwritable(error.to_string()));
        }
        let version = self.version();
        let mut bytes = self.into_bytes();
        let document_start = bytes.len() as u64;
        to_bytes(document, &mut bytes).map_err(unwritable)?;
        let length = bytes.len() as u64;
        bytes[..MAGIC.len()].copy_from_slice(MAGIC);
        bytes[LENGTH].copy_from_slice(&length.to_le_bytes());
        bytes[FORMAT_VERSION].copy_from_slice(&version.to_le_bytes());
        bytes[DOCUMENT_START].copy_from_slice(&document_start.to_le_bytes());
        let checksum = xxh3_64(&bytes[CHECKSUM.end..]);
        bytes[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
        Ok(bytes.into())
    }
}

/// Where the payloads of one file are.
#[derive(Default)]
pub(in crate::state) struct Payloads<'f> {
    file: &'f [u8],
    /// How many more bytes may be read. Without it, spans that overlap could make a small file decode without end.
    allowance: Cell<usize>,
}

impl<'f> Payloads<'f> {
    pub(in crate::state) fn of(file: &'f [u8]) -> Self {
        Self { file, allowance: Cell::new(file.len()) }
    }

    pub(in crate::state) fn get<'p>(&'p self, payload: &'p SavePayload) -> Result<Encoded<'p>, StateError> {
        match *payload {
            SavePayload::Json(ref json) => Ok(Encoded::Json(json.get())),
            SavePayload::Span(start, len) => {
                let left = self.allowance.get().checked_sub(len).ok_or_else(|| damaged("values overlap"))?;
                self.allowance.set(left);
                let bytes = self.file.get(start..).and_then(|rest| rest.get(..len));
                bytes.map(Encoded::Binary).ok_or_else(|| damaged("values lie outside the file"))
            }
        }
    }
}

/// The document of a saved world, or of saved entities, in either format.
pub(super) fn open(file: &[u8]) -> Result<(Document, Payloads<'_>), StateError> {
    if file.first() != MAGIC.first() {
        return Ok((parse_json(file, &[WORLD, ENTITIES], A_SAVE)?, Payloads::default()));
    }
    if !file.starts_with(MAGIC) && !MAGIC.starts_with(file) {
        return Err(StateError::WrongFile { expected: A_SAVE });
    }
    let header = file.get(..HEADER).ok_or(StateError::Truncated)?;
    let number = |field: Range<usize>| little_endian(&header[field]);
    let has_right_checksum = number(CHECKSUM) == xxh3_64(&file[CHECKSUM.end..]);
    // The version counts only once the checksum holds, so that damage is not taken for a newer file.
    match (has_right_checksum, number(LENGTH).cmp(&(file.len() as u64))) {
        (true, Ordering::Equal) => check_version(number(FORMAT_VERSION) as u32)?,
        (false, Ordering::Greater) => return Err(StateError::Truncated),
        (false, Ordering::Equal) => return Err(damaged("its checksum is wrong")),
        _ => return Err(damaged("its length is wrong")),
    }
    let start = usize::try_from(number(DOCUMENT_START)).ok().filter(|start| (HEADER..file.len()).contains(start));
    let (values, document) = file.split_at(start.ok_or_else(|| damaged("its document lies outside the file"))?);
    Ok((from_bytes(document).map_err(damaged)?, Payloads::of(values)))
}

fn little_endian(field: &[u8]) -> u64 {
    let mut bytes = [0; 8];
    bytes[..field.len()].copy_from_slice(field);
    u64::from_le_bytes(bytes)
}

/// Refuses a file unless `start`, its first part, could begin a save of any kind.
pub(super) fn check_start(start: &[u8]) -> Result<(), StateError> {
    if start.starts_with(MAGIC) {
        return Ok(());
    }
    // All that matters here is ASCII. This drops the rest, with any byte-order mark and the zero bytes of UTF-16.
    let text: String = start.iter().filter(|byte| matches!(byte, 1..=0x7f)).map(|&byte| char::from(byte)).collect();
    let text = text.trim_ascii_start();
    let names_its_format = || text.contains("\"heddle-");
    // A tool may have moved the `format` key to the end. What comes before it must then be the start of a document.
    let starts_a_document = || {
        let whole_tokens = text.trim_end_matches(|c: char| c.is_ascii_digit() || "+-.eE".contains(c));
        serde_json::from_str::<Document>(whole_tokens).is_err_and(|error| error.is_eof())
    };
    if text.starts_with('{') && (names_its_format() || starts_a_document()) {
        return Ok(());
    }
    Err(StateError::WrongFile { expected: A_SAVE })
}

fn check_version(version: u32) -> Result<(), StateError> {
    match version {
        0 => Err(damaged("there is no format version 0")),
        1..=VERSION => Ok(()),
        _ => Err(StateError::Newer { what: "save", version, supported: VERSION }),
    }
}

/// Reads a JSON document whose `format` is one of `formats`. Its version is checked before its other keys.
pub(super) fn parse_json<T: DeserializeOwned>(
    file: &[u8],
    formats: &[&str],
    expected: &'static str,
) -> Result<T, StateError> {
    #[derive(Deserialize)]
    struct Heading {
        format: Option<String>,
        version: Option<u32>,
    }

    let text = utf8(file)?;
    if text.trim_ascii_start().first().is_some_and(|&first| first != b'{') {
        let is_wrapped = text.windows(8).any(|window| window == b"\"heddle-");
        let expected = if is_wrapped { "plain JSON; remove the text before its first `{`" } else { expected };
        return Err(StateError::WrongFile { expected });
    }
    // A cut within a number, as after `0.`, is reported as bad syntax unless a digit follows.
    let ends_in_number =
        || serde_json::from_slice::<IgnoredAny>(&[&text, &b"0"[..]].concat()).is_err_and(|e| e.is_eof());
    let explain = |error: serde_json::Error| {
        let is_cut = error.is_eof() || (error.is_syntax() && ends_in_number());
        if is_cut { StateError::Truncated } else { damaged(error) }
    };
    let heading: Heading = serde_json::from_slice(&text).map_err(explain)?;
    if !heading.format.is_some_and(|format| formats.contains(&&*format)) {
        return Err(StateError::WrongFile { expected });
    }
    check_version(heading.version.ok_or_else(|| damaged("it has no `version`"))?)?;
    serde_json::from_slice(&text).map_err(explain)
}

/// The text without its byte-order mark, from UTF-16 if that is what the mark says.
pub(crate) fn utf8(file: &[u8]) -> Result<Cow<'_, [u8]>, StateError> {
    let (rest, unit): (_, fn([u8; 2]) -> u16) = match file {
        [0xff, 0xfe, rest @ ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => (rest, u16::from_be_bytes),
        _ => return Ok(file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file).into()),
    };
    let (pairs, []) = rest.as_chunks() else { return Err(StateError::Truncated) };
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.map(|text| text.into_bytes().into()).map_err(damaged)
}
