//! Destructors that panic, and types with awkward layouts.

use crate::fuse::{self, Blown};
use crate::kinds::{Heap, Kind, Parts, Plain, Tag, Wide};
use crate::survey::Survey;
use crate::{ledger, serial_schedule};
use heddle_ecs::ComponentHook;
use heddle_ecs::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

fn heaps(world: &World) -> Vec<u32> {
    world.query::<&Heap>().iter().map(Kind::value).collect()
}

/// The third of five destructors panics in `clear`; all five run once, and dropping the world runs none again.
#[test]
fn a_panic_in_clear_drops_nothing_twice() {
    let mut world = World::new();
    world.spawn_batch((0..5).map(Heap::new));

    assert_eq!(fuse::run(2..3, || world.clear().unwrap()), (5, Some(Blown(2))));

    assert!(world.is_empty());
    assert_eq!(fuse::run(0..0, || drop(world)), (0, None));
    assert_eq!(ledger::live(), 0);
}

/// A destructor panics in a despawn, an overwrite and a replay; each is done, and spawns and queries work after it.
#[test]
fn a_panicking_destructor_leaves_no_stale_row() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..4).map(Heap::new));
    let mut buffer = CommandBuffer::new();
    buffer.despawn(entities[2]).unwrap();
    let mut fail = |operation: &mut dyn FnMut(&mut World), spawned, expected: &[u32]| {
        assert_eq!(fuse::run(0..1, || operation(&mut world)), (1, Some(Blown(0))));
        world.spawn(Heap::new(spawned));
        assert_eq!(heaps(&world), expected);
        assert_eq!(ledger::live(), expected.len());
    };

    fail(&mut |world| world.despawn(entities[0]).unwrap(), 4, &[3, 1, 2, 4]);
    fail(&mut |world| world.insert(entities[1], Heap::new(10)).unwrap(), 5, &[3, 10, 2, 4, 5]);
    fail(&mut |world| buffer.flush(world).unwrap(), 6, &[3, 10, 5, 4, 6]);
}

/// A 256-aligned type and a 32-aligned tag with a destructor go through commands, growth, moves and a shrink.
#[test]
fn over_aligned_values_stay_aligned_and_drop_once() {
    assert_eq!((align_of::<Wide>(), align_of::<Tag>(), size_of::<Tag>()), (256, 32, 0));
    let (mut world, mut schedule, count) = (World::new(), serial_schedule(), if cfg!(miri) { 12 } else { 300 });
    let mut buffer = CommandBuffer::new();
    for value in 0..count {
        let entity = buffer.spawn((Wide::new(value), Tag::new(0)));
        buffer.edit(entity, move |wide: &mut Wide| assert_eq!(wide.value(), value)).unwrap();
    }
    buffer.flush(&mut world).unwrap();
    assert_eq!((Survey::of(&world).booked(), ledger::live()), (2 * count as usize, 2 * count as usize));

    let reshape = |entity: Entity, wide: &mut Wide, tag: &Tag, mut commands: Commands| match wide.value() % 3 {
        0 => commands.insert(entity, (Plain::new(tag.value()), Tag::new(0))),
        1 => commands.remove::<Tag>(entity),
        _ => commands.despawn(entity),
    };
    schedule.add(each(reshape)).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    world.shrink();

    let mut kept: Vec<_> = world.query::<&Wide>().iter().map(Kind::value).collect();
    kept.sort();
    assert_eq!(kept, Vec::from_iter((0..count).filter(|value| value % 3 != 2)));
    assert_eq!((Survey::of(&world).booked(), ledger::live()), (count as usize, count as usize));
    drop(world);
    assert_eq!(ledger::live(), 0);
}

/// A removed value's hook panics and then its destructor does, which must not abort the process.
#[test]
fn a_hook_and_a_destructor_may_both_panic_in_a_removal() {
    struct Broken;
    impl Component for Broken {
        const ON_DESTROY: Option<ComponentHook<Self>> = Some(|_, _| resume_unwind(Box::new("hook")));
    }
    impl Drop for Broken {
        fn drop(&mut self) {
            resume_unwind(Box::new("destructor"));
        }
    }
    let mut world = World::new();
    let entity = world.spawn(Broken);

    let payload = catch_unwind(AssertUnwindSafe(|| world.remove::<Broken>(entity).is_ok())).unwrap_err();

    assert_eq!(payload.downcast_ref(), Some(&"hook"));
    assert!(!world.has::<Broken>(entity));
}

/// Destructors panic with payloads whose own destructors panic.
#[test]
fn a_payload_may_panic_as_it_is_dropped() {
    struct Bomb(u8);
    impl Component for Bomb {}
    impl Drop for Bomb {
        fn drop(&mut self) {
            match self.0 {
                0 => resume_unwind(Box::new(())),
                depth => resume_unwind(Box::new(Bomb(depth - 1))),
            }
        }
    }
    let mut world = World::new();
    world.spawn_batch((0..3).map(|_| (Bomb(1), Heap::new(0))));

    let first = catch_unwind(AssertUnwindSafe(|| world.clear())).unwrap_err();

    assert_eq!((world.len(), ledger::live()), (0, 0));
    assert!(catch_unwind(AssertUnwindSafe(|| drop(first))).is_err());
}
