//! Once its buffers have grown, a tick on one thread allocates nothing.

use crate::{Chosen, Pos, Tag, Vel, serial_schedule};
use heddle_ecs::prelude::*;
use heddle_ecs::{Collected, PackedMut, Runtime, Scatter};

const ROWS: u32 = 300;
const TICKS: u32 = 20;

/// How much work the systems say they did, so that an idle schedule cannot pass.
struct Work(u32);

fn movers() -> World {
    let mut world = World::new();
    world.spawn_batch((0..ROWS).map(|_| (Pos(0.0), Vel(1.0))));
    world.set_singleton(Work(0));
    world
}

#[track_caller]
fn assert_warm(mut tick: impl FnMut()) {
    let cold = allocation_counter::measure(|| (0..TICKS).for_each(|_| tick()));
    assert!(cold.count_total > 0, "the allocator counts nothing");
    assert_eq!(allocation_counter::measure(|| (0..TICKS).for_each(|_| tick())).count_total, 0);
}

/// Runs `systems` until they are warm and as long again, and returns their work in the last tick.
#[track_caller]
fn warm_work(mut world: World, systems: Group) -> u32 {
    let mut schedule = serial_schedule();
    schedule.add(systems).unwrap();
    assert_warm(|| {
        world.set_singleton(Work(0));
        schedule.tick(&mut world, 1.0).unwrap();
    });
    world.singleton::<Work>().unwrap().0
}

fn travel(pos: &mut Pos, vel: &Vel, time: Time) {
    pos.0 += vel.0 * time.delta();
}

fn count_moved(moved: Query<&Pos, Changed<Pos>>, mut work: ResMut<Work>) {
    work.0 += moved.count() as u32;
}

/// A lone row system, and a tile of three with random numbers, lookups and a run condition before it.
#[test]
fn row_systems_and_tiles() {
    assert_eq!(warm_work(movers(), Group::new("lone").add(each(travel)).add(count_moved)), ROWS);
    let tile = Group::new("tile")
        .add(each(|vel: &mut Vel, mut rng: Rng| vel.0 = rng.range(0.0..1.0)))
        .add(each(travel))
        .add(each(|entity: Entity, _: &Pos, tags: Query<&Tag>| assert!(tags.get(entity).is_err())))
        .add(count_moved);
    assert_eq!(warm_work(movers(), Group::new("if").add(tile.run_if(|work: Res<Work>| work.0 == 0))), ROWS);
}

/// Every kind of loop over a query, and a packed view.
#[test]
fn queries() {
    let mut world = movers();
    let entities: Vec<_> = world.entities().collect();
    entities.windows(2).take(50).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    world.insert(entities[7], Chosen(0)).unwrap();
    let loops = |mut rows: Query<(Entity, &mut Pos)>, mut picked: Local<Vec<Entity>>, mut work: ResMut<Work>| {
        rows.iter_mut().for_each(|(_, pos)| pos.0 += 1.0);
        rows.slices_mut().for_each(|(_, positions)| positions[0].0 += 1.0);
        rows.par_for_each(|(_, pos)| pos.0 += 1.0);
        rows.par_propagate(|parent, (_, pos)| pos.0 = parent.map_or(0.0, |(_, above)| above.0));
        rows.par_collect(&mut picked, |(entity, _)| Some(entity));
        rows.get_disjoint_mut([picked[0], picked[1]]).unwrap();
        work.0 = rows.par_reduce(|_| 1, |a, b| a + b).unwrap();
    };
    let systems = Group::new("queries")
        .add(loops)
        .add(|mut chosen: PackedMut<Chosen>| chosen.values_mut()[0].0 += 1)
        .add(|world: &mut World| world.query_mut::<&mut Vel>().for_each(|vel| vel.0 += 1.0));
    assert_eq!(warm_work(world, systems), ROWS);
}

