//! The user's types under stable names, and what may be done with each.

use super::choice::Choice;
use super::copying::{Copying, RelationType};
use super::edges::AnyEdgeList;
use super::{StateError, StateHash, StateHasher};
use crate::system::System;
use crate::world::changes::events::{CloneEvent, clone_event};
use crate::world::{ThreadBound, World};
use heddle_storage::snapshot::{AnySlice, Values};
use heddle_storage::{Component, ComponentType};
use rustc_hash::{FxHashMap, FxHashSet};
use std::any::{Any, TypeId, type_name};
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// Says which types are part of a world's state, under which names, and how to hash and save them.
///
/// Snapshots clone every registered type. A type that a world holds and the registry lacks is an error, so nothing is
/// lost by oversight. A library adds its own types with a function that takes `&mut Registry`.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # use heddle_ecs::state_hash;
/// #[derive(Clone)]
/// struct Pos { x: f32, y: f32 }
/// impl Component for Pos {}
/// state_hash!(Pos { x, y });
///
/// struct Speakers;
///
/// let mut registry = Registry::new();
/// registry.component::<Pos>("pos").hashed();
/// registry.singleton::<u32>("score").hashed();
/// registry.leave_out::<Speakers>();
/// ```
///
/// # Panics
/// Registering panics if another type of the same kind has the name, or the type has another name or is left out.
/// Registering a type again under its name adds to what was said of it.
#[derive(Clone, Default)]
pub struct Registry {
    pub(super) entries: FxHashMap<Key, Entry>,
    /// It holds former names too.
    pub(super) names: BTreeMap<(Kind, String), Key>,
    left_out: FxHashSet<TypeId>,
    destroyed_on_restore: FxHashSet<TypeId>,
    /// How to print the types that are shown through `Debug`.
    pub(super) debug: FxHashMap<TypeId, super::showing::WriteDebug>,
    /// The names that loads pass over.
    pub(super) ignored: FxHashSet<String>,
    #[cfg(feature = "serde")]
    pub(super) migrations: Vec<Migration>,
}

/// A type in a [`Registry`], about which more can be said.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// #[derive(Clone)]
/// struct Sprite(&'static str);
///
/// let mut registry = Registry::new();
/// registry.singleton::<u32>("score").hashed().shown();
/// registry.singleton::<Sprite>("cursor").unhashed();
///
/// let mut world = World::new();
/// world.set_singleton(7u32);
/// world.set_singleton(Sprite("arrow"));
/// let before = world.state_hash(&registry)?;
/// world.set_singleton(Sprite("hand"));
/// assert_eq!(world.state_hash(&registry)?, before);
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
pub struct Registered<'r, T> {
    pub(super) registry: &'r mut Registry,
    pub(super) key: Key,
    ty: PhantomData<fn() -> T>,
}

/// The role of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Component,
    Singleton,
    Event,
    System,
    Relation,
}

/// A type in one role. The same type can be both a component and a singleton, say.
pub(super) type Key = (Kind, TypeId);

/// What state is gathered for. It decides which types take part.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Purpose {
    #[default]
    Copy,
    Hash,
    #[cfg(feature = "serde")]
    Save,
    /// The saved types, for a state that must come out exactly.
    #[cfg(feature = "serde")]
    Delta,
}

/// What a load does about a singleton that the save lacks.
#[cfg(feature = "serde")]
#[derive(Clone)]
pub(super) enum WhenAbsent {
    Remove,
    Keep,
    Insert(Arc<dyn Fn() -> Values + Send + Sync>),
}

/// A change to every saved world that holds a value of the type `old`.
#[cfg(feature = "serde")]
#[derive(Clone)]
pub(super) struct Migration {
    pub(super) old: TypeId,
    pub(super) old_name: &'static str,
    pub(super) run: Arc<dyn Fn(&mut World) -> crate::base::SystemResult + Send + Sync>,
}

