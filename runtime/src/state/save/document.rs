//! The contents of a saved world, as both formats spell them.

use crate::state::codec::SavePayload;
use crate::state::systems::ReaderAddress;
use heddle_storage::{Entity, Mask};
use serde::{Deserialize, Serialize};

/// The newest format version. A file states the oldest one that can hold it.
pub(super) const VERSION: u32 = 2;

/// The values of the `format` key.
pub(super) const WORLD: &str = "heddle-world";
pub(super) const ENTITIES: &str = "heddle-entities";
pub(super) const SYSTEMS: &str = "heddle-systems";

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    pub(super) format: String,
    pub(super) version: u32,
    pub(super) tables: Vec<SavedTable>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) packed: Vec<SavedPackedSet>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) names: Vec<(String, Entity)>,
    /// Parent, then child.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) links: Vec<(Entity, Entity)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) relations: Vec<SavedEdges>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) singletons: Vec<Single>,
    /// Absent where only some entities were saved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) history: Option<History>,
}

/// The edges of one relation, in the order they were made.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedEdges {
    #[serde(rename = "type")]
    pub(super) name: String,
    /// Each is a source and then a target.
    pub(super) edges: Vec<(Entity, Entity)>,
    pub(super) values: SavePayload,
}

/// What only an exact load needs.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct History {
    pub(super) seed: u64,
    pub(super) ticks: u64,
    pub(super) elapsed: f64,
    /// The clock of the change marks.
    pub(super) now: u64,
    pub(super) free: Vec<Entity>,
    pub(super) retired: Vec<u32>,
    pub(super) collectors: Vec<SavedCollector>,
    pub(super) systems: Vec<SavedSystem>,
    pub(super) events: Vec<SavedLog<SavePayload>>,
    pub(super) removals: Vec<SavedLog<Vec<Entity>>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) later: Vec<SavedLaterEvents>,
}

/// The events of one type that wait for a later tick.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedLaterEvents {
    #[serde(rename = "type")]
    pub(super) name: String,
    pub(super) events: SavePayload,
    /// For each event, its tick and its place among the waiting events of all types.
    pub(super) due: Vec<(u64, u64)>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedTable {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) mask: Mask,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) disabled: bool,
    pub(super) entities: Vec<Entity>,
    pub(super) columns: Vec<SavedColumn>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedPackedSet {
    pub(super) entities: Vec<Entity>,
    pub(super) column: SavedColumn,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedColumn {
    #[serde(rename = "type")]
    pub(super) name: String,
    pub(super) values: SavePayload,
    /// Runs of rows that were added and changed at the same times: a count, then the two times.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) marks: Vec<(usize, u64, u64)>,
    /// The rows whose entity was enabled after it got the value, each with the time of that. Since version 2.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) enabled: Vec<(usize, u64)>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Single {
    #[serde(rename = "type")]
    pub(super) name: String,
    pub(super) value: SavePayload,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedSystem {
    pub(super) name: String,
    pub(super) depth: usize,
    pub(super) enabled: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) mask: Mask,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) fixed_step: Option<SavedFixedStep>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) fields: Option<Single>,
    pub(super) awake: bool,
    pub(super) met_world: bool,
    pub(super) last_runs: Vec<Option<u64>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedFixedStep {
    pub(super) remainder: f64,
    pub(super) steps: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedLog<Items> {
    #[serde(rename = "type")]
    pub(super) name: String,
    pub(super) items: Items,
    pub(super) recent: u64,
    pub(super) readers: Vec<(ReaderAddress, u64)>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedCollector {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
    /// `None` for one that the user holds.
    pub(super) seat: Option<ReaderAddress>,
    pub(super) members: Vec<Entity>,
    /// Each with whether it counts as changed.
    pub(super) pending: Vec<(Entity, SavedTransition, bool)>,
    pub(super) entered: Vec<Entity>,
    pub(super) left: Vec<Entity>,
    pub(super) changed: Vec<Entity>,
    pub(super) flushed_at: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SavedTransition {
    Stayed,
    Entered { at: u64, was_member: bool },
    Left,
}
