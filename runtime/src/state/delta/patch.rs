//! The changes to one list, and how they are found.
//!
//! Most lists change in place and at their ends, so their rows are compared one against one. In names, links and edges,
//! an insertion or a removal shifts all that follows it, so there equal rows are matched wherever they are.

use super::ContentId;
use super::lists::{ListName, Lists, TableSource};
use crate::state::StateError;
use crate::state::codec::Fingerprint;
use heddle_storage::snapshot::{AnySlice, Values, WritesSince, list_other_entities};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Passes over so many rows of the old list, then removes so many, and then inserts so many.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Splice(usize, usize, usize);

/// Turns one list into another.
#[derive(Clone)]
pub(super) struct Patch {
    pub(super) splices: Vec<Splice>,
    /// The rows that the splices insert, in order.
    pub(super) inserted: Values,
    /// The rows that they remove, unless the patch was read from bytes.
    pub(super) removed: Option<Values>,
}

impl Patch {
    pub(super) fn reversed(&self) -> Option<Self> {
        let splices = self.splices.iter().map(|&Splice(kept, removed, inserted)| Splice(kept, inserted, removed));
        Some(Self { inserted: self.removed.clone()?, removed: Some(self.inserted.clone()), splices: splices.collect() })
    }

    /// What becomes of `old`. It is `None` if the patch does not fit, as one that was read from bytes may not.
    pub(super) fn apply(&self, mut old: AnySlice<'_>) -> Option<Values> {
        let mut inserted = self.inserted.as_slice();
        if inserted.item_type() != old.item_type() {
            return None;
        }
        let mut new = self.inserted.clone_range(0..0);
        for &Splice(keep, remove, insert) in &self.splices {
            new.extend(take_first(&mut old, keep)?);
            take_first(&mut old, remove)?;
            new.extend(take_first(&mut inserted, insert)?);
        }
        new.extend(old);
        inserted.is_empty().then_some(new)
    }
}

fn take_first<'a>(values: &mut AnySlice<'a>, count: usize) -> Option<AnySlice<'a>> {
    if count > values.len() {
        return None;
    }
    let first = values.range(0..count);
    *values = values.range(count..values.len());
    Some(first)
}

/// The rows of the old list that go, each range with the rows of the new list that take its place.
#[derive(Default)]
struct Replacements {
    old: Vec<Range<usize>>,
    new: Vec<Range<usize>>,
}

impl Replacements {
    #[inline]
    fn push(&mut self, old: Range<usize>, new: Range<usize>) {
        match (self.old.last_mut(), self.new.last_mut()) {
            _ if old.is_empty() && new.is_empty() => {}
            (Some(last_old), Some(last_new)) if last_old.end == old.start => {
                last_old.end = old.end;
                last_new.end = new.end;
            }
            _ => {
                self.old.push(old);
                self.new.push(new);
            }
        }
    }

    fn splices(&self) -> Vec<Splice> {
        let mut splices = Vec::with_capacity(self.old.len());
        let mut passed = 0;
        for (old, new) in self.old.iter().zip(&self.new) {
            splices.push(Splice(old.start - passed, old.len(), new.len()));
            passed = old.end;
        }
        splices
    }
}

/// The patch from the list `name` of `old` to that of `new`. It moves `id` on by as much.
pub(super) fn find(
    name: &ListName,
    old: &Lists<'_>,
    new: &Lists<'_>,
    writes: Option<WritesSince>,
    id: &mut ContentId,
) -> Result<Patch, StateError> {
    let replacements = match name {
        ListName::Tables | ListName::Names | ListName::Links | ListName::Edges(_) | ListName::EdgeData(_) => {
            match_rows(name, old, new, id)?
        }
        _ => compare_in_place(name, old, new, writes, id)?,
    };
    let codec = name.codec(old.registry)?;
    Ok(Patch {
        splices: replacements.splices(),
        inserted: codec.gather(new.get(name)?, &replacements.new),
        removed: Some(codec.gather(old.get(name)?, &replacements.old)),
    })
}

fn compare_in_place(
    name: &ListName,
    old: &Lists<'_>,
    new: &Lists<'_>,
    writes: Option<WritesSince>,
    id: &mut ContentId,
) -> Result<Replacements, StateError> {
    let list = name.fingerprint();
    let old_len = old.get(name)?.len();
    let new_len = new.get(name)?.len();
    let common = old_len.min(new_len);
    let suspects = match rows_that_may_differ(name, old, new, writes) {
        Some(rows) => disjoint_and_below(common, rows),
        None => Vec::from_iter(std::iter::once(0..common)),
    };

    let mut replacements = Replacements::default();
    let mut values = old.fingerprints(name, &suspects)?.into_iter().zip(new.fingerprints(name, &suspects)?);
    for rows in suspects {
        let mut first_unequal = rows.start;
        for (row, (before, after)) in rows.clone().zip(&mut values) {
            if before == after {
                replacements.push(first_unequal..row, first_unequal..row);
                first_unequal = row + 1;
            } else {
                id.remove_row(list, row, before);
                id.add_row(list, row, after);
            }
        }
        replacements.push(first_unequal..rows.end, first_unequal..rows.end);
    }

    for (row, value) in (common..).zip(old.fingerprints(name, std::slice::from_ref(&(common..old_len)))?) {
        id.remove_row(list, row, value);
    }
    for (row, value) in (common..).zip(new.fingerprints(name, std::slice::from_ref(&(common..new_len)))?) {
        id.add_row(list, row, value);
    }
    replacements.push(common..old_len, common..new_len);
    Ok(replacements)
}