type HashFn = Arc<dyn Fn(AnySlice<'_>, &mut StateHasher) + Send + Sync>;

/// All that the user has said of one type in one role.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) rust_name: &'static str,
    pub(super) empty: fn() -> Values,
    /// Only a relation has this.
    pub(super) new_edge_list: Option<fn() -> Box<dyn AnyEdgeList>>,
    /// Only a relation has this.
    pub(super) relation: Option<RelationType>,
    /// Only a component or a relation has this.
    pub(super) copying: Option<Copying>,
    /// Only an event has this.
    pub(super) clone_event: Option<CloneEvent>,
    hash: Choice<HashFn>,
    /// Overwrites an entity's value as a user's edit would. Only a component has this.
    #[cfg(feature = "monitor")]
    pub(super) overwrite:
        Option<fn(&mut World, heddle_storage::Entity, AnySlice<'_>) -> Result<(), crate::base::Error>>,
    /// It is `None` unless the type is a component.
    pub(super) component: Option<ComponentType>,
    /// A merge does not replace this singleton, if the world has it.
    pub(super) outlasts_merges: bool,
    #[cfg(feature = "serde")]
    pub(super) when_absent: WhenAbsent,
    #[cfg(feature = "serde")]
    pub(super) loads_from_any_storage: bool,
    #[cfg(feature = "serde")]
    pub(super) saving: super::saving::Saving,
}

impl Kind {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Component => "component",
            Self::Singleton => "singleton",
            Self::Event => "event",
            Self::System => "system",
            Self::Relation => "relation",
        }
    }
}

impl Entry {
    /// Writes `values`, if the type is hashed.
    pub(super) fn hash(&self, values: AnySlice<'_>, hasher: &mut StateHasher) {
        if let Choice::By(hash) = &self.hash {
            hash(values, hasher);
        }
    }
}

