//! Names and parent links through snapshots, which skip a table that has not changed.

use heddle_ecs::Snapshot;
use heddle_ecs::prelude::*;

/// Each entity with its name and children, and the owner of each name.
fn describe(world: &World) -> String {
    let entities = world.entities().map(|entity| (entity, world.name(entity), Vec::from_iter(world.children(entity))));
    let owners = (0..12).map(|name| world.find(&name.to_string()).ok());
    format!("{:?} {:?}", Vec::from_iter(entities), Vec::from_iter(owners))
}

#[test]
fn reused_snapshots_restore_names_and_links_after_any_edits() {
    let registry = Registry::new();
    let mut worlds = [World::new(), World::new()];
    let mut snapshots: [(Snapshot, Option<String>); 3] = Default::default();
    let mut state = 1u64;
    let mut draw = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    for _ in 0..20_000 {
        let world = &mut worlds[draw(2)];
        while world.len() < 8 {
            world.spawn(());
        }
        let entities = Vec::from_iter(world.entities());
        let entity = entities[draw(8)];
        let (snapshot, expected) = &mut snapshots[draw(3)];
        // Taken names and cycles are refused, which is as good an edit as any.
        match draw(40) {
            0..10 => _ = world.set_name(entity, &draw(12).to_string()),
            10..18 => _ = world.set_parent(entity, entities[draw(8)]),
            18..20 => world.remove_name(entity).unwrap(),
            20..22 => world.remove_parent(entity).unwrap(),
            22..24 => world.despawn(entity).unwrap(),
            24 => world.clear().unwrap(),
            25..33 => {
                world.snapshot_into(&registry, snapshot).unwrap();
                *expected = Some(describe(world));
            }
            _ => {
                if let Some(expected) = expected {
                    world.restore(&registry, snapshot).unwrap();
                    assert_eq!(describe(world), *expected);
                }
            }
        }
    }
}
