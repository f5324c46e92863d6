//! When an entity is a collector's member, and when it counts as changed, under each flag.

use crate::support::*;
use Act::{Start, Stop, Write};
use Listed::{Entered, Left, Nowhere};
use heddle_ecs::Timing::{Immediate, Lazy};
use heddle_ecs::prelude::*;
use heddle_ecs::{ChangedOn, CollectorOptions, Timing};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Act {
    Start,
    Stop,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Listed {
    Entered,
    Left,
    Nowhere,
}

const IN: bool = true;
const OUT: bool = false;

fn on_pos() -> CollectorOptions {
    CollectorOptions::new(Filter::new().all_of::<Pos>())
}

/// Plays `acts` on one entity, which begins as a member unless it first starts to match. Returns whether it is a
/// member after each act, and the lists of the flush that follows.
fn act_out(route: &Route, options: CollectorOptions, acts: &[Act]) -> (Entity, Vec<bool>, Lists) {
    let mut world = World::new();
    let e = if acts[0] == Start { world.spawn(()) } else { world.spawn(Pos(0)) };
    let mut watch = Watch::settled(route, &mut world, options);
    watch.flush(&mut world);
    let mut membership = Vec::new();
    for act in acts {
        match act {
            Start => play!(route, &mut world, insert(e, Pos(0))),
            Stop => play!(route, &mut world, remove::<Pos>(e)),
            Write => play!(route, &mut world, edit::<Pos>(e, |pos| pos.0 += 1)),
        };
        let lists = watch.peek(&mut world);
        assert_eq!(lists, Lists::quiet(&lists.members), "only a flush publishes");
        membership.push(lists.members == [e]);
    }
    let lists = watch.flush(&mut world);
    assert_eq!(lists.members, Vec::from_iter(world.has::<Pos>(e).then_some(e)));
    (e, membership, lists)
}

/// For starting, stopping, starting then stopping, and stopping then starting: membership after each act, and the list.
fn assert_membership(add: Timing, remove: Timing, expected: [(&[bool], Listed); 4]) {
    let stories: [&[Act]; 4] = [&[Start], &[Stop], &[Start, Stop], &[Stop, Start]];
    for route in routes() {
        for (acts, (membership, listed)) in stories.into_iter().zip(expected) {
            let (e, found, lists) = act_out(&route, on_pos().enter_timing(add).leave_timing(remove), acts);
            assert_eq!(found, membership, "{acts:?}");
            assert_eq!(lists.entered, Vec::from_iter((listed == Entered).then_some(e)), "{acts:?}");
            assert_eq!(lists.left, Vec::from_iter((listed == Left).then_some(e)), "{acts:?}");
        }
    }
}

/// With no lazy flag, members follow each change at once.
#[test]
fn immediate() {
    let expected: [(&[bool], _); 4] = [(&[IN], Entered), (&[OUT], Left), (&[IN, OUT], Left), (&[OUT, IN], Entered)];
    assert_membership(Immediate, Immediate, expected);
}

/// With lazy add, an entity joins at the flush and leaves at once; one that comes and goes between is never listed.
#[test]
fn lazy_add() {
    let expected: [(&[bool], _); 4] =
        [(&[OUT], Entered), (&[OUT], Left), (&[OUT, OUT], Nowhere), (&[OUT, OUT], Entered)];
    assert_membership(Lazy, Immediate, expected);
}

/// With lazy remove, an entity joins at once and leaves at the flush.
#[test]
fn lazy_remove() {
    assert_membership(Immediate, Lazy, [(&[IN], Entered), (&[IN], Left), (&[IN, IN], Left), (&[IN, IN], Entered)]);
}

/// With both, which is the default, members change only at a flush.
#[test]
fn lazy_add_and_remove() {
    assert_membership(Lazy, Lazy, [(&[OUT], Entered), (&[IN], Left), (&[OUT, OUT], Nowhere), (&[IN, IN], Entered)]);
    assert_eq!(on_pos(), on_pos().enter_timing(Lazy).leave_timing(Lazy));
}

const STORIES: [&[Act]; 6] = [&[Start], &[Write], &[Stop], &[Write, Stop], &[Start, Write], &[Stop, Start]];

/// Of [`STORIES`], those in `expected` put the entity in the changed list, whatever the timing.
fn assert_changed(options: CollectorOptions, expected: &[&[Act]]) {
    for route in routes() {
        for (timing, acts) in [Lazy, Immediate].into_iter().flat_map(|timing| STORIES.map(|acts| (timing, acts))) {
            let (e, _, lists) = act_out(&route, options.clone().enter_timing(timing).leave_timing(timing), acts);
            assert_eq!(lists.changed, Vec::from_iter(expected.contains(&acts).then_some(e)), "{timing:?} {acts:?}");
        }
    }
}

/// With no cause chosen, nothing is ever changed.
#[test]
fn changed_on_nothing() {
    assert_changed(on_pos().changed_on(ChangedOn::NOTHING), &[]);
}

/// On revision, a write counts unless the entity then leaves.
#[test]
fn changed_on_revision() {
    assert_changed(on_pos().changed_on(ChangedOn::REVISION), &[&[Write], &[Start, Write]]);
}

/// On matching, entering counts, and a write alone does not.
#[test]
fn changed_on_matching() {
    assert_changed(on_pos().changed_on(ChangedOn::MATCHING), &[&[Start], &[Start, Write], &[Stop, Start]]);
}

/// On leaving, leaving counts unless the entity comes back.
#[test]
fn changed_on_leaving() {
    assert_changed(on_pos().changed_on(ChangedOn::LEAVING), &[&[Stop], &[Write, Stop]]);
}

/// By default, entering and writing both count.
#[test]
fn changed_by_default() {
    assert_changed(on_pos(), &[&[Start], &[Write], &[Start, Write], &[Stop, Start]]);
}
