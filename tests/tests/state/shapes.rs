//! Types in every representation that serde has, and seeded values of them.

use heddle_ecs::{Entity, Mask};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Debug;
use std::hash::Hash;
use std::net::Ipv4Addr;

/// Rolls values. The same seed with other `entities` gives the same value with those in place of the first.
pub struct Dice<'a> {
    state: u64,
    entities: &'a [Entity],
    /// How many more nodes a tree may get.
    nodes_left: u32,
}

impl<'a> Dice<'a> {
    pub fn new(seed: u64, entities: &'a [Entity]) -> Self {
        Self { state: seed << 20, entities, nodes_left: 30 }
    }

    fn bits(&mut self) -> u64 {
        self.state += 1;
        xxhash_rust::xxh3::xxh3_64(&self.state.to_le_bytes())
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn roll<T: Shape>(&mut self) -> T {
        T::roll(self)
    }

    fn several<T: Shape, C: FromIterator<T>>(&mut self) -> C {
        (0..self.below(3)).map(|_| self.roll()).collect()
    }
}

pub trait Shape: Clone + Debug + PartialEq + Send + Sync + Serialize + DeserializeOwned + 'static {
    fn roll(dice: &mut Dice<'_>) -> Self;
}

macro_rules! shapes {
    ($dice:ident: $([$($generics:tt)*] $T:ty => $roll:expr;)*) => {$(
        impl<$($generics)*> Shape for $T {
            fn roll($dice: &mut Dice<'_>) -> Self {
                $roll
            }
        }
    )*};
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Newtype<T>(pub T);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "T: Shape")]
pub struct Record<T> {
    always: T,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sometimes: Vec<T>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum External<T> {
    Unit,
    Newtype(T),
    Tuple(T, u64),
    Struct { field: T },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub enum Internal<T> {
    Unit,
    Struct { field: T },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "with")]
pub enum Adjacent<T> {
    Unit,
    Newtype(T),
    Tuple(T, u64),
    Struct { field: T },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Untagged<A, B> {
    First(A),
    Second(B),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "T: Shape")]
pub struct Flattened<T> {
    own: u64,
    #[serde(flatten)]
    rest: Record<T>,
}

/// Any of the representations inside any other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tree {
    Entity(Entity),
    Mask(Mask),
    Address(Ipv4Addr),
    Float(f32),
    Wide(i128),
    Options(Option<Option<Unit>>),
    ByNumber(BTreeMap<u64, Tree>),
    ByEntity(HashMap<Entity, Tree>),
    External(Box<External<Tree>>),
    Internal(Box<Internal<Tree>>),
    Adjacent(Box<Adjacent<Tree>>),
    Untagged(Box<Untagged<u64, Tree>>),
    Flattened(Box<Flattened<Tree>>),
}

fn tree(dice: &mut Dice<'_>) -> Tree {
    dice.nodes_left = dice.nodes_left.saturating_sub(1);
    match dice.below(if dice.nodes_left == 0 { 6 } else { 13 }) {
        0 => Tree::Entity(dice.roll()),
        1 => Tree::Mask(dice.roll()),
        2 => Tree::Address(dice.roll()),
        3 => Tree::Float(dice.roll()),
        4 => Tree::Wide(dice.roll()),
        5 => Tree::Options(dice.roll()),
        6 => Tree::ByNumber(dice.several::<(u64, Tree), _>()),
        7 => Tree::ByEntity(dice.roll()),
        8 => Tree::External(Box::new(dice.roll())),
        9 => Tree::Internal(Box::new(dice.roll())),
        10 => Tree::Adjacent(Box::new(dice.roll())),
        11 => Tree::Untagged(Box::new(dice.roll())),
        _ => Tree::Flattened(Box::new(dice.roll())),
    }
}

shapes! { dice:
    [] () => _ = dice;
    [] Unit => { _ = dice; Unit };
    [] u64 => dice.pick(&[0, 7, 1 << 32, (1 << 32) + 1, u64::MAX]);
    [] i128 => dice.pick(&[0, -1, i128::MAX]);
    [] f32 => f32::from_bits(dice.bits() as u32 & !(1 << 30));
    [] String => dice.pick(&["", "null", "0v1", "$explicit", "line\n\u{1b}é"]).to_owned();
    [] Entity => if dice.below(5) == 0 { Entity::NULL } else { dice.pick(dice.entities) };
    [] Mask => Mask::new(dice.roll());
    [] Ipv4Addr => Ipv4Addr::from_bits(dice.bits() as u32);
    [] Tree => tree(dice);
    [T: Shape] Option<T> => if dice.below(3) == 0 { None } else { Some(dice.roll()) };
    [T: Shape] Vec<T> => dice.several::<T, _>();
    [T: Shape + Eq + Hash] HashSet<T> => dice.several::<T, _>();
    [K: Shape + Eq + Hash, V: Shape] HashMap<K, V> => dice.several::<(K, V), _>();
    [A: Shape, B: Shape] (A, B) => (dice.roll(), dice.roll());
    [T: Shape] Newtype<T> => Newtype(dice.roll());
    [T: Shape] Record<T> => Record { always: dice.roll(), sometimes: dice.roll() };
    [T: Shape] Flattened<T> => Flattened { own: dice.roll(), rest: dice.roll() };
    [T: Shape] Internal<T> => if dice.below(3) == 0 { Internal::Unit } else { Internal::Struct { field: dice.roll() } };
    [A: Shape, B: Shape] Untagged<A, B> =>
        if dice.below(2) == 0 { Untagged::First(dice.roll()) } else { Untagged::Second(dice.roll()) };
    [T: Shape] External<T> => match dice.below(4) {
        0 => External::Unit,
        1 => External::Newtype(dice.roll()),
        2 => External::Tuple(dice.roll(), dice.roll()),
        _ => External::Struct { field: dice.roll() },
    };
    [T: Shape] Adjacent<T> => match dice.below(4) {
        0 => Adjacent::Unit,
        1 => Adjacent::Newtype(dice.roll()),
        2 => Adjacent::Tuple(dice.roll(), dice.roll()),
        _ => Adjacent::Struct { field: dice.roll() },
    };
}
