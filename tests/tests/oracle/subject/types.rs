//! The components, relations, singletons and events that stand for a program's numbers, and their registry.

use crate::program::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentHook, DeferredEntity, HookContext, Keyed, Located, OnTargetGone, ParentEvent};
use heddle_ecs::{Relation, Requirement, Scatter, ScopedTo, Space, StateHash, Targets};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, LazyLock, Mutex};

#[derive(Clone, PartialEq, StateHash, Serialize, Deserialize)]
pub struct Value<const KIND: Kind>(pub u64);
#[derive(Clone, StateHash, Serialize, Deserialize)]
pub struct Tag<const KIND: Kind>;
#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "reference", hashed, saved)]
pub struct Reference(pub Entity);
#[derive(Clone, PartialEq, StateHash, Serialize, Deserialize)]
pub struct Weight<const TIE: Tie>(pub f32);

#[derive(Clone, PartialEq, StateHash, Serialize, Deserialize)]
pub struct Phase(pub u64);
#[derive(Clone, StateHash, Serialize, Deserialize)]
pub struct Shared<const INDEX: usize>(pub u64);
#[derive(Clone, StateHash, Serialize, Deserialize)]
pub struct Event(pub u64);
#[derive(Clone, Copy)]
pub struct Baton(pub Option<DeferredEntity>);

impl<const KIND: Kind> Component for Value<KIND> {
    const STORAGE: Storage = if KIND == 3 { Storage::Packed } else { Storage::Table };
}

impl Component for Tag<TAG> {}

impl Component for Tag<HOOKED> {
    const STORAGE: Storage = Storage::Packed;
    const ON_CREATE: Option<ComponentHook<Self>> = Some(|_, context| note_hook(context, true));
    const ON_DESTROY: Option<ComponentHook<Self>> = Some(|_, context| note_hook(context, false));
}

fn note_hook(context: &HookContext<'_>, is_created: bool) {
    if let Some(notes) = context.singleton::<Notes>() {
        notes.add("hook", vec![context.entity().to_raw(), u64::from(is_created)]);
    }
}

impl Component for Tag<DEMANDING> {
    const REQUIRES: &[Requirement] =
        &[Requirement::with(|| Value::<2>(DEFAULT_BITS)), Requirement::with(|| Value::<3>(DEFAULT_BITS))];
}

impl<const TIE: Tie> Relation for Weight<TIE> {
    const TARGETS: Targets = if TIE == PAIRING || TIE == CHAINING { Targets::One } else { Targets::Many };
    const ON_TARGET_GONE: OnTargetGone = if TIE == CASCADING { OnTargetGone::Despawn } else { OnTargetGone::Unlink };
    const SYMMETRIC: bool = TIE == PAIRING;
    const ACYCLIC: bool = TIE == CHAINING;
}

impl Located for Value<2> {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        point(self.0)
    }
}

impl Keyed for Value<2> {
    type Key = u64;

    fn key(&self) -> u64 {
        key(self.0)
    }
}

/// A component that the model holds as one number.
pub trait Bits {
    fn new(bits: u64) -> Self;
    fn bits(&self) -> u64;
}

impl<const KIND: Kind> Bits for Value<KIND> {
    fn new(bits: u64) -> Self {
        Self(bits)
    }

    fn bits(&self) -> u64 {
        self.0
    }
}

impl<const KIND: Kind> Bits for Tag<KIND> {
    fn new(_: u64) -> Self {
        Self
    }

    fn bits(&self) -> u64 {
        0
    }
}

impl Bits for ScopedTo<Phase> {
    fn new(bits: u64) -> Self {
        Self(Phase(bits % PHASES))
    }

    fn bits(&self) -> u64 {
        self.0.0
    }
}

impl Bits for Reference {
    fn new(_: u64) -> Self {
        unreachable!("only the prefab makes references")
    }

    fn bits(&self) -> u64 {
        self.0.to_raw()
    }
}

/// Evaluates `$body` with `$T` as the type that `$number` stands for.
macro_rules! with_type {
    ($number:expr, $T:ident, $body:expr, $($case:literal $Type:ty),*) => {
        match $number {
            $($case => {
                type $T = $Type;
                $body
            })*
            _ => unreachable!(),
        }
    };
}

macro_rules! with_value {
    ($kind:expr, $T:ident => $body:expr) => {
        with_type!($kind, $T, $body, 0 Value<0>, 1 Value<1>, 2 Value<2>, 3 Value<3>)
    };
}

macro_rules! with_kind {
    ($kind:expr, $T:ident => $body:expr) => {
        with_type!(
            $kind, $T, $body, 0 Value<0>, 1 Value<1>, 2 Value<2>, 3 Value<3>, 4 Tag<4>, 5 Tag<5>, 6 Tag<6>,
            7 heddle_ecs::ScopedTo<Phase>, 8 Reference
        )
    };
}

macro_rules! with_tie {
    ($tie:expr, $T:ident => $body:expr) => {
        with_type!($tie, $T, $body, 0 Weight<0>, 1 Weight<1>, 2 Weight<2>, 3 Weight<3>)
    };
}

type Note = (String, Vec<u64>);

/// What systems, hooks and handlers saw in one world, each under its own name.
#[derive(Clone, Default)]
pub struct Notes {
    modelled: Arc<Mutex<Vec<Note>>>,
    unmodelled: Arc<Mutex<Vec<Note>>>,
}

impl Notes {
    pub fn add(&self, name: &str, seen: Vec<u64>) {
        self.modelled.lock().unwrap().push((name.to_owned(), seen));
    }

    /// For what the model leaves open, such as the bits of a float sum. All runs must still agree on it.
    pub fn add_unmodelled(&self, name: &str, seen: Vec<u64>) {
        self.unmodelled.lock().unwrap().push((name.to_owned(), seen));
    }

    /// Takes the notes of both kinds.
    pub fn take(&self) -> [Vec<Note>; 2] {
        [&self.modelled, &self.unmodelled].map(|notes| std::mem::take(&mut *notes.lock().unwrap()))
    }
}

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::new();
    for kind in 0..VALUE_KINDS {
        with_value!(kind, T => _ = registry.component::<T>(&format!("value {kind}")).hashed().saved());
    }
    registry.component::<Tag<TAG>>("tag").hashed().saved();
    registry.component::<Tag<HOOKED>>("hooked").hashed().saved();
    registry.component::<Tag<DEMANDING>>("demanding").hashed().saved();
    registry.add::<Reference>();
    for tie in 0..TIES {
        with_tie!(tie, T => _ = registry.relation::<T>(&format!("tie {tie}")).hashed().saved());
    }
    registry.state::<Phase>("phase").hashed().saved();
    registry.singleton::<Shared<0>>("shared 0").hashed().saved();
    registry.singleton::<Shared<1>>("shared 1").hashed().saved();
    registry.singleton::<Scatter<f32>>("flows").hashed().saved();
    registry.singleton::<Space<Value<2>>>("space").hashed().saved();
    registry.event::<Event>("event").hashed().saved();
    registry.event::<ParentEvent>("linked").hashed().saved();
    registry.leave_out::<Notes>().leave_out::<Baton>();
    registry
});
