//! Puts checksums right, since no mutation would get past them otherwise.

use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8] = b"\x89HEDDLE\n";
const HEADER: usize = 24;

/// Gives each binary save that lies within `bytes` the checksum of as many bytes as it says that it has.
pub fn mend_checksums(bytes: &mut [u8]) {
    // The last comes first, in case one lies within another.
    for start in (0..bytes.len()).rev() {
        let Some((header, rest)) = bytes[start..].split_at_mut_checked(HEADER) else { continue };
        if !header.starts_with(MAGIC) {
            continue;
        }
        let length = u64::from_le_bytes(header[8..16].try_into().unwrap()) as usize;
        if let Some(contents) = rest.get(..length.wrapping_sub(HEADER)) {
            header[16..].copy_from_slice(&xxh3_64(contents).to_le_bytes());
        }
    }
}
