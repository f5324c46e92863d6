//! The bytes of one entry of a journal: a head of fixed size, and then MessagePack.

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

pub(super) const HEAD_BYTES: usize = 32;
const MAX_BODY_BYTES: usize = 1 << 30;
/// How many lists, maps and structs may lie inside one another.
const MAX_DEPTH: usize = 128;

/// What the body of an entry holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Sweep = 1,
    Result = 2,
    Failure = 3,
}

#[derive(Clone, Copy)]
pub(super) struct Head {
    pub(super) content: Content,
    pub(super) body_bytes: usize,
    pub(super) run: u64,
    body_hash: u64,
}

impl Head {
    /// The head in `bytes`, unless it is damaged.
    pub(super) fn parse(bytes: &[u8; HEAD_BYTES]) -> Option<Self> {
        let word = |index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        let half_word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let contents = [Content::Sweep, Content::Result, Content::Failure];
        let content = contents.into_iter().find(|&content| content as u32 == half_word(0))?;
        let head = Self { content, body_bytes: half_word(1) as usize, run: word(1), body_hash: word(2) };
        (word(3) == xxh3_64(&bytes[..24]) && head.body_bytes <= MAX_BODY_BYTES).then_some(head)
    }

    pub(super) fn matches(&self, body: &[u8]) -> bool {
        xxh3_64(body) == self.body_hash
    }
}

/// A whole entry. A value that would not be read back is refused now, while the cause is at hand.
pub(super) fn encode<T: Serialize + DeserializeOwned>(
    content: Content,
    run: usize,
    value: &T,
) -> Result<Vec<u8>, String> {
    let body = rmp_serde::to_vec_named(value).map_err(|error| error.to_string())?;
    if body.len() > MAX_BODY_BYTES {
        return Err(format!("it takes {} bytes, and the limit is {MAX_BODY_BYTES}", body.len()));
    }
    decode::<T>(&body).map_err(|error| format!("it does not read back: {error}"))?;

    let mut entry = Vec::with_capacity(HEAD_BYTES + body.len());
    entry.extend((content as u32).to_le_bytes());
    entry.extend((body.len() as u32).to_le_bytes());
    entry.extend((run as u64).to_le_bytes());
    entry.extend(xxh3_64(&body).to_le_bytes());
    entry.extend(xxh3_64(&entry).to_le_bytes());
    entry.extend(body);
    Ok(entry)
}

pub(super) fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(body);
    deserializer.set_max_depth(MAX_DEPTH + 1);
    heddle_storage::with_raw_ids(|| T::deserialize(&mut deserializer)).map_err(|error| error.to_string())
}