/// Ranges that hold every row of the list that differs, if there is a quicker way to tell than to compare them all.
fn rows_that_may_differ(
    name: &ListName,
    old: &Lists<'_>,
    new: &Lists<'_>,
    writes: Option<WritesSince>,
) -> Option<Vec<Range<usize>>> {
    let owners = match name {
        ListName::Free | ListName::Entities(_) | ListName::Owners(_) => name.clone(),
        ListName::Column(table, _) => ListName::Entities(*table),
        ListName::Packed(ty) => ListName::Owners(ty.clone()),
        _ => return None,
    };
    let mut rows = Vec::new();
    if *name != owners {
        writes?.list_written(*new.columns.get(name)?, &mut rows);
    }
    if let (ListName::Entities(table), Some(writes)) = (&owners, writes)
        && let Some(&TableSource::Snapshot(then)) = old.tables.get(table)
        && let Some(&TableSource::World(now)) = new.tables.get(table)
        && writes.has_same_entities(now, then)
    {
        return Some(rows);
    }
    list_other_entities(old.typed(&owners), new.typed(&owners), &mut rows);
    Some(rows)
}

/// The rows of `ranges` that are below `end`, in order and each once.
fn disjoint_and_below(end: usize, mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|rows| rows.start);
    let mut passed = 0;
    ranges.retain_mut(|rows| {
        *rows = rows.start.max(passed)..rows.end.min(end);
        passed = passed.max(rows.end);
        rows.start < rows.end
    });
    ranges
}

fn match_rows(
    name: &ListName,
    old: &Lists<'_>,
    new: &Lists<'_>,
    id: &mut ContentId,
) -> Result<Replacements, StateError> {
    let mut before = old.all_fingerprints(name)?;
    let mut after = new.all_fingerprints(name)?;
    let mut replacements = Replacements::default();
    if before == after {
        return Ok(replacements);
    }
    let list = name.fingerprint();
    for (row, &value) in before.iter().enumerate() {
        id.remove_row(list, row, value);
    }
    for (row, &value) in after.iter().enumerate() {
        id.add_row(list, row, value);
    }
    // Many edges have equal data, so only their ends tell them apart.
    if let ListName::EdgeData(relation) = name {
        for (data, lists) in [(&mut before, old), (&mut after, new)] {
            for (data, ends) in data.iter_mut().zip(lists.all_fingerprints(&ListName::Edges(relation.clone()))?) {
                *data = data.with(0).with(ends.0);
            }
        }
    }

    let mut next = Match { old: 0, new: 0 };
    for found in longest_common_sequence(&before, &after) {
        replacements.push(next.old..found.old, next.new..found.new);
        next = Match { old: found.old + 1, new: found.new + 1 };
    }
    replacements.push(next.old..before.len(), next.new..after.len());
    Ok(replacements)
}

/// A row of the old list and an equal one of the new.
#[derive(Clone, Copy)]
struct Match {
    old: usize,
    new: usize,
}

/// The most rows that both lists have in the same order. No list has a row twice, so this is the longest rising run of
/// old row numbers, which patience sorting finds.
fn longest_common_sequence(old: &[Fingerprint], new: &[Fingerprint]) -> Vec<Match> {
    let old_rows: FxHashMap<_, _> = old.iter().zip(0..).collect();
    // Each match, with the index of the one before it in the best sequence that it ends.
    let mut matches: Vec<(Match, Option<usize>)> = Vec::new();
    // For each length, the index of the match with the least old row that ends a sequence of that length.
    let mut ends: Vec<usize> = Vec::new();
    for (new_row, value) in new.iter().enumerate() {
        let Some(&old_row) = old_rows.get(value) else { continue };
        let length = ends.partition_point(|&end| matches[end].0.old < old_row);
        matches.push((Match { old: old_row, new: new_row }, ends[..length].last().copied()));
        match ends.get_mut(length) {
            Some(end) => *end = matches.len() - 1,
            None => ends.push(matches.len() - 1),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| matches[index].1);
    let mut sequence = Vec::from_iter(backwards.map(|index| matches[index].0));
    sequence.reverse();
    sequence
}
