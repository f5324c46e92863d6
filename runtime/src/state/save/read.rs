//! Decodes a document into a snapshot, refusing whatever no world could have written.

use super::document::{self, Document, History};
use super::envelope::{self, Payloads};
use super::{damaged, side_tables};
use crate::state::codec::Count;
use crate::state::collectors::{CollectorOwner, CollectorRecord, CollectorRecords};
use crate::state::logs::{LogRecord, Logs};
use crate::state::registry::{Key, Kind, Purpose};
use crate::state::restore::report_passed_over_schedule;
use crate::state::snapshot::Records;
use crate::state::systems::{SystemRecord, Systems};
use crate::state::{Registry, Snapshot, StateError, StateReport};
use crate::world::changes::collector::{CollectionLists, Pending, Transition};
use heddle_storage::snapshot::{RowMarks, Vacancies, Values};
use heddle_storage::{ComponentType, Mask, Remapping, Stamp};
use std::cell::RefCell;
use std::collections::HashSet;

/// No run counts this far, and a run that starts here cannot overflow.
const MAX_COUNT: u64 = 1 << 62;

/// How much of a document is loaded.
#[derive(PartialEq)]
pub(super) enum LoadScope {
    World,
    WorldAndSchedule,
}

/// Decodes the parts of one file.
pub(super) struct Reader<'a> {
    pub(super) registry: &'a Registry,
    pub(super) payloads: Payloads<'a>,
    /// What the file holds and the program does not take.
    pub(super) report: RefCell<StateReport>,
    /// What the entities in values become, in a merge.
    pub(super) remapping: RefCell<Option<Remapping>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(registry: &'a Registry, payloads: Payloads<'a>) -> Self {
        Self { registry, payloads, report: RefCell::default(), remapping: RefCell::default() }
    }
}

pub(super) fn ensure(holds: bool, reason: std::fmt::Arguments<'_>) -> Result<(), StateError> {
    if holds { Ok(()) } else { Err(damaged(reason)) }
}

fn count(number: u64, what: &str) -> Result<u64, StateError> {
    ensure(number <= MAX_COUNT, format_args!("{what} is too large"))?;
    Ok(number)
}

fn seconds(time: f64, what: &str) -> Result<f64, StateError> {
    ensure((0.0..=f64::MAX / 2.0).contains(&time), format_args!("{what} is not a possible time"))?;
    Ok(time)
}

/// Refuses a tick count or an elapsed time that no run could reach.
pub(in crate::state) fn check_clock(ticks: u64, elapsed: f64) -> Result<(), StateError> {
    count(ticks, "the tick count")?;
    seconds(elapsed, "the elapsed time").map(drop)
}

/// A stamp that a system or collector has seen, which cannot be later than `now`.
fn past(stamp: u64, now: Stamp) -> Result<Stamp, StateError> {
    ensure(stamp <= now.0, format_args!("a system or collector has seen the future"))?;
    Ok(Stamp(stamp))
}

/// Whether a load of the world alone would lose more than the systems' places in its history.
fn holds_state_of_schedule(history: &History) -> bool {
    let is_notable = |system: &document::SavedSystem| {
        !system.enabled || system.mask != Mask::ALL || system.fixed_step.is_some() || system.fields.is_some()
    };
    history.systems.iter().any(is_notable) || !history.events.is_empty() || !history.removals.is_empty()
}

/// The state that `file` holds, migrated if need be, and the report of what was dropped on the way.
pub(super) fn snapshot(
    file: &[u8],
    registry: &Registry,
    scope: LoadScope,
) -> Result<(Snapshot, StateReport), StateError> {
    let (mut document, payloads) = envelope::open(file)?;
    let expected = "a whole world, but some of its entities; use `merge`";
    let mut history = document.history.take().ok_or(StateError::WrongFile { expected })?;
    let reader = Reader::new(registry, payloads);
    let now = Stamp(count(history.now, "the clock of changes")?);
    let vacancies =
        Vacancies { free: std::mem::take(&mut history.free), retired: std::mem::take(&mut history.retired) };
    let image = reader.draft(&document)?.finish(vacancies, now).map_err(damaged)?;
    let collectors = history.collectors.drain(..).map(|saved| collector(saved, now));
    check_clock(history.ticks, history.elapsed)?;
    let mut records = Records {
        purpose: Purpose::Save,
        seed: history.seed,
        ticks: history.ticks,
        elapsed: history.elapsed,
        singletons: reader.singletons(&document)?,
        side: side_tables::read(&reader, &document, image.entities())?,
        later: super::later_events::read(&history.later, &reader)?,
        collectors: CollectorRecords(collectors.collect::<Result<_, _>>()?),
        ..Records::default()
    };
    if scope == LoadScope::WorldAndSchedule {
        records.systems = reader.systems(&history.systems, now)?;
        records.logs = reader.logs(history)?;
    } else if holds_state_of_schedule(&history) {
        report_passed_over_schedule(&mut reader.report.borrow_mut());
    }
    let mut snapshot = Snapshot { is_whole: true, image, records, ..Snapshot::default() };
    if registry.migration_for(&document).is_some() {
        snapshot = registry.run_migrations(snapshot)?;
    }
    registry.add_absent_singletons(&mut snapshot.records.singletons);
    Ok((snapshot, reader.report.into_inner()))
}

