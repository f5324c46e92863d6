//! Tracked writes, deltas, timelines, replays and the rollback check.

mod check;
mod churn;
mod deltas;
mod game;
mod replays;
#[cfg(feature = "ggrs")]
mod sessions;
mod timelines;
mod tracking;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The bytes of a fixture. With `HEDDLE_WRITE_FIXTURES` set, one that is missing is first written from `new`.
fn fixture(name: &str, new: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    let path = format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("HEDDLE_WRITE_FIXTURES").is_some() && !std::fs::exists(&path).unwrap() {
        std::fs::write(&path, new()).unwrap();
    }
    std::fs::read(path).unwrap()
}

/// Gives the bytes of a delta or a replay the checksum that they would need.
fn reseal(bytes: &mut [u8]) {
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[16..]);
    bytes[8..16].copy_from_slice(&checksum.to_le_bytes());
}
