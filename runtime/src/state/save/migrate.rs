//! What a new version of a program says about old saves, beyond the values of one type: singletons that they lack,
//! components whose storage kind has changed, and migrations of a whole save.

use super::document::Document;
use crate::base::{SystemResult, short};
use crate::state::registry::{Kind, Migration, Purpose, WhenAbsent};
use crate::state::{Registered, Registry, Snapshot, StateError, component_types};
use crate::world::World;
use heddle_storage::snapshot::Values;
use heddle_storage::{Component, Topic};
use std::any::{Any, TypeId, type_name};
use std::mem::take;
use std::sync::Arc;

impl<T: Any + Clone + Send + Sync> Registered<'_, T> {
    /// Has a load whose save lacks this singleton set it to what `make` returns, rather than remove it.
    ///
    /// # Panics
    /// If `T` is not being registered as a singleton.
    #[track_caller]
    pub fn or_insert_with(self, make: impl Fn() -> T + Send + Sync + 'static) -> Self {
        self.when_absent(WhenAbsent::Insert(Arc::new(move || Values::from(vec![make()]))))
    }

    /// Has a load whose save lacks this singleton leave the world's as it is, rather than remove it.
    ///
    /// # Panics
    /// If `T` is not being registered as a singleton.
    #[track_caller]
    pub fn or_keep(self) -> Self {
        self.when_absent(WhenAbsent::Keep)
    }

    #[track_caller]
    fn when_absent(mut self, choice: WhenAbsent) -> Self {
        let name = type_name::<T>();
        assert!(
            self.key.0 == Kind::Singleton,
            "only a singleton can be kept or given a default, and `{name}` is not one"
        );
        self.entry().when_absent = choice;
        self
    }

    /// Also loads the values that were saved while the component had the other [storage kind](crate::Storage).
    ///
    /// The storage kind decides the order of iteration, so the loaded world may visit its entities in another order
    /// than the saved one did.
    pub fn storage_changed(mut self) -> Self
    where
        T: Component,
    {
        self.entry().loads_from_any_storage = true;
        self
    }
}

impl Registry {
    /// Has a load or merge call `migrate` on the saved world, if that holds a component or singleton of type `Old`.
    ///
    /// `Old` must be registered as saved, like all that `migrate` adds. The world that it gets is a spare one with only
    /// what the save holds, so an error leaves the real one as it was. Hooks run there as for any change. Migrations
    /// run in the order they were added, and each sees the work of those before it.
    ///
    /// ```
    /// # use heddle_ecs::{Format, prelude::*};
    /// # use serde::{Deserialize, Serialize};
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Body { pos: f32, vel: f32 }
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Pos(f32);
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Vel(f32);
    /// # impl Component for Body {}
    /// # impl Component for Pos {}
    /// # impl Component for Vel {}
    ///
    /// let (mut world, mut registry) = (World::new(), Registry::new());
    /// registry.component::<Body>("body").saved();
    /// let ship = world.spawn(Body { pos: 1.0, vel: 2.0 });
    /// let old_save = world.save(&registry, Format::Binary)?;
    ///
    /// registry.component::<Pos>("pos").saved();
    /// registry.component::<Vel>("vel").saved();
    /// registry.migrate::<Body>(|world| {
    ///     for entity in Vec::from_iter(world.entities()) {
    ///         if let Ok(body) = world.remove::<Body>(entity) {
    ///             world.insert(entity, (Pos(body.pos), Vel(body.vel)))?;
    ///         }
    ///     }
    ///     Ok(())
    /// });
    /// world.load(&registry, &old_save)?;
    /// assert_eq!(world.get::<Vel>(ship)?.0, 2.0);
    /// # Ok::<(), heddle_ecs::StateError>(())
    /// ```
    pub fn migrate<Old: Any>(
        &mut self,
        migrate: impl Fn(&mut World) -> SystemResult + Send + Sync + 'static,
    ) -> &mut Self {
        self.migrations.push(Migration {
            old: TypeId::of::<Old>(),
            old_name: type_name::<Old>(),
            run: Arc::new(migrate),
        });
        self
    }

    /// The first migration whose old type `document` holds.
    pub(super) fn migration_for(&self, document: &Document) -> Option<&Migration> {
        self.migrations.iter().find(|migration| {
            let is_old = |kind, name: &String| self.names.get(&(kind, name.clone())) == Some(&(kind, migration.old));
            let in_tables = document.tables.iter().flat_map(|table| &table.columns);
            let mut columns = in_tables.chain(document.packed.iter().map(|set| &set.column));
            columns.any(|column| is_old(Kind::Component, &column.name))
                || document.singletons.iter().any(|single| is_old(Kind::Singleton, &single.name))
        })
    }

    /// Runs the migrations on a decoded save. What it holds for a schedule and for collectors is passed on as it is.
    pub(super) fn run_migrations(&self, mut saved: Snapshot) -> Result<Snapshot, StateError> {
        let systems = take(&mut saved.records.systems);
        let logs = take(&mut saved.records.logs);
        let collectors = take(&mut saved.records.collectors);

        let mut spare = SpareWorld(World::new());
        // Without this, the spare world would forget the saved change marks.
        let _marks = [Topic::Marks(None), Topic::Enabling(None)].map(|topic| spare.0.store.take_interest(topic));
        spare.0.restore(self, &saved)?;
        drop(saved);
        self.migrate_world(&mut spare.0)?;

        let mut migrated = spare.0.snapshot(self)?;
        let records = &mut migrated.records;
        records.purpose = Purpose::Save;
        records.world = None;
        records.systems = systems;
        records.logs = logs;
        records.collectors = collectors;
        Ok(migrated)
    }

    pub(super) fn migrate_world(&self, world: &mut World) -> Result<(), StateError> {
        for Migration { old, old_name, run } in &self.migrations {
            let has_component = component_types(world).any(|ty| ty.id() == *old);
            if has_component || world.store.singletons.contains(*old) {
                run(world).map_err(|error| StateError::BadValue {
                    name: short(old_name),
                    reason: format!("its migration failed: {error}"),
                })?;
            }
        }
        Ok(())
    }

    /// Adds the default of each singleton that has one and is not among `singletons`.
    pub(super) fn add_absent_singletons(&self, singletons: &mut Vec<Values>) {
        // In the order of names, since the user's functions are called.
        for key in self.names.values() {
            if let WhenAbsent::Insert(make) = &self.entries[key].when_absent
                && !singletons.iter().any(|value| !value.is_empty() && value.as_slice().item_type() == key.1)
            {
                singletons.push(make());
            }
        }
    }
}

/// A world that holds copies. They live on in another world, so they get no destroy hook when this one is dropped.
pub(super) struct SpareWorld(pub(super) World);

impl Drop for SpareWorld {
    fn drop(&mut self) {
        self.0.store.clear_without_hooks();
    }
}
