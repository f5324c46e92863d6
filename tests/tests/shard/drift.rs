//! A simulation in which every kind of message feeds back into floats, so that any change of order shows.

use crate::cluster::cluster;
use heddle_ecs::prelude::*;
use heddle_ecs::shard::{Ghost, Shard, ShardError, ShardId, Sharding, Simulation};
use heddle_ecs::state_hash;
use heddle_tests::eager_schedule;
use serde::{Deserialize, Serialize};

pub const SHARDS: usize = 5;
const MOTES: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
struct Mote(f32);
impl Component for Mote {}
state_hash!(Mote(charge));

#[derive(Clone, Serialize, Deserialize)]
struct Gust(f32);
state_hash!(Gust(force));

#[derive(Serialize, Deserialize)]
struct Charge(f32);

fn feel(mut wind: ResMut<f32>, mut gusts: Events<Gust>, ghosts: Query<&Mote, With<Ghost>>, shard: Res<Shard>) {
    let forces = gusts.read().map(|gust| gust.0).chain(ghosts.iter().map(|mote| mote.0));
    for force in forces.chain(shard.total::<Charge>().map(|total| total.0)) {
        *wind = (*wind * 1.25 + force) % 7.0;
    }
}

fn wander(entity: Entity, mote: &mut Mote, wind: Res<f32>, mut rng: Rng, mut commands: Commands) {
    mote.0 = (mote.0 + *wind + rng.range(0.0..1.0)) % 3.0;
    commands.contribute(Charge(mote.0));
    let to = ShardId::new(rng.range(0..SHARDS as u32) as usize);
    match rng.range(0..8u32) {
        0 | 1 => commands.migrate(entity, to),
        2 => commands.mirror(entity, to),
        3 => commands.send_to(to, Gust(mote.0)),
        4 => commands.broadcast(Gust(mote.0)),
        _ => {}
    }
}

pub fn sharding(threads: usize) -> Sharding {
    sharding_of(SHARDS, threads)
}

pub fn sharding_of(shards: usize, threads: usize) -> Sharding {
    let mut registry = Registry::new();
    registry.component::<Mote>("mote").hashed().saved();
    registry.singleton::<f32>("wind").hashed().saved();
    registry.event::<Gust>("gust").hashed().saved();
    Sharding::new(shards, &registry)
        .reduction("charge", |total: &mut Charge, more| total.0 += more.0)
        .parallel(eager_schedule(threads).parallel().clone())
}

pub fn start(sharding: Sharding) -> Result<Simulation, ShardError> {
    sharding.start(|_, world, schedule| {
        world.set_singleton(0.0f32);
        world.spawn_batch((0..MOTES).map(|n| Mote(n as f32 / 7.0)));
        schedule.add(feel)?;
        schedule.add(each(wander).filter::<Without<Ghost>>())?;
        Ok(())
    })
}

/// The hash after tick number `end - 1`.
pub fn hash_at(end: u64, mut run: Simulation) -> Result<u64, ShardError> {
    (run.tick_count()..end).try_for_each(|_| run.tick(1.0))?;
    let motes = run.gather(|world| world.query::<&Mote>().filter::<Without<Ghost>>().count())?;
    assert_eq!(motes.iter().sum::<usize>(), SHARDS * MOTES);
    run.state_hash()
}

/// Moves, copies, events and totals give the hash of one thread in one process, however they are spread.
#[test]
fn the_result_is_the_same_on_any_number_of_processes_and_threads() {
    let serial = hash_at(70, start(sharding(1)).unwrap()).unwrap();
    for (processes, threads) in [(1, 3), (2, 1), (3, 2), (5, 1)] {
        let hashes = cluster(processes, |place| hash_at(70, start(place.join(sharding(threads)))?));
        assert!(hashes.iter().all(|hash| *hash.as_ref().unwrap() == serial), "{processes} by {threads}");
    }
    assert_ne!(hash_at(70, start(sharding(1).seed(1)).unwrap()).unwrap(), serial);
}
