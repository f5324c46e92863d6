//! What a registry keeps about a component or a relation in order to copy its values into prefabs and clones.

use crate::base::Error;
use crate::world::World;
use heddle_storage::snapshot::AnySlice;
use heddle_storage::template::{Prototype, stand_in};
use heddle_storage::{Entity, EntityMapper, OnTargetGone, Relation, Targets};
use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

/// Gives the row of a prefab that an entity becomes, or `None` for an entity outside it.
pub(super) type RowOf<'a> = &'a dyn Fn(Entity) -> Option<usize>;

/// How much is known of the entities that a type holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum References {
    Unknown,
    /// A mapper finds them, unless it passes over a field.
    Mapped,
    /// The type is too small to hold one, or the user wants none replaced.
    Ignored,
}

/// How the values of one type become prototypes.
#[derive(Clone)]
pub(super) struct Copying {
    references: References,
    make: Arc<dyn Fn(AnySlice<'_>, RowOf<'_>) -> (Prototype, usize) + Send + Sync>,
}

impl Copying {
    /// For a type whose entities `mapper` finds. With none, nothing is known of them.
    pub(super) fn of<T: Any + Clone + Send + Sync>(mapper: Option<EntityMapper<T>>) -> Self {
        let references = if size_of::<T>() < size_of::<Entity>() && !std::mem::needs_drop::<T>() {
            References::Ignored
        } else if mapper.is_some() {
            References::Mapped
        } else {
            References::Unknown
        };
        Self { references, make: Arc::new(move |value, row_of| prototype(&value.typed::<T>()[0], mapper, row_of)) }
    }

    /// For a type whose values are cloned and no more.
    pub(super) fn verbatim<T: Any + Clone + Send + Sync>() -> Self {
        Self { references: References::Ignored, ..Self::of::<T>(None) }
    }

    pub(super) fn references(&self) -> References {
        self.references
    }

    /// A clone of `value` with a stand-in for each entity that has a row, and how many of those there are.
    pub(super) fn prototype(&self, value: AnySlice<'_>, row_of: RowOf<'_>) -> (Prototype, usize) {
        (self.make)(value, row_of)
    }
}

fn prototype<T: Any + Clone + Send + Sync>(
    value: &T,
    mapper: Option<EntityMapper<T>>,
    row_of: RowOf<'_>,
) -> (Prototype, usize) {
    let mut value = value.clone();
    let mut stand_ins = 0;
    if let Some(mapper) = mapper {
        mapper(&mut value, &mut |entity| {
            let Some(row) = row_of(entity) else { return entity };
            stand_ins += 1;
            stand_in(row)
        });
    }
    (Prototype::new(value, mapper.filter(|_| stand_ins > 0)), stand_ins)
}

/// Makes one edge, with data that is cloned already, from a source to a target. The caller must then settle the world.
pub(super) type EdgeMaker = Box<dyn FnOnce(&mut World, Entity, Entity) -> Result<(), Error>>;

/// A relation with its Rust type erased.
#[derive(Clone, Copy)]
pub(super) struct RelationType {
    pub(super) id: TypeId,
    pub(super) name: &'static str,
    /// Whether a source dies with its target.
    pub(super) cascades: bool,
    /// Whether a target has room for only one source, so that a new edge to it takes the place of the old.
    pub(super) is_exclusive: bool,
    /// Says which rule of the relation some edges break, if any.
    pub(super) check: fn(&[(Entity, Entity)]) -> Result<(), String>,
    /// Clones an edge's data for the copy whose rows became these entities.
    pub(super) prepare: fn(&Prototype, &[Entity]) -> EdgeMaker,
}

impl RelationType {
    pub(super) fn of<R: Relation + Clone>() -> Self {
        Self {
            id: TypeId::of::<R>(),
            name: type_name::<R>(),
            cascades: R::ON_TARGET_GONE == OnTargetGone::Despawn,
            is_exclusive: R::SYMMETRIC && R::TARGETS == Targets::One,
            check: crate::world::tables::relations::check_edges::<R>,
            prepare: |prototype, entities| {
                let data: R = prototype.copy(entities);
                Box::new(move |world, source, target| {
                    let (table, mut effects) = world.edge_table::<R>();
                    table.relate(source, target, data, &mut effects)
                })
            },
        }
    }
}
