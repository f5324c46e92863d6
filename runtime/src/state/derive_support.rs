//! All that derived code names. It is exported as `__private`, and any release may change it.

use crate::system::param::SystemParam;
use std::any::Any;

pub use crate::state::{Register, Registered, Registry, StateHash, StateHasher};
pub use crate::system::param::ParamFields;
pub use heddle_storage::{
    Bundle, BundleParts, Component, ComponentHook, EntityMapper, FromFields, MapEntities, QueryData, QueryFields,
    Requirement, Storage,
};
pub use std::clone::Clone;
pub use std::convert::Into;
pub use std::default::Default;
pub use std::marker::{Send, Sync};
pub use std::option::Option;

/// Gives a type a second name, so that a public struct's implementation need not name its private fields' types.
pub trait Same {
    type As;

    fn wrap(self) -> Self::As;

    fn unwrap(same: Self::As) -> Self;
}

impl<T> Same for T {
    type As = T;

    #[inline(always)]
    fn wrap(self) -> T {
        self
    }

    #[inline(always)]
    fn unwrap(same: T) -> T {
        same
    }
}

pub type EntityMap<'a> = &'a mut dyn FnMut(heddle_storage::Entity) -> heddle_storage::Entity;

/// Reaches a type's [`MapEntities`] if it has that. An inherent item wins over a trait's where its condition holds, and
/// otherwise [`Unmapped`] supplies it.
pub struct FieldProbe<T>(std::marker::PhantomData<T>);

impl<T: MapEntities> FieldProbe<T> {
    pub const IS_MAPPED: bool = true;

    #[inline]
    pub fn map(value: &mut T, map: EntityMap<'_>) {
        value.map_entities(map);
    }
}

pub trait Unmapped<T> {
    const IS_MAPPED: bool = false;

    #[inline]
    fn map(_: &mut T, _: EntityMap<'_>) {}
}

impl<T> Unmapped<T> for FieldProbe<T> {}

pub fn check_bundle<T: Bundle>() {}

pub fn check_query_data<T: QueryData>() {}

pub fn check_system_param<T: SystemParam>() {}

// The options of a component are functions here, so that an error names the missing trait rather than a method.

pub fn hashed<T: Any + StateHash>(registered: Registered<'_, T>) -> Registered<'_, T> {
    registered.hashed()
}

pub fn unhashed<T: Any>(registered: Registered<'_, T>) -> Registered<'_, T> {
    registered.unhashed()
}

pub fn saved<T: Savable>(registered: Registered<'_, T>) -> Registered<'_, T> {
    T::saved(registered)
}

pub fn unsaved<T: Any + Clone + Send + Sync>(registered: Registered<'_, T>) -> Registered<'_, T> {
    #[cfg(feature = "serde")]
    let registered = registered.unsaved();
    registered
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be `saved`",
    note = "it needs `#[derive(Serialize, Deserialize)]`, and heddle-ecs needs its feature `serde`"
)]
pub trait Savable: Sized {
    fn saved(registered: Registered<'_, Self>) -> Registered<'_, Self>;
}

#[cfg(feature = "serde")]
#[diagnostic::do_not_recommend]
impl<T: Any + Clone + Send + Sync + serde::Serialize + serde::de::DeserializeOwned> Savable for T {
    fn saved(registered: Registered<'_, T>) -> Registered<'_, T> {
        registered.saved()
    }
}
