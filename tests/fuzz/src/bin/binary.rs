//! Binary saved worlds. The length and checksum are put right first, or no mutation would get past them.

#![no_main]

use heddle_ecs::Format;
use xxhash_rust::xxh3::xxh3_64;

libfuzzer_sys::fuzz_target!(init: heddle_fuzz::seed_worlds(Format::Binary), |bytes: &[u8]| {
    let mut file = bytes.to_vec();
    // A file that states a length of 0 goes as it is, so that the header's own checks are reached too.
    if let Some((header, rest)) = file.split_at_mut_checked(24)
        && header[8..16] != [0; 8]
    {
        header[8..16].copy_from_slice(&(bytes.len() as u64).to_le_bytes());
        header[16..24].copy_from_slice(&xxh3_64(rest).to_le_bytes());
    }
    heddle_fuzz::check_world_file(&file);
});