impl Registry {
    /// A registry of no type.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the component `T` part of the state. Hashes and saves know it as `name`, whatever Rust calls it.
    #[track_caller]
    pub fn component<T: Component + Clone>(&mut self, name: &str) -> Registered<'_, T> {
        let mut registered = self.enter(Kind::Component, name);
        registered.entry().component = Some(ComponentType::of::<T>());
        registered.entry().copying.get_or_insert_with(|| Copying::of(T::ENTITY_MAPPER));
        #[cfg(feature = "monitor")]
        {
            registered.entry().overwrite = Some(|world, entity, value| {
                world.get_mut::<T>(entity)?.clone_from(&value.typed()[0]);
                world.announce::<T>(entity)
            });
        }
        registered
    }

    /// Makes the singleton `T` part of the state.
    #[track_caller]
    pub fn singleton<T: Any + Clone + Send + Sync>(&mut self, name: &str) -> Registered<'_, T> {
        self.enter(Kind::Singleton, name)
    }

    /// Makes the events of type `T` part of the state, while they wait for a reader or for a later tick.
    #[track_caller]
    pub fn event<T: Any + Clone + Send + Sync>(&mut self, name: &str) -> Registered<'_, T> {
        let mut registered = self.enter(Kind::Event, name);
        registered.entry().clone_event = Some(clone_event::<T>);
        #[cfg(feature = "serde")]
        let registered = registered
            .with_saving(|saving| saving.send = Some(|world, event| world.send(event.typed::<T>()[0].clone())));
        registered
    }

    /// Makes the fields of each system of type `T` part of the state. A system that is not registered keeps its fields
    /// through a restore.
    #[track_caller]
    pub fn system<T: System + Clone + Sync>(&mut self, name: &str) -> Registered<'_, T> {
        self.enter(Kind::System, name)
    }

    /// Leaves the component, relation, singleton or event `T` out of snapshots, hashes and saves. A restore leaves its
    /// values alone, as far as their entities are still alive.
    ///
    /// # Panics
    /// If `T` is registered.
    #[track_caller]
    pub fn leave_out<T: Any>(&mut self) -> &mut Self {
        let is_registered = self.entries.keys().any(|&(_, ty)| ty == TypeId::of::<T>());
        assert!(!is_registered, "`{}` cannot be both registered and left out", type_name::<T>());
        self.left_out.extend([TypeId::of::<T>(), TypeId::of::<ThreadBound<T>>()]);
        self
    }

    /// Has a restore or load run the [destroy hook](Component::ON_DESTROY) of each `T` that it drops, if `T` is left
    /// out, or is unsaved and this is a load. So what the hook frees outside the state does not leak.
    ///
    /// The hooks run before anything is restored, in iteration order.
    pub fn destroy_on_restore<T: Component>(&mut self) -> &mut Self {
        self.destroyed_on_restore.insert(TypeId::of::<T>());
        self
    }

    #[track_caller]
    pub(super) fn enter<T: Any + Clone + Send + Sync>(&mut self, kind: Kind, name: &str) -> Registered<'_, T> {
        let key = (kind, TypeId::of::<T>());
        let rust_name = type_name::<T>();
        assert!(!self.left_out.contains(&key.1), "`{rust_name}` cannot be both registered and left out");
        if let Some(entry) = self.entries.get(&key) {
            assert!(entry.name == name, "`{rust_name}` cannot be named both `{}` and `{name}`", entry.name);
        }
        self.claim_name(key, name);
        self.entries.entry(key).or_insert_with(|| Entry {
            name: name.to_owned(),
            rust_name,
            empty: Values::new::<T>,
            new_edge_list: None,
            relation: None,
            copying: None,
            clone_event: None,
            hash: Choice::Unsaid,
            #[cfg(feature = "monitor")]
            overwrite: None,
            component: None,
            outlasts_merges: false,
            #[cfg(feature = "serde")]
            when_absent: WhenAbsent::Remove,
            #[cfg(feature = "serde")]
            loads_from_any_storage: false,
            #[cfg(feature = "serde")]
            saving: Default::default(),
        });
        Registered { registry: self, key, ty: PhantomData }
    }

    #[track_caller]
    pub(super) fn claim_name(&mut self, key: Key, name: &str) {
        let holder = *self.names.entry((key.0, name.to_owned())).or_insert(key);
        assert!(holder == key, "the {} name `{name}` is taken by `{}`", key.0.word(), self.entries[&holder].rust_name);
    }

    /// The entry of a type that takes part in `purpose`, or `None` if the user chose that it does not.
    pub(super) fn find(&self, key: Key, ty: &'static str, purpose: Purpose) -> Result<Option<&Entry>, StateError> {
        let Some(entry) = self.entries.get(&key) else {
            let is_chosen = key.0 == Kind::System || self.left_out.contains(&key.1);
            return if is_chosen { Ok(None) } else { Err(StateError::Unregistered { kind: key.0.word(), ty }) };
        };
        let ty = entry.rust_name;
        let is_wanted = match purpose {
            Purpose::Copy => true,
            Purpose::Hash => entry.hash.is_wanted().ok_or(StateError::NotHashable { ty })?,
            #[cfg(feature = "serde")]
            Purpose::Save | Purpose::Delta => entry.saving.codec.is_wanted().ok_or(StateError::NotSavable { ty })?,
        };
        Ok(is_wanted.then_some(entry))
    }

    pub(super) fn find_component(&self, ty: ComponentType, purpose: Purpose) -> Result<Option<&Entry>, StateError> {
        self.find((Kind::Component, ty.id()), ty.name(), purpose)
    }

    pub(crate) fn has_singleton<T: Any>(&self) -> bool {
        self.entries.contains_key(&(Kind::Singleton, TypeId::of::<T>()))
    }

    /// Refuses a registry with which a loaded world could have another hash than the one that was saved.
    #[cfg(feature = "serde")]
    pub(crate) fn check_hashed_types_are_saved(&self) -> Result<(), StateError> {
        for entry in self.names.values().map(|key| &self.entries[key]) {
            if entry.hash.is_wanted() == Some(true) && entry.saving.codec.is_wanted() == Some(false) {
                let reason = "it is hashed but unsaved, so a replay could not give the recorded hashes".to_owned();
                return Err(StateError::Unwritable { name: entry.name.clone(), reason });
            }
        }
        Ok(())
    }

    pub(super) fn is_left_out(&self, ty: TypeId) -> bool {
        self.left_out.contains(&ty)
    }

    /// Whether the user chose that the type takes no part in `purpose`.
    pub(super) fn omits(&self, key: Key, purpose: Purpose) -> bool {
        matches!(self.find(key, "", purpose), Ok(None))
    }

    pub(super) fn destroys_on_restore(&self, ty: ComponentType) -> bool {
        self.destroyed_on_restore.contains(&ty.id())
    }

    /// Whether the user chose to pass over what was saved under `name`.
    pub(super) fn ignores(&self, name: &str) -> bool {
        self.ignored.contains(name)
    }

    /// The registered name of a type. A snapshot may have been taken with a registry that had more types.
    pub(super) fn name_of(&self, key: Key) -> &str {
        self.entries.get(&key).map_or("?", |entry| &entry.name)
    }

    /// Every registered component, in an order that must not reach a result.
    pub(super) fn component_types(&self) -> impl Iterator<Item = ComponentType> {
        self.entries.values().filter_map(|entry| entry.component)
    }

    /// Whether the singleton `ty` stays as it is when state that lacks it, gathered for `purpose`, is restored.
    pub(super) fn leaves_singleton_alone(&self, ty: TypeId, purpose: Purpose) -> bool {
        let key = (Kind::Singleton, ty);
        #[cfg(feature = "serde")]
        if purpose == Purpose::Save
            && self.entries.get(&key).is_some_and(|entry| matches!(entry.when_absent, WhenAbsent::Keep))
        {
            return true;
        }
        self.omits(key, purpose)
    }

    /// Each singleton of `world` that takes part in `purpose`, in an order that must not reach a result.
    pub(super) fn singletons<'a>(
        &'a self,
        world: &'a World,
        purpose: Purpose,
    ) -> impl Iterator<Item = Result<(&'a Entry, AnySlice<'a>), StateError>> {
        world.store.singletons.values().filter_map(move |(name, value)| {
            let entry = self.find((Kind::Singleton, value.item_type()), name, purpose).transpose()?;
            Some(entry.map(|entry| (entry, value)))
        })
    }
}