impl Reader<'_> {
    pub(super) fn column(
        &self,
        column: &document::SavedColumn,
    ) -> Result<Option<(ComponentType, Values, Vec<RowMarks>)>, StateError> {
        let read = self.values(Kind::Component, &column.name, &column.values, Count::List)?;
        let Some((entry, values)) = read else { return Ok(None) };
        let ty = entry.component.expect("a component is registered with its type");
        let marked = column.marks.iter().try_fold(0usize, |sum, &(rows, ..)| sum.checked_add(rows));
        let fits = marked == Some(0) || marked == Some(values.len());
        ensure(fits, format_args!("the change marks of `{}` do not cover its values", column.name))?;
        let mut marks = Vec::new();
        for &(rows, added, changed) in &column.marks {
            let run = RowMarks { added: Stamp(added), changed: Stamp(changed), appeared: Stamp(added) };
            marks.resize(marks.len() + rows, run);
        }
        for &(row, enabled) in &column.enabled {
            let fits = marks.get(row).is_some_and(|marks| marks.added < Stamp(enabled));
            ensure(fits, format_args!("row {row} of `{}` is enabled before it was added", column.name))?;
            marks[row].appeared = Stamp(enabled);
        }
        Ok(Some((ty, values, marks)))
    }

    fn single(&self, kind: Kind, single: &document::Single) -> Result<Option<Values>, StateError> {
        let read = self.values(kind, &single.name, &single.value, Count::One)?;
        Ok(read.map(|(_, value)| value))
    }

    pub(super) fn singletons(&self, document: &Document) -> Result<Vec<Values>, StateError> {
        let mut singletons = Vec::new();
        let mut seen = HashSet::new();
        for single in &document.singletons {
            let Some(value) = self.single(Kind::Singleton, single)? else { continue };
            let is_first = seen.insert(value.as_slice().item_type());
            ensure(is_first, format_args!("the singleton `{}` is listed twice", single.name))?;
            singletons.push(value);
        }
        Ok(singletons)
    }

    pub(super) fn systems(&self, systems: &[document::SavedSystem], now: Stamp) -> Result<Systems, StateError> {
        let mut records = Vec::new();
        // The root comes first, and each system after it lies at most one deeper than the one before.
        let mut possible_depths = 0..=0;
        for saved in systems {
            let name = &saved.name;
            ensure(possible_depths.contains(&saved.depth), format_args!("the system `{name}` is in no group"))?;
            possible_depths = 1..=saved.depth + 1;
            match self.system(saved, now) {
                Ok(record) => records.push(record),
                Err(StateError::BadValue { reason, .. } | StateError::Damaged { reason }) => {
                    return Err(StateError::BadValue { name: name.clone(), reason });
                }
                Err(other) => return Err(other),
            }
        }
        Ok(Systems(records.into_iter().collect()))
    }

    fn system(&self, saved: &document::SavedSystem, now: Stamp) -> Result<SystemRecord, StateError> {
        let clock = |fixed: document::SavedFixedStep| -> Result<_, StateError> {
            Ok((seconds(fixed.remainder, "the remainder")?, count(fixed.steps, "the number of steps")?))
        };
        let last_runs = saved.last_runs.iter().map(|stamp| stamp.map(|stamp| past(stamp, now)).transpose());
        let fields = match &saved.fields {
            Some(fields) => self.single(Kind::System, fields)?,
            None => None,
        };
        Ok(SystemRecord {
            id: None,
            depth: saved.depth,
            name: saved.name.clone(),
            enabled: saved.enabled,
            mask: saved.mask,
            fixed: saved.fixed_step.map(clock).transpose()?,
            fields,
            is_awake: saved.awake,
            has_met_world: saved.met_world,
            last_runs: last_runs.collect::<Result<_, _>>()?,
        })
    }

    fn logs(&self, history: History) -> Result<Logs, StateError> {
        let mut logs = Vec::new();
        for saved in history.events {
            let read = self.values(Kind::Event, &saved.name, &saved.items, Count::List)?;
            let Some((_, items)) = read else { continue };
            logs.push(log((Kind::Event, items.as_slice().item_type()), items, saved)?);
        }
        for mut saved in history.removals {
            let Some(key) = self.registry.saved_type(Kind::Component, &saved.name)? else { continue };
            logs.push(log(key, std::mem::take(&mut saved.items).into(), saved)?);
        }
        Ok(Logs(logs))
    }
}

fn log<Items>(key: Key, items: Values, saved: document::SavedLog<Items>) -> Result<LogRecord, StateError> {
    let record = LogRecord { key, items, recent: saved.recent, readers: saved.readers };
    count(record.longest_lag(), "a number of unread events")?;
    Ok(record)
}

fn collector(saved: document::SavedCollector, now: Stamp) -> Result<CollectorRecord, StateError> {
    let pending = saved.pending.into_iter().map(|(entity, transition, changed)| {
        let transition = match transition {
            document::SavedTransition::Stayed => Transition::Stayed,
            document::SavedTransition::Entered { at, was_member } => {
                Transition::Entered { at: past(at, now)?, was_member }
            }
            document::SavedTransition::Left => Transition::Left,
        };
        Ok((entity, Pending { transition, changed }))
    });
    let lists = CollectionLists {
        members: saved.members,
        pending: pending.collect::<Result<_, StateError>>()?,
        entered: saved.entered,
        left: saved.left,
        changed: saved.changed,
        flushed_at: past(saved.flushed_at, now)?,
    };
    let owner = saved.seat.map_or(CollectorOwner::User, CollectorOwner::System);
    Ok(CollectorRecord { name: saved.name, owner, lists, ..CollectorRecord::default() })
}
