//! What each command delivers, when, and in which order.

use crate::cluster::{assert_fails, cluster};
use heddle_ecs::prelude::*;
use heddle_ecs::shard::{Ghost, GlobalId, Shard, ShardError, ShardErrorKind, ShardId, Sharding, Simulation};
use serde::{Deserialize, Serialize};

const HOME: ShardId = ShardId::new(0);
const AWAY: ShardId = ShardId::new(1);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Cargo(u32);
impl Component for Cargo {}

#[derive(Clone, Serialize, Deserialize)]
struct Tows(Entity);
impl Component for Tows {}

struct Unregistered;
impl Component for Unregistered {}

#[derive(Clone, Serialize, Deserialize)]
struct Word(String);

fn sharding(shards: usize) -> Sharding {
    let mut registry = Registry::new();
    registry.component::<Cargo>("cargo").saved();
    registry.component::<Tows>("tows").saved();
    registry.event::<Word>("word").saved();
    Sharding::new(shards, &registry).reduction("text", |text: &mut String, more| *text += &more)
}

fn idle(shards: usize) -> Simulation {
    sharding(shards).start(|_, _, _| Ok(())).unwrap()
}

fn world(run: &mut Simulation, shard: ShardId) -> &mut World {
    run.worlds_mut().nth(shard.index()).unwrap()
}

/// Applies what `record` records on `shard`, and runs a tick.
fn tick_with(run: &mut Simulation, shard: ShardId, record: impl FnOnce(&mut Commands)) -> Result<(), ShardError> {
    let mut buffer = CommandBuffer::new();
    record(&mut buffer.commands());
    buffer.flush(world(run, shard)).unwrap();
    run.tick(1.0)
}

fn id_of(world: &World, entity: Entity) -> GlobalId {
    world.singleton::<Shard>().unwrap().global_id(entity)
}

fn find(world: &World, id: GlobalId) -> Option<Entity> {
    world.singleton::<Shard>().unwrap().find(id, |entity| world.is_alive(entity))
}

/// An entity tours three shards and comes home, and is found by one id on exactly one shard throughout.
#[test]
fn an_entity_keeps_its_global_id_and_its_parts_as_it_moves() {
    let mut run = idle(3);
    let mut entity = world(&mut run, HOME).spawn_named("ark", Cargo(7)).unwrap();
    world(&mut run, HOME).entity_mut(entity).unwrap().set_mask(Mask::new(4)).unwrap().set_enabled(false).unwrap();
    let id = id_of(world(&mut run, HOME), entity);
    // It has the same handle in another world.
    let twin = world(&mut run, AWAY).spawn(Cargo(0));
    assert!(twin == entity && id_of(world(&mut run, AWAY), twin) != id);

    for (from, to) in [(0, 1), (1, 2), (2, 0), (0, 1)].map(|(from, to)| (ShardId::new(from), ShardId::new(to))) {
        tick_with(&mut run, from, |commands| commands.migrate(entity, to)).unwrap();
        (0..70).for_each(|_| run.tick(1.0).unwrap());
        assert_eq!(run.worlds().filter_map(|world| find(world, id)).count(), 1);
        let world = world(&mut run, to);
        entity = find(world, id).unwrap();
        assert_eq!((id_of(world, entity), world.get(entity).unwrap()), (id, &Cargo(7)));
        assert_eq!((world.name(entity), world.mask(entity).unwrap()), (Some("ark"), Mask::new(4)));
        assert!(!world.is_enabled(entity));
    }
}

/// Entities in two tables move at once, so that their order of arrival is not that of their handles.
#[test]
fn each_of_many_movers_keeps_its_own_id() {
    let mut run = idle(2);
    let home = world(&mut run, HOME);
    let spawn = |n| if n % 2 == 0 { home.spawn(Cargo(n)) } else { home.spawn((Cargo(n), Tows(Entity::NULL))) };
    let entities: Vec<_> = (0..9).map(spawn).collect();
    let ids: Vec<_> = entities.iter().map(|&entity| id_of(home, entity)).collect();
    tick_with(&mut run, HOME, |commands| entities.iter().rev().for_each(|&entity| commands.migrate(entity, AWAY)))
        .unwrap();
    let away = world(&mut run, AWAY);
    assert!(ids.iter().map(|&id| away.get::<Cargo>(find(away, id).unwrap()).unwrap().0).eq(0..9));
}

