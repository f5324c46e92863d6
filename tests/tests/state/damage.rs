//! Files that are cut, damaged, newer or made up.

use crate::sim::{Burning, Hp, Sim, describe, registry};
use crate::{FORMATS, fails_with};
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, StateError};
use serde_json::{Value, json};

/// `0v1` named "a", its child `1v1` that burns, and a free slot.
fn small() -> World {
    let mut world = World::new();
    let (a, b) = (world.spawn_named("a", Hp(1)).unwrap(), world.spawn((Hp(2), Burning(3))));
    world.set_parent(b, a).unwrap();
    let gone = world.spawn(());
    world.despawn(gone).unwrap();
    world
}

fn json_of(save: &[u8]) -> Value {
    serde_json::from_slice(save).unwrap()
}

/// The small world's JSON with `value` at `pointer`.
fn edited(pointer: &str, value: Value) -> Vec<u8> {
    let mut json = json_of(&small().save(&registry(), Format::Json).unwrap());
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    json.pointer_mut(parent).unwrap()[key] = value;
    json.to_string().into_bytes()
}

/// Makes the checksum of a binary file right again.
fn reseal(file: &mut [u8]) {
    let checksum = xxhash_rust::xxh3::xxh3_64(&file[24..]);
    file[16..24].copy_from_slice(&checksum.to_le_bytes());
}

/// A save that lists an id twice, and saves cut at each byte, are refused and change nothing.
#[test]
fn bad_saves_leave_the_world_unchanged() {
    let (mut world, registry) = (Sim::after(50).world, registry());
    let (before, twice) = (describe(&world), edited("/tables/0/entities", json!(["1v1", "1v1"])));
    fails_with(world.load(&registry, &twice), "1v1 is listed twice");
    fails_with(world.merge(&registry, &twice), "1v1 is listed twice");
    for save in FORMATS.map(|format| small().save(&registry, format).unwrap()) {
        for end in 0..save.len() {
            assert!(matches!(world.load(&registry, &save[..end]), Err(StateError::Truncated)), "{end}");
            assert!(matches!(world.merge(&registry, &save[..end]), Err(StateError::Truncated)), "{end}");
        }
    }
    assert_eq!(describe(&world), before);
}

#[test]
fn each_impossible_world_is_refused() {
    let (mut world, registry) = (Sim::after(50).world, registry());
    let (before, column) = (describe(&world), json!({"type": "hp", "values": [1, 2]}));
    for (pointer, value, words) in [
        ("/history/free", json!(["1v2"]), "listed twice"),
        ("/history/free", json!(["4000000000v1"]), "past the 3 slots"),
        ("/history/retired", json!([2]), "listed twice"),
        ("/tables/0/entities", json!(["0v1", "null"]), "past the 3 slots"),
        ("/tables/0/entities", json!(["0v1", "1v0"]), "an entity such as"),
        ("/tables/0/columns", json!([column, column]), "twice"),
        ("/tables/0/columns/0/values", json!([1]), "1 values"),
        ("/tables/0/columns/0/values", json!([1, "two"]), "cannot load `hp`"),
        ("/tables/0/columns/0/type", json!("burning"), "is a packed type"),
        ("/tables/0/columns/0/marks", json!([[1u64 << 60, 1, 1]]), "change marks"),
        ("/tables/0/columns/0/marks", json!([[2, 1, u64::MAX]]), "change marks"),
        ("/packed/0/entities", json!(["2v2"]), "not alive"),
        ("/packed/0/entities", json!(["1v2"]), "not alive"),
        ("/packed/0/column/type", json!("hp"), "is a table type"),
        ("/packed", json!([{"entities": ["1v1", "1v1"], "column": {"type": "burning", "values": [1, 2]}}]), "twice"),
        ("/links", json!([["0v1", "1v1"], ["1v1", "0v1"]]), "its own ancestor"),
        ("/links", json!([["0v1", "0v1"]]), "its own ancestor"),
        ("/links", json!([["0v1", "1v1"], ["0v1", "1v1"]]), "two parents"),
        ("/links", json!([["0v1", "4000000000v1"]]), "not alive"),
        ("/names", json!([["a", "0v1"], ["a", "1v1"]]), "two entities are named `a`"),
        ("/names", json!([["a", "0v1"], ["b", "0v1"]]), "two names"),
        ("/history/now", json!(u64::MAX), "too large"),
        ("/history/ticks", json!(u64::MAX), "too large"),
        ("/history/elapsed", json!(-1.0), "not a possible time"),
        ("/version", json!(3), "format version 3"),
        ("/format", json!("other"), "not a saved world"),
        ("/tabels", json!([]), "unknown field `tabels`"),
    ] {
        fails_with(world.load(&registry, &edited(pointer, value)), words);
    }
    fails_with(world.load(&registry, b"\x89PNG\r\n"), "not a saved world");
    assert_eq!(describe(&world), before);
}

#[test]
fn a_flipped_bit_is_noticed_and_not_taken_for_a_newer_file() {
    let (mut world, registry) = (World::new(), registry());
    let save = small().save(&registry, Format::Binary).unwrap();
    for at in 8..save.len() {
        let mut file = save.to_vec();
        file[at] ^= 4;
        assert!(matches!(world.load(&registry, &file), Err(StateError::Damaged { .. })), "byte {at}");
    }
    let mut newer = save.into_bytes();
    newer[24] = 3;
    reseal(&mut newer);
    assert!(matches!(world.load(&registry, &newer), Err(StateError::Newer { version: 3, .. })));
}

/// Among the new bytes are the markers of 32-bit lengths, so the next four bytes become a huge count.
#[test]
fn any_byte_under_a_right_checksum_gives_an_error_or_a_working_world() {
    let (source, registry, mut sim) = (Sim::after(38), registry(), Sim::new(1));
    let save = source.schedule.save(&source.world, &registry, Format::Binary).unwrap();
    for (at, byte) in (24..save.len()).flat_map(|at| [2, 0xdd].map(|byte| (at, byte))) {
        let (mut file, mut is_loaded) = (save.to_vec(), false);
        file[at] = byte;
        reseal(&mut file);
        let load = || is_loaded = sim.schedule.load(&mut sim.world, &registry, &file).is_ok();
        assert!(allocation_counter::measure(load).bytes_max < 4 << 20, "byte {at}");
        if is_loaded {
            _ = sim.schedule.tick(&mut sim.world, 0.375);
            assert_eq!(sim.world.entities().filter(|&entity| sim.world.is_alive(entity)).count(), sim.world.len());
        }
    }
}
