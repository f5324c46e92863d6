//! A component type with its Rust type erased.

use super::{Component, HookContext, Requirement, Storage};
use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::fmt;
use std::hash::{Hash, Hasher};

/// A component type's number in one store. Numbers follow first use, so they must never reach a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub(crate) u32);

impl ComponentId {
    /// Stands for a type that the store has not met. No table holds it.
    pub(crate) const UNKNOWN: Self = Self(u32::MAX);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Takes a pointer to a live value of the described type.
pub(crate) type ErasedHook = unsafe fn(*mut u8, &mut HookContext<'_>);

/// All that a [`ComponentType`] knows. It is made at compile time.
struct Info {
    id: fn() -> TypeId,
    name: fn() -> &'static str,
    layout: Layout,
    storage: Storage,
    drop: Option<unsafe fn(*mut u8)>,
    on_create: Option<ErasedHook>,
    requires: &'static [Requirement],
    on_destroy: Option<ErasedHook>,
}

/// A component type as a value, for code that does not know its types until it runs.
#[derive(Clone, Copy)]
pub struct ComponentType(&'static Info);

impl ComponentType {
    /// Describes `T`.
    #[inline]
    pub const fn of<T: Component>() -> Self {
        Self(
            &const {
                Info {
                    id: TypeId::of::<T>,
                    name: type_name::<T>,
                    layout: Layout::new::<T>(),
                    storage: T::STORAGE,
                    requires: T::REQUIRES,
                    drop: if std::mem::needs_drop::<T>() { Some(drop_value::<T>) } else { None },
                    on_create: if T::ON_CREATE.is_some() { Some(run_hook::<T, true>) } else { None },
                    on_destroy: if T::ON_DESTROY.is_some() { Some(run_hook::<T, false>) } else { None },
                }
            },
        )
    }

    /// The Rust type's id.
    #[inline]
    pub fn id(self) -> TypeId {
        (self.0.id)()
    }

    /// The Rust type's full name, as [`type_name`] gives it.
    pub fn name(self) -> &'static str {
        (self.0.name)()
    }

    /// The size of one value, in bytes.
    #[inline]
    pub fn size(self) -> usize {
        self.0.layout.size()
    }

    #[inline]
    pub(crate) fn align(self) -> usize {
        self.0.layout.align()
    }

    /// Where the values are kept.
    #[inline]
    pub fn storage(self) -> Storage {
        self.0.storage
    }

    /// The type's [`Component::REQUIRES`].
    #[inline]
    #[doc(hidden)]
    pub fn requirements(self) -> &'static [Requirement] {
        self.0.requires
    }

    /// Drops the value that it is pointed at. `None` if dropping does nothing.
    #[inline]
    pub(crate) fn destructor(self) -> Option<unsafe fn(*mut u8)> {
        self.0.drop
    }

    #[inline]
    pub(crate) fn on_create(self) -> Option<ErasedHook> {
        self.0.on_create
    }

    #[inline]
    pub(crate) fn on_destroy(self) -> Option<ErasedHook> {
        self.0.on_destroy
    }
}

/// # Safety
/// `value` points to a live `T`, which is not used again.
unsafe fn drop_value<T>(value: *mut u8) {
    // SAFETY: the value is a live `T`, and the caller gives it up.
    unsafe { value.cast::<T>().drop_in_place() }
}

/// # Safety
/// `value` points to a live `T` that nothing else accesses.
unsafe fn run_hook<T: Component, const CREATE: bool>(value: *mut u8, context: &mut HookContext<'_>) {
    if let Some(hook) = if CREATE { T::ON_CREATE } else { T::ON_DESTROY } {
        // SAFETY: the value is a live `T` that nothing else accesses during the call.
        hook(unsafe { &mut *value.cast() }, context);
    }
}

impl PartialEq for ComponentType {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for ComponentType {}

impl Hash for ComponentType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id().hash(state);
    }
}

impl fmt::Debug for ComponentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