/// A move carries the values of the tick's end; the last of two counts; a despawn or a move home cancels it.
#[test]
fn a_move_is_settled_when_the_tick_ends() {
    let mut run = idle(3);
    let [edited, rerouted, doomed, recalled] = [1, 2, 3, 4].map(|n| world(&mut run, HOME).spawn(Cargo(n)));
    tick_with(&mut run, HOME, |commands| {
        [edited, rerouted, doomed, recalled].into_iter().for_each(|entity| commands.migrate(entity, AWAY));
        commands.insert(edited, Cargo(10));
        commands.migrate(rerouted, ShardId::new(2));
        commands.despawn(doomed);
        commands.migrate(recalled, HOME);
    })
    .unwrap();
    let cargo = run.gather(|world| world.query::<&Cargo>().iter().map(|cargo| cargo.0).collect::<Vec<_>>());
    assert_eq!(cargo.unwrap(), [[4], [10], [2]]);
    assert!(world(&mut run, HOME).is_alive(recalled));
}

/// Handles and links among fellow travellers follow them; a handle to one left behind becomes null.
#[test]
fn handles_never_point_at_a_stranger_after_a_move() {
    let mut run = idle(2);
    world(&mut run, AWAY).spawn_batch((0..5).map(Cargo));
    let home = world(&mut run, HOME);
    let stays = home.spawn(());
    let barge = home.spawn_named("barge", Tows(stays)).unwrap();
    let tug = home.spawn_named("tug", Tows(barge)).unwrap();
    home.set_parent(barge, tug).unwrap();
    tick_with(&mut run, HOME, |commands| [tug, barge].into_iter().for_each(|boat| commands.migrate(boat, AWAY)))
        .unwrap();
    let away = world(&mut run, AWAY);
    let [tug, barge] = ["tug", "barge"].map(|name| away.find(name).unwrap());
    assert_eq!([tug, barge].map(|boat| away.get::<Tows>(boat).unwrap().0), [barge, Entity::NULL]);
    assert_eq!(away.parent(barge), Some(tug));
}

/// An entity mirrored twice has one ghost, with its id, which the next tick's systems see and no later ones.
#[test]
fn a_ghost_lasts_one_tick() {
    let count = |ghosts: Query<&Cargo, With<Ghost>>, mut seen: ResMut<Vec<usize>>| seen.push(ghosts.count());
    let mut run = sharding(2)
        .start(|_, world, schedule| {
            world.set_singleton(Vec::<usize>::new());
            Ok(schedule.add(count).map(drop)?)
        })
        .unwrap();
    let entity = world(&mut run, HOME).spawn(Cargo(7));
    let id = id_of(world(&mut run, HOME), entity);
    tick_with(&mut run, HOME, |commands| (0..2).for_each(|_| commands.mirror(entity, AWAY))).unwrap();
    let away = world(&mut run, AWAY);
    let ghost = find(away, id).unwrap();
    assert_eq!((id_of(away, ghost), away.get(ghost).unwrap()), (id, &Cargo(7)));

    (0..2).for_each(|_| run.tick(1.0).unwrap());
    assert_eq!(world(&mut run, AWAY).singleton::<Vec<usize>>().unwrap(), &[0, 1, 0]);
    assert_eq!(run.gather(World::len).unwrap(), [1, 0]);
}

/// Three shards speak in tick 0. Tick 1 hears them by shard and then by command, and tick 2 hears nothing.
#[test]
fn events_and_totals_arrive_in_the_next_tick_in_shard_order() {
    fn speak(shard: Res<Shard>, time: Time, mut commands: Commands) {
        let say = |letter| format!("{letter}{}", shard.id().index());
        if time.tick() == 0 {
            commands.send_to(AWAY, Word(say('a')));
            commands.broadcast(Word(say('b')));
            commands.send_to(AWAY, Word(say('c')));
            commands.contribute(say('x'));
            commands.contribute(say('y'));
        }
    }
    fn listen(mut words: Events<Word>, shard: Res<Shard>, mut log: ResMut<String>) {
        log.extend(words.read().map(|word| &*word.0));
        *log += &format!("({})", shard.total::<String>().map_or("none", |text| text));
    }
    for processes in [1, 2, 3] {
        let logs = cluster(processes, |place| {
            let mut run = place.join(sharding(3)).start(|_, world, schedule| {
                world.set_singleton(String::new());
                schedule.add(Group::new("first").add(speak))?;
                Ok(schedule.add(listen).map(drop)?)
            })?;
            (0..3).try_for_each(|_| run.tick(1.0))?;
            run.gather(|world| world.singleton::<String>().unwrap().clone())
        });
        let expected =
            ["b0b1b2", "a0b0c0a1b1c1a2b2c2", "b0b1b2"].map(|words| format!("(none){words}(x0y0x1y1x2y2)(none)"));
        logs.into_iter().for_each(|logs| assert_eq!(logs.unwrap(), expected));
    }
}

