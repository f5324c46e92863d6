//! The memory that components take, by type and by table. What the values own on the heap is not counted.

use super::Scene;
use crate::base::printable;
use heddle_storage::snapshot::TableRef;
use heddle_storage::{Entity, Mask};
use serde_json::{Value, json};
use std::cmp::Reverse;
use std::collections::HashMap;

const MOST_TABLES: usize = 100;

pub(super) fn usage(scene: &Scene<'_>) -> Value {
    let store = &scene.world.store;
    let name = |ty| printable(scene.registry.component_name(ty));
    let mut counts = HashMap::new();
    for table in store.filled_tables().chain(store.filled_sets()) {
        for column in table.columns() {
            *counts.entry(column.ty()).or_insert(0) += table.entities().len();
        }
    }
    let mut types = Vec::from_iter(counts);
    types.sort_by_cached_key(|&(ty, count)| (Reverse(count * ty.size()), name(ty)));
    let types =
        types.into_iter().map(|(ty, count)| json!({"name": name(ty), "count": count, "bytes": count * ty.size()}));

    let bytes = |table: TableRef<'_>| {
        table.entities().len() * (size_of::<Entity>() + table.columns().map(|column| column.ty().size()).sum::<usize>())
    };
    let mut tables = Vec::from_iter(store.filled_tables());
    tables.sort_by_key(|&table| Reverse(bytes(table)));
    let largest = tables.iter().take(MOST_TABLES).map(|&table| {
        let mut parts = Vec::from_iter(table.columns().map(|column| name(column.ty())));
        parts.sort();
        if !table.is_enabled() {
            parts.push("(disabled)".to_owned());
        }
        if table.mask() != Mask::ALL {
            parts.push(format!("(mask {:#x})", table.mask().bits()));
        }
        json!({"name": parts.join(", "), "count": table.entities().len(), "bytes": bytes(table)})
    });
    json!({"types": Value::from_iter(types), "tables": Value::from_iter(largest), "tableCount": tables.len()})
}
