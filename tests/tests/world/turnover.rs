//! Spawns and despawns that alternate, and commands of awkward layouts: replay must match the same calls made directly.

use heddle_ecs::prelude::*;
use heddle_ecs::{DeferredEntity, Error};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Byte(u8);
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(128))]
struct Wide(u64);
struct Tag;
#[derive(Debug)]
struct Badge;

impl Component for Byte {}
impl Component for Wide {}
impl Component for Tag {}
impl Component for Badge {
    const STORAGE: Storage = Storage::Packed;
}

fn particle(number: u64) -> (Byte, Wide, Tag) {
    (Byte(number as u8), Wide(number), Tag)
}

/// Every entity in iteration order, with all that hangs on it.
fn describe(world: &World) -> Vec<String> {
    let line = |e| {
        let values = (world.get::<Byte>(e).ok(), world.get::<Wide>(e).ok(), world.get::<Badge>(e).ok());
        format!("{e} {values:?} {:?} {:?} {:?}", world.name(e), world.parent(e), Vec::from_iter(world.children(e)))
    };
    let packed = format!("{:?} {:?}", world.packed::<Badge>().owners(), world.find("named").ok());
    world.entities().map(line).chain([packed]).collect()
}

/// Gives a few entities what a despawn must clean up, and takes one out of the particles' table.
fn decorate(world: &mut World, rng: &mut Rng) {
    let all = Vec::from_iter(world.entities());
    if !all.is_empty() {
        let [badged, named, child, parent, disabled] = [(); 5].map(|()| all[rng.range(0..all.len())]);
        world.insert(badged, Badge).unwrap();
        _ = (world.set_name(named, "named"), world.set_parent(child, parent), world.set_enabled(disabled, false));
    }
}

/// The populations cross zero and each growth of the table.
#[test]
fn alternating_spawns_and_despawns_match_direct_calls() {
    for seed in 0..200 {
        let (mut direct, mut replayed, mut rng) = (World::new(), World::new(), Rng::from_seed(seed));
        for round in 0..12 {
            decorate(&mut direct, &mut rng.for_key(round));
            decorate(&mut replayed, &mut rng.for_key(round));
            let (victims, births) = (Vec::from_iter(direct.entities()), rng.range(0.1..0.9));
            let (mut buffer, mut spawned) = (CommandBuffer::new(), Vec::<(DeferredEntity, Entity)>::new());
            for number in 0..rng.range(0..40) {
                if rng.chance(0.05) {
                    spawned.push((buffer.spawn(Byte(7)), direct.spawn(Byte(7))));
                } else if rng.chance(births) || victims.is_empty() {
                    spawned.push((buffer.spawn(particle(number)), direct.spawn(particle(number))));
                } else {
                    let victim = victims[rng.range(0..victims.len())];
                    direct.despawn(victim).into_iter().for_each(|()| buffer.despawn(victim).unwrap());
                }
            }
            buffer.flush(&mut replayed).unwrap();
            assert_eq!(describe(&replayed), describe(&direct), "seed {seed}, round {round}");
            assert!(spawned.iter().all(|&(handle, entity)| buffer.resolve(handle) == Some(entity)), "seed {seed}");
        }
    }
}

#[test]
fn a_dead_victim_stops_a_flush_at_its_own_index() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let old = world.spawn_batch((0..10).map(particle));
    let mut handles = Vec::new();
    for victim in [old[3], old[4], old[5], old[4], old[6]] {
        buffer.despawn(victim).unwrap();
        handles.push(buffer.spawn(particle(99)));
    }

    assert!(matches!(buffer.flush(&mut world), Err(Error::Command { index: 6, .. })));
    assert_eq!(
        Vec::from_iter(handles.iter().map(|&handle| buffer.resolve(handle).is_some())),
        [true, true, true, false, false]
    );
    assert!(world.is_alive(old[6]) && world.len() == 10);
}

#[test]
fn watchers_see_alternating_spawns_and_despawns() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let old = world.spawn_batch((0..10).map(particle));
    let watcher = world.collector(Filter::new().all_of::<Wide>());
    watcher.flush(&mut world).unwrap();
    for &victim in &old[..4] {
        buffer.despawn(victim).unwrap();
        buffer.spawn(particle(99));
    }
    buffer.flush(&mut world).unwrap();

    let seen = watcher.flush(&mut world).unwrap();
    assert_eq!((seen.left(), seen.entered().len()), (&old[..4], 4));
}

#[test]
fn a_command_may_hold_a_cell() {
    let (mut world, mut buffer, cell) = (World::new(), CommandBuffer::new(), std::cell::Cell::new(7u8));
    buffer.spawn(Byte(1));
    buffer.run(move |world| _ = world.spawn(Byte(cell.replace(0))));
    buffer.flush(&mut world).unwrap();
    assert!(world.query::<&Byte>().iter().eq(&[Byte(1), Byte(7)]));
}
