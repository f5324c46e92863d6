//! Puts contents into the container of a delta or a replay, since no mutation would get past its compression and
//! checksum. An input is where the record starts, in four bytes, and then the plain contents.

use std::io::Read;
use xxhash_rust::xxh3::xxh3_64;

pub fn unpack(file: &[u8]) -> Vec<u8> {
    let mut input = file[24..28].to_vec();
    flate2::read::DeflateDecoder::new(&file[28..]).read_to_end(&mut input).unwrap();
    input
}

pub fn pack(magic: &[u8; 8], input: &[u8]) -> Option<Vec<u8>> {
    let (record_start, contents) = input.split_at_checked(4)?;
    let length = u16::try_from(contents.len()).ok()?;
    let version = 1u32.to_le_bytes();
    // One last block of DEFLATE, which is stored as it is.
    let block = [&[1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), contents].concat();
    let checked = [&version[..], &u32::from(length).to_le_bytes(), record_start, &block].concat();
    Some([&magic[..], &xxh3_64(&checked).to_le_bytes(), &checked].concat())
}
