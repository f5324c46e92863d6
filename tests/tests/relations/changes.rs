//! Reading changes to edges and parent links, and the values of removed components.

use crate::*;
use heddle_ecs::EdgeChange::{Added, Changed, Removed};
use heddle_ecs::{EdgeChange, EdgeEvent, Format, ParentEvent, Subscription};
use std::sync::{Arc, Mutex};

type Log<T> = Arc<Mutex<Vec<T>>>;

fn listen<E: Send + Sync + 'static, T: Send + 'static>(world: &mut World, read: fn(&E) -> T) -> (Log<T>, Subscription) {
    let log = Log::default();
    let heard = log.clone();
    (log, world.subscribe(move |_, event: &E| heard.lock().unwrap().push(read(event))))
}

fn take<T>(log: &Log<T>) -> Vec<T> {
    std::mem::take(&mut log.lock().unwrap())
}

fn parts<R>(event: &EdgeEvent<R>) -> (Entity, Entity, EdgeChange) {
    (event.source, event.target, event.change)
}

#[test]
fn handlers_hear_of_every_change_to_an_edge() {
    let mut world = World::new();
    let [tank, red, blue] = spawn(&mut world);
    let (log, _listening) = listen(&mut world, parts::<MemberOf>);

    world.relate_batch([(tank, red, MemberOf(1)), (tank, red, MemberOf(2)), (tank, blue, MemberOf(3))]).unwrap();
    assert_eq!(take(&log), [(tank, red, Added), (tank, red, Changed), (tank, red, Removed), (tank, blue, Added)]);

    let save = world.save_entities(&registry(), &[tank, blue], Format::Binary).unwrap();
    world.despawn(blue).unwrap();
    assert_eq!(take(&log), [(tank, blue, Removed)]);

    let merged = world.merge(&registry(), &save).unwrap();
    let [tank, blue] = [tank, blue].map(|saved| merged.get(saved).unwrap());
    world.clear().unwrap();
    assert_eq!(take(&log), [(tank, blue, Added), (tank, blue, Removed)]);
}

#[test]
fn unread_changes_are_rewound_and_saved() {
    fn count_joins(mut events: Events<EdgeEvent<MemberOf>>, mut moves: Events<ParentEvent>, mut count: ResMut<u32>) {
        *count += events.read().filter(|event| event.change == Added).count() as u32 + 10 * moves.read().len() as u32;
    }
    let mut registry = registry();
    registry.singleton::<u32>("count").hashed().saved();
    registry.event::<ParentEvent>("parents").hashed().saved();
    let mut world = World::new();
    let mut schedule = Schedule::new();
    world.set_singleton(0u32);
    schedule.add(count_joins).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    let [tank, squad] = spawn(&mut world);
    world.relate(tank, squad, MemberOf(0)).unwrap();
    world.set_parent(tank, squad).unwrap();
    let snapshot = schedule.snapshot(&world, &registry).unwrap();
    let save = schedule.save(&world, &registry, Format::Json).unwrap();
    let hash = schedule.state_hash(&world, &registry).unwrap();

    for round in 0..3 {
        match round {
            1 => schedule.restore(&mut world, &registry, &snapshot).unwrap(),
            2 => schedule.load(&mut world, &registry, &save).unwrap(),
            _ => {}
        }
        assert_eq!(schedule.state_hash(&world, &registry).unwrap(), hash);
        schedule.tick(&mut world, 1.0).unwrap();
        schedule.tick(&mut world, 1.0).unwrap();
        assert_eq!(*world.singleton::<u32>().unwrap(), 11);
    }
}

#[test]
fn handlers_hear_of_every_change_of_parent() {
    let mut world = World::new();
    let [child, first, second, root] = spawn(&mut world);
    let (log, _listening) = listen(&mut world, |event: &ParentEvent| (event.child, event.old, event.new));

    world.remove_parent(child).unwrap();
    world.set_parent(child, first).unwrap();
    world.set_parent(child, second).unwrap();
    world.set_parent(second, root).unwrap();
    world.set_parent(root, child).unwrap_err();
    assert_eq!(
        take(&log),
        [(child, None, Some(first)), (child, Some(first), Some(second)), (second, None, Some(root))]
    );

    world.despawn(second).unwrap();
    assert_eq!(take(&log), [(second, Some(root), None), (child, Some(second), None)]);

    world.set_parent(child, root).unwrap();
    world.clear().unwrap();
    assert_eq!(take(&log), [(child, None, Some(root)), (child, Some(root), None)]);
}

fn listen_to_removals<T: Component + Copy>(world: &mut World) -> (Log<(Entity, Option<Entity>, T)>, Subscription) {
    let log = Log::default();
    let heard = log.clone();
    let subscription = world.subscribe_removal::<T>(move |_, removal| {
        heard.lock().unwrap().push((removal.entity, removal.parent, *removal.value));
    });
    (log, subscription)
}

#[test]
fn a_removal_handler_learns_the_parent_and_the_value() {
    let mut world = World::new();
    let [root, a, b, c, d, loner] = spawn(&mut world);
    let (log, _listening) = listen_to_removals::<Hp>(&mut world);
    for (child, parent) in [(a, root), (b, root), (c, root), (d, c)] {
        world.set_parent(child, parent).unwrap();
    }

    world.insert(a, Hp(10)).unwrap();
    world.despawn(a).unwrap();
    assert_eq!(world.remove::<Hp>(b).unwrap(), Hp(2));
    assert_eq!(take(&log), [(a, Some(root), Hp(10)), (b, Some(root), Hp(2))]);

    world.despawn_tree(root).unwrap();
    world.clear().unwrap();
    assert_eq!(take(&log), [(d, Some(c), Hp(4)), (c, Some(root), Hp(3)), (root, None, Hp(0)), (loner, None, Hp(5))]);
}

#[test]
fn a_removal_handler_gets_packed_values_once_and_only_while_subscribed() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Burning(u32);
    impl Component for Burning {
        const STORAGE: Storage = Storage::Packed;
    }
    let mut world = World::new();
    let [a, b, c] = [1, 2, 3].map(|heat| world.spawn((Burning(heat), Hp(0))));
    let (first, first_listening) = listen_to_removals::<Burning>(&mut world);
    let (second, _listening) = listen_to_removals::<Burning>(&mut world);

    world.remove::<Burning>(a).unwrap();
    drop(first_listening);
    world.despawn(b).unwrap();
    world.remove::<Hp>(c).unwrap();

    assert_eq!(take(&first), [(a, None, Burning(1))]);
    assert_eq!(take(&second), [(a, None, Burning(1)), (b, None, Burning(2))]);
}
