//! The rule of saving, over seeded values: if `save` returns `Ok`, the file loads to equal values.

use crate::FORMATS;
use crate::shapes::{Adjacent, Dice, External, Flattened, Internal, Newtype, Record, Shape, Tree, Unit, Untagged};
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, StateError};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::net::Ipv4Addr;

const SEEDS: u64 = 150;
const ROWS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Holds<T>(T);
impl<T: Shape> Component for Holds<T> {}

fn values<T: Shape>(seed: u64, entities: &[Entity]) -> Vec<Holds<T>> {
    let mut dice = Dice::new(seed, entities);
    (0..ROWS).map(|_| Holds(dice.roll())).collect()
}

/// Spawns entities whose values refer to each other.
fn populate<T: Shape>(world: &mut World, seed: u64) -> Vec<Entity> {
    let entities = world.spawn_batch([(); ROWS]);
    for (&entity, value) in entities.iter().zip(values::<T>(seed, &entities)) {
        world.insert(entity, value).unwrap();
    }
    entities
}

#[track_caller]
fn assert_holds<T: Shape>(world: &World, entities: &[Entity], seed: u64, way: &str) {
    let found: Vec<_> = entities.iter().map(|&entity| world.get::<Holds<T>>(entity).unwrap().clone()).collect();
    assert_eq!(found, values::<T>(seed, entities), "seed {seed}, after {way}");
}

/// Whether the values of `seed` are saved. If they are, they must come back from a load and from a merge.
fn is_saved<T: Shape>(registry: &Registry, seed: u64, format: Format) -> bool {
    let mut world = World::new();
    let entities = populate::<T>(&mut world, seed);
    let save = match world.save(registry, format) {
        Ok(save) => save,
        Err(StateError::Unwritable { name, .. }) if name == "holds" => return false,
        Err(error) => panic!("seed {seed}: {error}"),
    };
    let mut loaded = World::new();
    loaded.load(registry, &save).unwrap();
    assert_holds::<T>(&loaded, &entities, seed, &format!("a load of {format:?}"));

    let merged = loaded.merge(registry, &world.save_entities(registry, &entities, format).unwrap()).unwrap();
    let copies: Vec<_> = entities.iter().map(|&entity| merged.get(entity).unwrap()).collect();
    assert_holds::<T>(&loaded, &copies, seed, &format!("a merge of {format:?}"));
    assert!(merged.report().is_clean(), "seed {seed}: {}", merged.report());
    true
}

#[cfg(feature = "shard")]
fn migrate<T: Shape>(registry: &Registry, seed: u64) {
    use heddle_ecs::shard::{Shard, ShardId, Sharding};
    let mut run = Sharding::new(2, registry).start(|_, _, _| Ok(())).unwrap();
    run.worlds_mut().nth(1).unwrap().spawn_batch([(); 5]);
    let home = run.worlds_mut().next().unwrap();
    let mut buffer = CommandBuffer::new();
    let mut ids = Vec::new();
    for entity in populate::<T>(home, seed) {
        ids.push(home.singleton::<Shard>().unwrap().global_id(entity));
        buffer.commands().migrate(entity, ShardId::new(1));
    }
    buffer.flush(home).unwrap();
    run.tick(1.0).unwrap();

    let away = run.worlds().nth(1).unwrap();
    let shard = away.singleton::<Shard>().unwrap();
    let arrived: Vec<_> = ids.iter().map(|&id| shard.find(id, |entity| away.is_alive(entity)).unwrap()).collect();
    assert_holds::<T>(away, &arrived, seed, "a migration");
}

/// How many of the seeds are saved, in binary and in JSON. One registry serves them all, as it would a game's saves.
fn count_saved<T: Shape>() -> [u64; 2] {
    let mut registry = Registry::new();
    registry.component::<Holds<T>>("holds").saved();
    FORMATS.map(|format| {
        let saved: Vec<_> = (0..SEEDS).filter(|&seed| is_saved::<T>(&registry, seed, format)).collect();
        #[cfg(feature = "shard")]
        if format == Format::Binary {
            for &seed in saved.iter().take(20) {
                migrate::<T>(&registry, seed);
            }
        }
        saved.len() as u64
    })
}

#[test]
fn plain_data_is_always_saved_and_comes_back() {
    type Plain = (Record<External<(f32, String)>>, (HashMap<Entity, Vec<i128>>, HashSet<Entity>));
    assert_eq!(count_saved::<Plain>(), [SEEDS; 2]);
}

#[test]
fn options_in_options_and_of_units_are_always_saved_and_come_back() {
    type Options = (Option<Option<Option<Entity>>>, (Option<()>, Vec<Option<Newtype<Option<Unit>>>>));
    assert_eq!(count_saved::<Options>(), [SEEDS; 2]);
}

#[test]
fn entities_and_foreign_types_in_every_enum_representation_are_always_saved_and_come_back() {
    type Tagged = (Internal<(Entity, Mask)>, Adjacent<Flattened<HashMap<Entity, Option<Entity>>>>);
    assert_eq!(count_saved::<Tagged>(), [SEEDS; 2]);
    assert_eq!(count_saved::<(Untagged<Entity, u64>, Internal<Ipv4Addr>)>(), [SEEDS; 2]);
}

#[test]
fn whatever_is_saved_of_any_nesting_comes_back() {
    for saved in count_saved::<Tree>() {
        // Some trees cannot come back, such as those with a 128-bit number in a tagged enum.
        assert!((SEEDS / 4..SEEDS).contains(&saved), "{saved} were saved");
    }
}

/// The first variant reads the second's values. That shows only in a rare corner of an otherwise plain type.
#[test]
fn a_rare_value_that_cannot_come_back_is_found_after_many_that_did() {
    for saved in count_saved::<Option<External<Vec<Untagged<f32, u64>>>>>() {
        assert!((SEEDS / 4..SEEDS).contains(&saved), "{saved} were saved");
    }
}
