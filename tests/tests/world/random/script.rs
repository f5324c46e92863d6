//! What a random script can say.

use crate::support::*;
use heddle_ecs::ComponentType;
use heddle_ecs::prelude::*;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// A component type. `Hp` and `Fly` are packed; `Sel` and `Fly` are tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Pos,
    Vel,
    Hp,
    Sel,
    Fly,
}

pub const KINDS: [Kind; 5] = [Kind::Pos, Kind::Vel, Kind::Hp, Kind::Sel, Kind::Fly];

/// Calls a generic function with the type of a [`Kind`].
macro_rules! with_type {
    ($kind:expr, $function:ident($($argument:expr),*)) => {
        match $kind {
            Kind::Pos => $function::<Pos>($($argument),*),
            Kind::Vel => $function::<Vel>($($argument),*),
            Kind::Hp => $function::<Hp<PACKED>>($($argument),*),
            Kind::Sel => $function::<Sel>($($argument),*),
            Kind::Fly => $function::<Fly>($($argument),*),
        }
    };
}
pub(super) use with_type;

impl Kind {
    pub fn is_tag(self) -> bool {
        matches!(self, Self::Sel | Self::Fly)
    }

    pub fn component_type(self) -> ComponentType {
        fn of<T: Component>() -> ComponentType {
            ComponentType::of::<T>()
        }
        with_type!(self, of())
    }
}

/// A bundle type, whose values are made from a number.
#[derive(Clone, Copy)]
pub struct Shape {
    pub kinds: &'static [Kind],
    pub spawn: fn(std::ops::Range<u32>, Log<Entity>) -> Step,
    pub insert: fn(Entity, u32) -> Step,
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.kinds.fmt(f)
    }
}

fn any_shape() -> impl Strategy<Value = Shape> {
    macro_rules! shape {
        ([$($kind:ident),*], $make:expr) => {
            Shape {
                kinds: &[$(Kind::$kind),*],
                spawn: |numbers, spawned| spawning(numbers.map(scramble).map($make).collect(), spawned),
                insert: |entity, number| step!(insert(entity, $make(scramble(number)))),
            }
        };
    }
    select(vec![
        shape!([], |_| ()),
        shape!([Pos], Pos),
        shape!([Vel], Vel),
        shape!([Hp], Hp::<PACKED>),
        shape!([Sel], |_| Sel),
        shape!([Fly], |_| Fly),
        shape!([Pos, Vel], |n| (Pos(n), Vel(n))),
        shape!([Hp, Pos], |n| (Hp::<PACKED>(n), Pos(n))),
        shape!([Vel, Sel, Fly], |n| (Vel(n), Sel, Fly)),
        shape!([Pos, Vel, Hp, Fly], |n| (Pos(n), Vel(n), Hp::<PACKED>(n), Fly)),
    ])
}

/// Gives sorts something to do, ties included.
fn scramble(number: u32) -> u32 {
    number * 37 % 23
}

/// What can be done to one entity.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Insert(Shape),
    Remove(Kind),
    Edit(Kind),
    Announce(Kind),
    SetMask(u64),
    SetEnabled(bool),
    Despawn,
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Spawn(Shape, u32),
    /// On one of the entities that lived when the round began.
    Act(Index, Action),
    /// Borrows this type mutably on every enabled entity that has `Fly`, in a parallel loop.
    Sweep(Kind),
    SortRows,
    SortPacked,
    Shrink,
    Clear,
}

/// Operations that are applied together, after which the test looks at the world.
#[derive(Clone, Debug)]
pub struct Round {
    pub ops: Vec<Op>,
    /// Whether collectors flush, and rarely-run systems run, after this round.
    pub flush: bool,
}

/// Scripts whose spawns make at most `crowd` entities at a time.
pub fn any_script(crowd: u32) -> impl Strategy<Value = Vec<Round>> {
    let kind = || select(&KINDS[..]);
    let action = prop_oneof![
        6 => any_shape().prop_map(Action::Insert),
        5 => kind().prop_map(Action::Remove),
        5 => kind().prop_map(Action::Edit),
        1 => kind().prop_map(Action::Announce),
        2 => (0..4u64).prop_map(Action::SetMask),
        2 => prop::bool::weighted(0.6).prop_map(Action::SetEnabled),
        2 => Just(Action::Despawn),
    ];
    let op = prop_oneof![
        16 => (any_shape(), 1..=crowd).prop_map(|(shape, count)| Op::Spawn(shape, count)),
        160 => (any::<Index>(), action).prop_map(|(target, action)| Op::Act(target, action)),
        6 => kind().prop_map(Op::Sweep),
        6 => Just(Op::SortRows),
        4 => Just(Op::SortPacked),
        4 => Just(Op::Shrink),
        1 => Just(Op::Clear),
    ];
    let round = (prop::collection::vec(op, 0..12), prop::bool::weighted(0.4));
    prop::collection::vec(round.prop_map(|(ops, flush)| Round { ops, flush }), 1..25)
}