/// Spawns, linked spawns, despawns, and table and packed moves, from row systems and a parallel loop.
#[test]
fn commands() {
    let toggle = |entity: Entity, _: &Pos, tag: Option<&Tag>, mut commands: Commands| match tag {
        None => commands.insert(entity, (Tag, Chosen(0))),
        Some(_) => {
            commands.remove::<Tag>(entity);
            commands.remove::<Chosen>(entity);
        }
    };
    let respawn = |mut old: Query<Entity, Without<Pos>>, mut commands: Commands, mut work: ResMut<Work>| {
        work.0 = old.count() as u32;
        old.par_for_each_with(&mut commands, |entity, commands| commands.despawn(entity));
        commands.spawn_batch((0..20).map(|_| Vel(0.0)));
        let (parent, child) = (commands.spawn(()), commands.spawn(Chosen(1)));
        commands.set_parent(child, parent);
        commands.set_enabled(child, true);
    };
    assert_eq!(warm_work(movers(), Group::new("commands").add(each(toggle)).add(respawn)), 22);
}

/// A free-standing buffer that is filled and flushed again and again.
#[test]
fn a_reused_buffer() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    assert_warm(|| {
        let entity = buffer.spawn(Pos(0.0));
        buffer.insert(entity, Tag).unwrap();
        buffer.despawn(entity).unwrap();
        buffer.flush(&mut world).unwrap();
    });
}

/// Events with a handler and a reader, component events, and removals.
#[test]
fn events() {
    let mut world = movers();
    world.subscribe(|world, _: &u8| world.singleton_mut::<Work>().unwrap().0 += 1).keep();
    world.subscribe_component::<Tag>(|world, _| world.singleton_mut::<Work>().unwrap().0 += 1).keep();
    let send = |entity: Entity, _: &Pos, mut commands: Commands| {
        commands.send(0u8);
        commands.insert(entity, Tag);
        commands.remove::<Tag>(entity);
    };
    let read = |mut events: Events<u8>, mut removed: Removed<Tag>, mut work: ResMut<Work>| {
        work.0 += (events.read().len() + removed.read().len()) as u32;
    };
    assert_eq!(warm_work(world, Group::new("events").add(each(send)).add(read)), 5 * ROWS);
}

/// A collector whose members are all revised in each tick, and one whose members come and go.
#[test]
fn collectors() {
    let toggle = |entity: Entity, tag: Option<&Tag>, mut commands: Commands| match tag {
        None => commands.insert(entity, Tag),
        Some(_) => commands.remove::<Tag>(entity),
    };
    let flush = |mut moved: Collected<With<Pos>>, mut tagged: Collected<With<Tag>>, mut work: ResMut<Work>| {
        let tagged = tagged.flush();
        work.0 = (moved.flush().changed().len() + tagged.entered().len() + tagged.left().len()) as u32;
    };
    assert_eq!(warm_work(movers(), Group::new("collect").add(each(travel)).add(each(toggle)).add(flush)), 2 * ROWS);
}

/// A scatter that is kept in a `Local`.
#[test]
fn scatter() {
    let push = |mut rows: Query<(Entity, &mut Pos)>, mut pushes: Local<Scatter<f32>>| {
        rows.read_only().par_emit(&mut pushes, |(entity, _), pushes| pushes.emit(entity, 1.0));
        rows.par_absorb(&mut pushes, |(_, pos), push| pos.0 += push);
    };
    assert_eq!(warm_work(movers(), Group::new("scatter").add(push).add(count_moved)), ROWS);
}

/// A fixed-step group with hooks, which steps four times a tick.
#[test]
fn fixed_steps() {
    let steps = Group::new("steps").fixed_step(0.25).on_begin(|_| Ok(())).add(each(travel)).add(count_moved);
    assert_eq!(warm_work(movers(), steps), 4 * ROWS);
}

/// A runtime with two worlds, each with an open inbox, and two runs a tick.
#[test]
fn a_runtime() {
    let mut runtime = Runtime::new(serial_schedule());
    let worlds = [movers(), movers()].map(|world| (world.inbox(), runtime.add_world(world).unwrap()));
    runtime.add(each(travel).mask(Mask::new(1))).unwrap();
    runtime.add(count_moved.mask(Mask::new(2))).unwrap();
    runtime.start_up().unwrap();
    assert_warm(|| {
        runtime.begin_tick(1.0).unwrap();
        runtime.run(Mask::new(1)).unwrap();
        runtime.run(Mask::new(2)).unwrap();
        runtime.end_tick().unwrap();
    });
    assert_eq!(runtime.world(worlds[1].1).unwrap().singleton::<Work>().unwrap().0, 2 * TICKS * ROWS);
}
