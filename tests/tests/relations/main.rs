//! Relations: edges against a plain list, cascades, walks, filters, changes, systems and state.

mod cascades;
mod changes;
mod filters;
mod lists;
mod memory;
mod panics;
#[cfg(feature = "shard")]
mod shards;
mod state;
mod systems;
mod walks;

use heddle_ecs::prelude::*;
use heddle_ecs::{OnTargetGone, Relation, Targets, state_hash};
use serde::{Deserialize, Serialize};

/// A relation whose data is one number.
trait Numbered: Relation + Copy {
    fn new(number: u32) -> Self;
    fn number(self) -> u32;
}

macro_rules! relations {
    ($($Name:ident { $($rules:tt)* })*) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
            struct $Name(u32);
            state_hash!($Name(number));

            impl Relation for $Name { $($rules)* }

            impl Numbered for $Name {
                fn new(number: u32) -> Self {
                    Self(number)
                }

                fn number(self) -> u32 {
                    self.0
                }
            }
        )*

        fn registry() -> Registry {
            let mut registry = Registry::new();
            registry.component::<Hp>("hp").hashed().saved();
            registry.component::<Ammo>("ammo").hashed().saved();
            $(registry.relation::<$Name>(stringify!($Name)).hashed().saved();)*
            registry
        }
    };
}

relations! {
    Likes {}
    MemberOf { const TARGETS: Targets = Targets::One; }
    Needs { const ON_TARGET_GONE: OnTargetGone = OnTargetGone::Despawn; }
    Knows { const SYMMETRIC: bool = true; }
    Married { const SYMMETRIC: bool = true; const TARGETS: Targets = Targets::One; }
    Twin { const SYMMETRIC: bool = true; const ON_TARGET_GONE: OnTargetGone = OnTargetGone::Despawn; }
    After { const ACYCLIC: bool = true; }
    ReportsTo { const ACYCLIC: bool = true; const TARGETS: Targets = Targets::One; }
    Wired { const ACYCLIC: bool = true; const SYMMETRIC: bool = true; }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Hp(u32);
impl Component for Hp {}
state_hash!(Hp(points));

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Ammo(u32);
impl Component for Ammo {}
state_hash!(Ammo(rounds));

/// Entities whose `Hp` is their place in the array.
fn spawn<const N: usize>(world: &mut World) -> [Entity; N] {
    std::array::from_fn(|index| world.spawn(Hp(index as u32)))
}

/// Every edge of `R`, in order.
fn edges<R: Numbered>(world: &World) -> Vec<(Entity, Entity, u32)> {
    world.related::<R>().iter().map(|(source, target, data)| (source, target, data.number())).collect()
}

/// A fixed stream of numbers.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// Asserts that `result` is an error whose message holds `words`.
#[track_caller]
fn fails_with<T: std::fmt::Debug, E: std::fmt::Display>(result: Result<T, E>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}
