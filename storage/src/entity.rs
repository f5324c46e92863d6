//! Handles to entities, and the masks that entities and systems carry.

use std::fmt;
use std::num::NonZeroU32;

/// A handle to an entity: a slot, and the version of that slot.
///
/// It is 8 bytes, as is `Option<Entity>`. Once the entity is despawned the handle stays dead, even when its slot is
/// used again. It means something only in the world that made it. Handles are ordered by slot, then version.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// let mut world = World::new();
/// let orc = world.spawn(());
/// world.despawn(orc)?;
///
/// let elf = world.spawn(());
/// assert_eq!(elf.slot(), orc.slot());
/// assert!(world.is_alive(elf) && !world.is_alive(orc));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity {
    pub(crate) slot: u32,
    pub(crate) version: NonZeroU32,
}

impl Entity {
    /// The handle that is never alive, in any world.
    pub const NULL: Self = Self { slot: u32::MAX, version: NonZeroU32::MAX };

    /// The slot. No two living entities of a world share one, and slots are reused, so it can index a dense array.
    #[inline]
    pub const fn slot(self) -> u32 {
        self.slot
    }

    /// How many entities have held the slot, this one included.
    #[inline]
    pub const fn version(self) -> u32 {
        self.version.get()
    }

    /// The raw id: the version in the high half, the slot in the low. `World::entity_from_raw` turns it back.
    #[inline]
    pub const fn to_raw(self) -> u64 {
        (self.version.get() as u64) << 32 | self.slot as u64
    }

    pub(crate) fn from_raw(raw: u64) -> Option<Self> {
        Some(Self { slot: raw as u32, version: NonZeroU32::new((raw >> 32) as u32)? })
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.slot as usize
    }
}

/// [`Entity::NULL`].
impl Default for Entity {
    fn default() -> Self {
        Self::NULL
    }
}

/// Slot and version, as in `7v2`.
impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::NULL { f.write_str("null") } else { write!(f, "{}v{}", self.slot, self.version) }
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A set of 64 layers. A filter selects the entities, and a run the systems, whose mask shares a layer with its own.
///
/// ```
/// # use heddle_ecs::{SpawnOptions, prelude::*};
/// const GROUND: Mask = Mask::new(0b01);
/// const AIR: Mask = Mask::new(0b10);
///
/// let mut world = World::new();
/// world.spawn_as(SpawnOptions::new().mask(GROUND), ())?;
/// let plane = world.spawn_as(SpawnOptions::new().mask(AIR), ())?;
///
/// let flying = Filter::new().mask(AIR);
/// assert!(world.query::<Entity>().matching(&flying).iter().eq([plane]));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mask(u64);

impl Mask {
    /// Every layer: the mask that entities, systems and runs have by default.
    pub const ALL: Self = Self(u64::MAX);
    /// No layer.
    pub const NONE: Self = Self(0);

    /// The layers whose bits are set.
    pub const fn new(bits: u64) -> Self {
        Self(bits)
    }

    /// One bit a layer.
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// Whether the two share a layer.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// [`Mask::ALL`].
impl Default for Mask {
    fn default() -> Self {
        Self::ALL
    }
}

impl std::ops::BitOr for Mask {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Mask {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl std::ops::Not for Mask {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mask({:#x})", self.0)
    }
}
