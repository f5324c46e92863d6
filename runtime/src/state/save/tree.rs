//! A schedule's systems alone, as nested JSON that people can edit.

use super::document::{self, SYSTEMS, SavedFixedStep, Single, is_default};
use super::envelope::{Payloads, parse_json};
use super::read::Reader;
use super::{Format, Save, damaged};
use crate::base::FirstPanic;
use crate::schedule::Schedule;
use crate::schedule::tick::TickPhase;
use crate::state::codec::{Misfit, Writer};
use crate::state::registry::Purpose;
use crate::state::systems::Systems;
use crate::state::{OnMismatch, Registry, StateError, StateReport};
use heddle_storage::{Mask, Stamp};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::iter::Peekable;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TreeFile<Member> {
    format: String,
    version: u32,
    root: Member,
}

/// Members are read one at a time, so that an error can name its system.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Node<Member> {
    name: String,
    enabled: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    mask: Mask,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed_step: Option<SavedFixedStep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<Single>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    members: Vec<Member>,
}

#[derive(Serialize)]
struct Nested(Node<Self>);

/// The subtree of `system`, whose members come next in `rest`.
fn nest(system: document::SavedSystem, rest: &mut Peekable<impl Iterator<Item = document::SavedSystem>>) -> Nested {
    let document::SavedSystem { name, depth, enabled, mask, fixed_step, fields, .. } = system;
    let mut members = Vec::new();
    while let Some(member) = rest.next_if(|next| next.depth > depth) {
        members.push(nest(member, rest));
    }
    Nested(Node { name, enabled, mask, fixed_step, fields, members })
}

fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| Misfit::from(error).reason)
}

/// The systems of the tree at `root`, in tree order.
fn flatten(root: &RawValue) -> Result<Vec<document::SavedSystem>, StateError> {
    #[derive(Deserialize)]
    struct Named {
        name: String,
    }

    let mut systems = Vec::new();
    let mut stack = vec![(root, 0)];
    while let Some((json, depth)) = stack.pop() {
        let Named { name } = from_json(json.get()).map_err(|reason| damaged(format!("in a system: {reason}")))?;
        let node: Node<&RawValue> = from_json(json.get()).map_err(|reason| StateError::BadValue { name, reason })?;
        let Node { name, enabled, mask, fixed_step, fields, members } = node;
        // A system may lie one below the deepest group.
        if depth > crate::schedule::tree::MAX_DEPTH + 1 {
            return Err(StateError::UnknownSystem { system: name });
        }
        stack.extend(members.into_iter().rev().map(|member| (member, depth + 1)));
        systems.push(document::SavedSystem {
            name,
            depth,
            enabled,
            mask,
            fixed_step,
            fields,
            awake: false,
            met_world: false,
            last_runs: Vec::new(),
        });
    }
    Ok(systems)
}

impl Schedule {
    /// The tree as JSON: names, nesting and order, enabled flags, masks, fixed-step clocks, and the fields of
    /// [registered](Registry::system) systems. Nothing of any world is in it.
    pub fn save_systems(&self, registry: &Registry) -> Result<Save, StateError> {
        let mut records = Systems::default();
        let mut writer = Writer::new(Format::Json);
        records.capture(self, None, registry, Purpose::Save)?;
        let systems = records.0.iter().map(|record| writer.system(record, registry));
        let mut systems = systems.collect::<Result<Vec<_>, _>>()?.into_iter().peekable();
        let root = nest(systems.next().expect("a tree has a root"), &mut systems);
        let version = writer.version();
        writer.finish(&TreeFile { format: SYSTEMS.to_owned(), version, root })
    }

    /// Gives the systems what [`save_systems`](Self::save_systems) wrote: all of it, or after an error nothing.
    ///
    /// Each system of the file must be in this tree, under the same name. Others stay as they are, and are logged as a
    /// `tracing` warning.
    pub fn load_systems(&mut self, registry: &Registry, json: &[u8]) -> Result<(), StateError> {
        self.load_systems_checked(registry, json, OnMismatch::Report)?.warn();
        Ok(())
    }

    /// As [`load_systems`](Self::load_systems), but returns the report of what does not match, or refuses if there is
    /// any.
    pub fn load_systems_checked(
        &mut self,
        registry: &Registry,
        json: &[u8],
        on_mismatch: OnMismatch,
    ) -> Result<StateReport, StateError> {
        self.expect(TickPhase::Between, "load systems")?;
        let file: TreeFile<Box<RawValue>> = parse_json(json, &[SYSTEMS], "a file of saved systems")?;
        let reader = Reader::new(registry, Payloads::default());
        let records = reader.systems(&flatten(&file.root)?, Stamp::default())?;
        let mut report = reader.report.take();
        let matched = records.match_to(self.tree(), registry, Purpose::Save, |_| true, &mut report)?;
        let report = report.conclude(on_mismatch)?;

        let mut panic = FirstPanic::default();
        matched.restore_settings(self, None, &mut panic);
        panic.resume();
        Ok(report)
    }
}
