//! Reads a whole world by every route, and checks that the routes agree.

use crate::kinds::{Dense, Kind, Traits, for_kinds};
use heddle_ecs::prelude::*;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Slot and version.
    pub id: (u32, u32),
    pub mask: Mask,
    pub enabled: bool,
    pub values: BTreeMap<Traits, u32>,
}

/// Every entity in iteration order, and the slots of the owners of `Dense` in the order of its packed view.
#[derive(Debug, PartialEq)]
pub struct Survey {
    pub rows: Vec<Row>,
    pub dense: Vec<u32>,
}

impl Survey {
    pub fn of(world: &World) -> Self {
        let row = |entity: Entity| Row {
            id: (entity.slot(), entity.version()),
            mask: world.mask(entity).unwrap(),
            enabled: world.is_enabled(entity),
            values: BTreeMap::new(),
        };
        let mut rows: Vec<_> = world.entities().map(row).collect();
        assert_eq!(rows.len(), world.len());
        for_kinds!(read).iter().for_each(|read| read(world, &mut rows));

        let view = world.packed::<Dense>();
        for (&owner, dense) in view.owners().iter().zip(view.values()) {
            assert!(std::ptr::eq(world.get::<Dense>(owner).unwrap(), dense));
        }
        Self { rows, dense: view.owners().iter().map(|owner| owner.slot()).collect() }
    }

    /// How many of the values are in the ledger.
    pub fn booked(&self) -> usize {
        self.rows.iter().flat_map(|row| row.values.keys()).filter(|traits| traits.is_booked).count()
    }
}

fn read<K: Kind>(world: &World, rows: &mut [Row]) {
    let mut expected = Vec::new();
    for (entity, row) in world.entities().zip(rows) {
        if let Ok(value) = world.get::<K>(entity).map(K::value) {
            row.values.insert(K::TRAITS[0], value);
            expected.extend(row.enabled.then_some((entity, value)));
        }
    }
    let mut query = world.query::<(Entity, &K)>();
    assert!(query.iter().map(|(entity, kind)| (entity, kind.value())).eq(expected.iter().copied()));
    assert!(query.slices().flat_map(|(_, kinds)| kinds).map(K::value).eq(expected.iter().map(|&(_, value)| value)));
    let mut visited = Vec::new();
    query.for_each(|(entity, kind)| visited.push((entity, kind.value())));
    assert_eq!(visited, expected);
}
