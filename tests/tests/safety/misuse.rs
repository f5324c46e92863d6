//! Leaked guards, and iterators and keys that lie.

use crate::kinds::{Dense, Heap, Kind, Mixed, Owning, Parts};
use crate::survey::Survey;
use crate::{ledger, serial_schedule};
use heddle_ecs::prelude::*;
use heddle_ecs::{Collected, InTurn, PackedMut};
use std::cell::Cell;
use std::cmp::Ordering;
use std::mem::forget;
use std::panic::{AssertUnwindSafe, catch_unwind};

struct Liar<I> {
    items: I,
    hint: usize,
}

impl<I: Iterator> Iterator for Liar<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.items.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.hint, Some(self.hint))
    }
}

/// A batch spawns what its iterator yields, whether the hint is too low, too high or absurd.
#[test]
fn a_lying_size_hint_changes_nothing() {
    fn spawn<B: Parts>(hint: usize, recorded: bool) -> Survey {
        let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
        let bundles = Liar { items: (0..20).map(B::new), hint };
        if recorded {
            buffer.spawn_batch(bundles);
        } else {
            assert_eq!(world.spawn_batch(bundles).len(), 20);
        }
        buffer.flush(&mut world).unwrap();
        Survey::of(&world)
    }
    let hints: &[usize] = if cfg!(miri) { &[0, 21] } else { &[0, 1, 19, 21, 1000, usize::MAX] };
    for (&hint, recorded) in hints.iter().flat_map(|hint| [(hint, false), (hint, true)]) {
        assert_eq!(spawn::<Heap>(hint, recorded), spawn::<Heap>(20, false));
        assert_eq!(spawn::<Mixed>(hint, recorded), spawn::<Mixed>(20, false));
    }
    assert_eq!(ledger::live(), 0);
}

/// A batch ends at its iterator's first `None`, wherever that falls in the table's spare room.
#[test]
fn an_iterator_that_resumes_is_not_asked_again() {
    for pause in 0..10 {
        let mut calls = 0..;
        let bundles = std::iter::from_fn(|| calls.next().filter(|&call| call != pause).map(Owning::new));
        assert_eq!(World::new().spawn_batch(bundles).len(), pause as usize);
    }
}

/// Keys that compare at random may leave any order, or make the sort panic, but every row stays whole.
#[test]
fn an_inconsistent_order_loses_no_row() {
    #[derive(PartialEq, Eq)]
    struct Fickle<'a>(&'a Cell<u64>);
    impl Ord for Fickle<'_> {
        fn cmp(&self, _: &Self) -> Ordering {
            self.0.set(Rng::from_seed(self.0.get()).next_u64());
            (self.0.get() % 3).cmp(&1)
        }
    }
    impl PartialOrd for Fickle<'_> {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }
    for count in [5, 18, 60] {
        let (mut world, state) = (World::new(), Cell::new(count.into()));
        world.spawn_batch((0..count).map(Mixed::new));
        let before = Survey::of(&world).rows;

        _ = catch_unwind(AssertUnwindSafe(|| world.sort_rows_by_key(|_: &Heap| Fickle(&state))));
        _ = catch_unwind(AssertUnwindSafe(|| world.sort_packed_by_key(|_: &Dense| Fickle(&state))));

        let mut after = Survey::of(&world).rows;
        after.sort_by_key(|row| row.id);
        assert_eq!(after, before);
    }
}

/// No borrow is given back by a destructor, so forgetting parameters and iterators changes nothing.
#[test]
#[allow(clippy::forget_non_drop, reason = "it would matter if one of them gained a destructor")]
fn forgotten_parameters_hold_nothing() {
    let (mut world, mut schedule) = (World::new(), serial_schedule());
    world.spawn_batch((0..3).map(Mixed::new));
    world.set_singleton(0u32);
    let forgetful = |mut turns: InTurn<(Query<&mut Heap>, Query<&Heap>)>,
                     view: PackedMut<Dense>,
                     mut runs: ResMut<u32>,
                     mut commands: Commands| {
        let mut first = turns.first().into_iter();
        *first.next().unwrap() = Heap::new(7);
        forget(first);
        assert_eq!(turns.second().iter().next().unwrap().value(), 7);
        commands.spawn(Heap::new(8));
        *runs += 1;
        forget((turns, view, runs, commands));
    };
    schedule.add(forgetful).unwrap();

    (0..2).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());

    assert_eq!((*world.singleton::<u32>().unwrap(), world.len()), (2, 5));
    assert_eq!(Survey::of(&world).booked(), ledger::live());
}

/// A system that forgets its collector fails from then on and says why, rather than hang.
#[test]
fn a_forgotten_collector_is_reported() {
    let (mut world, mut schedule) = (World::new(), serial_schedule());
    schedule.add(|collected: Collected<With<Heap>>| forget(collected)).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    world.spawn(Heap::new(1));

    let error = schedule.tick(&mut world, 1.0).unwrap_err();

    assert!(error.to_string().contains("mem::forget"), "{error}");
    assert_eq!(Survey::of(&world).booked(), 1);
}