impl<T: Any> Registered<'_, T> {
    pub(super) fn entry(&mut self) -> &mut Entry {
        self.registry.entries.get_mut(&self.key).expect("it is registered")
    }

    #[cfg(feature = "serde")]
    fn with_saving(mut self, edit: impl FnOnce(&mut super::saving::Saving)) -> Self {
        edit(&mut self.entry().saving);
        self
    }

    /// Has state hashes and diffs cover the values.
    pub fn hashed(self) -> Self
    where
        T: StateHash,
    {
        self.hashed_with(T::hash_state)
    }

    /// Has state hashes and diffs cover what `key` makes of each value, as in `|pos| pos.0.to_array()`.
    pub fn hashed_by<K: StateHash + 'static>(self, key: impl Fn(&T) -> K + Send + Sync + 'static) -> Self {
        self.hashed_with(move |value, hasher| hasher.write(&key(value)))
    }

    fn hashed_with(mut self, write: impl Fn(&T, &mut StateHasher) + Send + Sync + 'static) -> Self {
        let each = move |values: AnySlice<'_>, hasher: &mut StateHasher| {
            hasher.write_each(values.typed::<T>(), &write);
        };
        self.entry().hash = Choice::By(Arc::new(each));
        self
    }

    /// Has state hashes and diffs pass over the type, as for what only one player has. Make such a component
    /// [packed](crate::Storage::Packed): in a table it would change the order of rows, which is hashed.
    pub fn unhashed(mut self) -> Self {
        self.entry().hash = Choice::Declined;
        self
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.names.iter().map(|((_, name), key)| (name, self.entries[key].rust_name))).finish()
    }
}

crate::base::opaque_debug!([T] Registered<'_, T>);
