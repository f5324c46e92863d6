//! Finds the entities inside a value, so that a copy of a tree can refer to its own parts.

use crate::Entity;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

/// A type that holds references to entities, and can have each one replaced.
///
/// Prefabs and clones use it to point a reference at the copy of its entity. `#[derive(Component)]` follows the fields
/// whose types implement it, so derive it for any type of your own that holds an entity inside a component.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say which entities it holds",
    note = "add `#[derive(MapEntities)]` to it, or implement `MapEntities` by hand for the type that contains it"
)]
pub trait MapEntities {
    /// Replaces each entity in `self` with what `map` gives for it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity);
}

/// A function that does what [`MapEntities::map_entities`] does.
pub type EntityMapper<T> = fn(&mut T, &mut dyn FnMut(Entity) -> Entity);

impl MapEntities for Entity {
    #[inline]
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(*self);
    }
}

impl<T: MapEntities + ?Sized> MapEntities for Box<T> {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        (**self).map_entities(map);
    }
}

macro_rules! in_place {
    ($([$($generics:tt)*] $Collection:ty),*) => {$(
        impl<T: MapEntities, $($generics)*> MapEntities for $Collection {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                for item in self.iter_mut() {
                    item.map_entities(map);
                }
            }
        }
    )*};
}

in_place!([] Option<T>, [] [T], [const N: usize] [T; N], [] Vec<T>, [] VecDeque<T>);

/// The order of a set or a map depends on its keys, so it is built again.
macro_rules! rebuilt {
    ($([$($generics:tt)*] $Collection:ty),* $(,)?) => {$(
        impl<$($generics)*> MapEntities for $Collection {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                let items = std::mem::take(self).into_iter().map(|mut item| {
                    item.map_entities(map);
                    item
                });
                *self = items.collect();
            }
        }
    )*};
}

rebuilt! {
    [T: MapEntities + Ord] BTreeSet<T>,
    [K: MapEntities + Ord, V: MapEntities] BTreeMap<K, V>,
    [T: MapEntities + Eq + Hash, S: BuildHasher + Default] HashSet<T, S>,
    [K: MapEntities + Eq + Hash, V: MapEntities, S: BuildHasher + Default] HashMap<K, V, S>,
}

/// These hold no entity. They implement the trait so that they can lie beside one, in a tuple or a map.
macro_rules! without_entities {
    ($($T:ty),*) => {$(
        impl MapEntities for $T {
            #[inline]
            fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {}
        }
    )*};
}

without_entities!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, bool, char);
without_entities!(String, &'static str, crate::Mask);

macro_rules! tuple_map_entities {
    ($($T:ident $t:ident),*) => {
        #[allow(unused_variables)]
        impl<$($T: MapEntities),*> MapEntities for ($($T,)*) {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                let ($($t,)*) = self;
                $($t.map_entities(map);)*
            }
        }
    };
}

for_tuples!(tuple_map_entities);
