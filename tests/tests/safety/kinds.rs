//! One component type for each way that storage treats a value.

use crate::fuse::user_code;
use crate::ledger::{Counted, Owned};
use heddle_ecs::prelude::*;
use heddle_ecs::{Bundle, ComponentHook};

/// What a model must know of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Traits {
    pub name: &'static str,
    pub is_packed: bool,
    pub is_tag: bool,
    pub is_booked: bool,
}

/// A bundle of kinds, all made from one number.
pub trait Parts: Bundle {
    const TRAITS: &[Traits];

    fn new(value: u32) -> Self;
}

pub trait Kind: Component + Parts {
    /// The number that it was made from, or 0 for a tag. It fails on a misplaced, torn or dropped value.
    fn value(&self) -> u32;
}

/// Plain data in which every byte depends on the number, so a partial copy shows.
pub struct Bytes<const N: usize>([u8; N]);

impl<const N: usize> Bytes<N> {
    fn new(value: u32) -> Self {
        Self(std::array::from_fn(|at| (value >> (at % 2 * 8)) as u8 ^ at as u8))
    }

    fn get(&self) -> u32 {
        let value = u32::from(self.0[0]) | u32::from(self.0[1] ^ 1) << 8;
        assert_eq!(self.0, Self::new(value).0, "a value is torn");
        value
    }
}

fn hook<K: Kind>(value: &mut K, _: &mut heddle_ecs::HookContext<'_>) {
    value.value();
    user_code();
}

macro_rules! kinds {
    ($($(#[$layout:meta])? $Name:ident($Inner:ty): $storage:ident, $hook:expr;)*) => {$(
        $(#[$layout])?
        pub struct $Name($Inner);

        impl Component for $Name {
            const STORAGE: Storage = Storage::$storage;
            const ON_CREATE: Option<ComponentHook<Self>> = $hook;
            const ON_DESTROY: Option<ComponentHook<Self>> = $hook;
        }

        impl Parts for $Name {
            const TRAITS: &[Traits] = &[Traits {
                name: stringify!($Name),
                is_packed: matches!(Self::STORAGE, Storage::Packed),
                is_tag: size_of::<Self>() == 0,
                is_booked: std::mem::needs_drop::<Self>(),
            }];

            fn new(value: u32) -> Self {
                Self(<$Inner>::new(value))
            }
        }

        impl Kind for $Name {
            fn value(&self) -> u32 {
                // The optimiser takes a reference's alignment for granted.
                assert!(std::hint::black_box(std::ptr::from_ref(self)).is_aligned(), "a value is misaligned");
                self.0.get()
            }
        }
    )*};
}

// The plain sizes fall into each of the ranges that storage copies in its own way.
kinds! {
    Three(Bytes<3>): Table, None;
    Seven(Bytes<7>): Table, None;
    Plain(Bytes<29>): Table, None;
    Heap(Owned): Table, None;
    #[repr(align(256))] Wide(Owned): Table, None;
    #[repr(align(32))] Tag(Counted): Table, None;
    Hooked(Owned): Table, Some(hook);
    DensePlain(Bytes<13>): Packed, None;
    #[repr(align(128))] Dense(Owned): Packed, None;
    DenseTag(Counted): Packed, None;
    DenseHooked(Owned): Packed, Some(hook);
}

/// An array of `function::<K>` for every kind.
macro_rules! for_kinds {
    ($function:ident) => {{
        use $crate::kinds::*;
        [
            $function::<Three>,
            $function::<Seven>,
            $function::<Plain>,
            $function::<Heap>,
            $function::<Wide>,
            $function::<Tag>,
            $function::<Hooked>,
            $function::<DensePlain>,
            $function::<Dense>,
            $function::<DenseTag>,
            $function::<DenseHooked>,
        ]
    }};
}
pub(crate) use for_kinds;

macro_rules! bundles {
    ($($Name:ident = ($($Kind:ident),*);)*) => {$(
        pub type $Name = ($($Kind,)*);

        impl Parts for $Name {
            const TRAITS: &[Traits] = &[$($Kind::TRAITS[0]),*];

            fn new(value: u32) -> Self {
                ($($Kind::new(value),)*)
            }
        }
    )*};
}

bundles! {
    AllPlain = (Seven, Plain, Three);
    Owning = (Wide, Plain, Tag, Heap);
    Mixed = (Dense, Heap, DenseTag, DensePlain);
    Eventful = (Hooked, Heap, DenseHooked, Wide, Tag, Dense);
}
