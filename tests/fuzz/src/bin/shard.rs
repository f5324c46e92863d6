//! What one process of a sharded run hears from another: a greeting, or a parcel of letters.

#![no_main]

use heddle_ecs::prelude::*;
use heddle_ecs::shard::{ShardId, Sharding, Simulation, fuzzing};
use heddle_fuzz::{Ping, Pos, REGISTRY, Scene, check_consistency, mend_checksums, seed};

libfuzzer_sys::fuzz_target!(init: seed_messages(), |bytes: &[u8]| {
    fuzzing::receive_greeting(bytes);

    let mut parcel = bytes.to_vec();
    mend_checksums(&mut parcel);
    let mut run = start();
    let world = run.worlds_mut().next().unwrap();
    // A bad letter ends the run, so the letters before it may have been delivered.
    let delivered = fuzzing::receive_parcel(world, &parcel);
    check_consistency(world);
    if delivered.is_ok() && run.tick(1.0).is_ok() {
        run.state_hash().unwrap();
        for world in run.worlds() {
            check_consistency(world);
        }
    }
});

/// Two shards, of which each passes on whatever it has.
fn start() -> Simulation {
    let sharding = Sharding::new(2, &REGISTRY).parallel(Parallel::with_threads(1).unwrap());
    let run = sharding.reduction("sum", |total: &mut Vec<u64>, more| total.extend(more)).start(|shard, _, schedule| {
        let pass_on = move |entity: Entity, mut commands: Commands| {
            commands.migrate(entity, ShardId::new(1 - shard.index()));
        };
        schedule.add(each(pass_on).filter::<Without<heddle_ecs::shard::Ghost>>())?;
        Ok(())
    });
    run.unwrap()
}

fn seed_messages() {
    seed("greeting", b"HEDDLE\0S\x02\0\0\0\x02\0\0\0\x01\0\0\0\0\0\0\0\x0d\0\0\0\x92\x91\xa84 shards\x91\x07");

    let scene = Scene::in_progress();
    let everything: Vec<_> = scene.world.entities().collect();
    let saved = scene.world.save_entities(&REGISTRY, &everything, heddle_ecs::Format::Binary).unwrap();
    let mut run = start();
    let world = run.worlds_mut().nth(1).unwrap();
    world.merge(&REGISTRY, &saved).unwrap();
    let mut buffer = CommandBuffer::new();
    let mut commands = buffer.commands();
    for entity in world.entities() {
        commands.migrate(entity, ShardId::new(0));
    }
    let border = commands.spawn(Pos(1, 2));
    commands.mirror(border, ShardId::new(0));
    commands.send_to(ShardId::new(0), Ping(Entity::NULL));
    commands.contribute(vec![7u64]);
    buffer.flush(world).unwrap();
    let parcel = fuzzing::send_parcel(world).unwrap();
    fuzzing::receive_parcel(run.worlds_mut().next().unwrap(), &parcel).unwrap();
    seed("parcel", &parcel);
}