/// Each request that cannot be met ends the run by name, where it could have been lost in silence.
#[test]
fn what_cannot_be_sent_is_an_error() {
    let cases: [(fn(&mut Commands), &str); 5] = [
        (|commands| commands.send_to(ShardId::new(2), Word("".into())), "cannot reach shard 2: the shards are 0 to 1"),
        (|commands| commands.broadcast(Unregistered), "Unregistered"),
        (|commands| commands.contribute(1u8), "cannot contribute a `u8`"),
        (
            |commands| {
                let entity = commands.spawn((Cargo(1), Unregistered));
                commands.migrate(entity, AWAY);
            },
            "Unregistered",
        ),
        (
            |commands| {
                let entity = commands.spawn(Cargo(1));
                commands.mirror(entity, ShardId::new(9));
            },
            "cannot reach shard 9",
        ),
    ];
    for (record, words) in cases {
        let mut run = idle(2);
        assert_fails(&tick_with(&mut run, HOME, record), ShardErrorKind::Shard, words);
        assert_fails(&run.tick(1.0), ShardErrorKind::Stopped, "an earlier call failed");
    }
}

/// A system that moves every entity forgets to filter out ghosts, which would have doubled one.
#[test]
fn a_ghost_cannot_be_sent_on() {
    let mut run = idle(2);
    let entity = world(&mut run, HOME).spawn(Cargo(7));
    tick_with(&mut run, HOME, |commands| commands.mirror(entity, AWAY)).unwrap();
    let ghost = world(&mut run, AWAY).entities().next().unwrap();
    let result = tick_with(&mut run, AWAY, |commands| commands.migrate(ghost, HOME));
    assert_fails(&result, ShardErrorKind::Shard, "Without<Ghost>");
}

/// A system that broadcasts is ticked on a plain world.
#[test]
fn a_world_that_is_no_shard_refuses_the_commands() {
    let mut schedule = Schedule::with_threads(1).unwrap();
    schedule.add(|mut commands: Commands| commands.broadcast(Word("".into()))).unwrap();
    assert!(schedule.tick(&mut World::new(), 1.0).unwrap_err().to_string().contains("`Shard`"));
}

/// The handler of a despawn broadcasts while its entity leaves. The letters are sealed by then.
#[test]
fn what_a_handler_sends_as_an_entity_leaves_is_refused() {
    let mut run = idle(2);
    let entity = world(&mut run, HOME).spawn(Cargo(7));
    let _handler = world(&mut run, HOME).subscribe_component::<Cargo>(|world, _| {
        let mut buffer = CommandBuffer::new();
        buffer.commands().broadcast(Word("gone".into()));
        buffer.flush(world).unwrap();
    });
    let result = tick_with(&mut run, HOME, |commands| commands.migrate(entity, AWAY));
    assert_fails(&result, ShardErrorKind::Shard, "do that from a system");
}

/// An entity moves to a shard where its name is taken. A ghost may do without its name, but this would lose it.
#[test]
fn a_name_that_is_taken_on_arrival_is_an_error() {
    let mut run = idle(2);
    let [entity, _] = [HOME, AWAY].map(|shard| world(&mut run, shard).spawn_named("ark", ()).unwrap());
    tick_with(&mut run, HOME, |commands| commands.mirror(entity, AWAY)).unwrap();
    let result = tick_with(&mut run, HOME, |commands| commands.migrate(entity, AWAY));
    assert_fails(&result, ShardErrorKind::Shard, "shard 1: an entity named `ark` arrived");
}

#[test]
fn handlers_see_arrivals_with_their_identity() {
    let mut run = idle(2);
    let [settler, mirrored] = [1, 2].map(|cargo| world(&mut run, HOME).spawn(Cargo(cargo)));
    let ids = [settler, mirrored].map(|entity| id_of(world(&mut run, HOME), entity));
    let away = world(&mut run, AWAY);
    away.set_singleton(Vec::<(GlobalId, bool)>::new());
    let _subscription = away.subscribe_component::<Cargo>(|world, event| {
        let seen = (id_of(world, event.entity), world.has::<Ghost>(event.entity));
        world.singleton_mut::<Vec<_>>().unwrap().push(seen);
    });
    tick_with(&mut run, HOME, |commands| {
        commands.migrate(settler, AWAY);
        commands.mirror(mirrored, AWAY);
    })
    .unwrap();
    assert_eq!(world(&mut run, AWAY).singleton::<Vec<(GlobalId, bool)>>().unwrap(), &[(ids[0], false), (ids[1], true)]);
}
