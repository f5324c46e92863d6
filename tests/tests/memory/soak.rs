//! A long run with churn of every sort holds its memory flat.

use crate::{Chosen, Pos, Tag, Vel, growth, serial_schedule};
use heddle_ecs::Collected;
use heddle_ecs::prelude::*;

const DEFAULT_TICKS: u64 = 20_000;
const LIFETIME: u64 = 4;

/// A value on the heap, and the tick at which its entity goes.
struct Doomed(Box<u64>);
impl Component for Doomed {}

fn be_born(mut commands: Commands, time: Time, mut rng: Rng) {
    let doomed = || Doomed(Box::new(time.tick() + LIFETIME));
    let parent = commands.spawn_named(&format!("{:020}", time.tick()), (Pos(0.0), Vel(1.0), doomed()));
    let child = commands.spawn((Chosen(0), doomed()));
    commands.set_parent(child, parent);
    commands.set_mask(child, Mask::new(rng.range(1..4)));
    commands.send(time.tick());
}

fn live(entity: Entity, doomed: &Doomed, time: Time, mut rng: Rng, mut commands: Commands) {
    match rng.range(0..6) {
        _ if *doomed.0 == time.tick() => commands.despawn(entity),
        0 => commands.insert(entity, Tag),
        1 => commands.remove::<Tag>(entity),
        2 => commands.insert(entity, Chosen(1)),
        _ => {}
    }
}

fn watch(mut sent: Events<u64>, mut gone: Removed<Doomed>, mut moved: Collected<With<Pos>>, mut seen: ResMut<usize>) {
    *seen += sent.read().len();
    _ = (gone.read(), moved.flush());
}

/// What the host does now and then: systems, collectors, subscriptions and buffers come and go.
fn meddle(world: &mut World, schedule: &mut Schedule) {
    let passing = schedule.add((|_: Query<&Vel, Changed<Vel>>, _: Events<u64>| {}).label("passing")).unwrap();
    schedule.order(schedule.id_by_name("be_born").unwrap(), passing).unwrap();
    let later = schedule.add((|| {}).after(passing)).unwrap();
    let _observers = (world.collector(Filter::new()), world.subscribe_component::<Tag>(|_, _| {}));
    let mut buffer = CommandBuffer::new();
    buffer.send(0u8);
    world.inbox().submit(0, buffer).unwrap();
    schedule.tick(world, 1.0).unwrap();
    [later, passing].into_iter().for_each(|system| schedule.remove(system).unwrap());
}

/// Entities, names, links, events and systems come and go. `HEDDLE_SOAK_TICKS` sets the length.
#[test]
fn churn_holds_memory_flat() {
    let ticks = std::env::var("HEDDLE_SOAK_TICKS").map_or(DEFAULT_TICKS, |ticks| ticks.parse().expect("a number"));
    let (mut world, mut schedule) = (World::new(), serial_schedule());
    world.set_singleton(0usize);
    schedule.add(be_born).unwrap();
    schedule.add(each(live)).unwrap();
    schedule.add(each(|pos: &mut Pos, vel: &Vel| pos.0 += vel.0)).unwrap();
    schedule.add(watch.run_if(|time: Time| time.tick() % 5 == 4)).unwrap();
    let mut run = |ticks| {
        for tick in 0..ticks {
            match tick % 100 {
                0 => meddle(&mut world, &mut schedule),
                _ => schedule.tick(&mut world, 1.0).unwrap(),
            }
        }
    };

    let warm = growth(|| run(2_000));
    let later = growth(|| run(ticks));

    println!("{warm} bytes after 2,000 ticks, {later:+} after {ticks} more");
    // A rare crowd in one table can still double a small buffer. A leak of one byte in four ticks cannot hide here.
    assert!(later < 4096, "it grew by {later} bytes");
    assert_eq!(world.len() as u64, 2 * LIFETIME);
    assert!(*world.singleton::<usize>().unwrap() as u64 > ticks);
}
