//! What each form of system does, one row at a time.

use super::{Command, Memory, Model, Time};
use crate::program::*;
use std::collections::BTreeSet;

/// One run of one system.
pub(super) struct Turn<'a> {
    pub name: &'a str,
    pub script: &'a Script,
    pub memory: &'a mut Memory,
    /// The moments of its previous run and of this one.
    pub since: u64,
    pub now: u64,
}

/// The end of `log` that is past `read`, which then counts as read.
pub(super) fn unread(log: &[u64], read: &mut usize) -> Vec<u64> {
    log[std::mem::replace(read, log.len())..].to_vec()
}

impl Model<'_> {
    /// The commands that it records, or how it fails.
    pub(super) fn system(
        &mut self,
        name: &str,
        script: &Script,
        memory: &mut Memory,
        time: Time,
    ) -> Result<Vec<Command>, String> {
        let now = self.world.now();
        let since = std::mem::replace(&mut memory.last_run, now);
        let mut turn = Turn { name, script, memory, since, now };
        let mut commands = Vec::new();
        let mut failed_row = None;
        match script.form {
            Form::Observer => self.observe(&mut turn),
            Form::Relay => commands.push(Command::Relay { found: self.baton.replace(now), spawned: now }),
            Form::WholeWorld => {
                let refusals = self.world.refusals;
                for order in script.direct_orders(self.world.ids().count(), &self.founders) {
                    self.world.apply(order);
                }
                // The system ignores its own errors.
                self.world.refusals = refusals;
            }
            Form::Feature(feature) => failed_row = self.use_feature(feature, &mut turn, time),
            _ => failed_row = self.visit_rows(&turn, &mut commands),
        }
        let tick = self.world.tick;
        let (failure, may_panic) = match script.form {
            Form::ReadingRow | Form::Gather => (failed_row, true),
            form if form.is_row_system() => (failed_row, false),
            _ => (script.fails_in(tick).then_some(tick), true),
        };
        let verb = if script.panics && may_panic { "panicked" } else { "failed" };
        failure.map_or(Ok(commands), |cause| Err(format!("{verb}: {cause}")))
    }

    /// The entities that the system's query matches, each with its value of the system's own kind.
    pub(super) fn rows(&self, turn: &Turn<'_>) -> Vec<(Id, u64)> {
        let Signature { own, rule, .. } = &SIGNATURES[turn.script.signature];
        let mut rows = Vec::new();
        for id in self.world.ids() {
            let record = self.world.get(id).unwrap();
            if let Some(bits) = record.bits(*own)
                && record.fits(turn.script.narrowing)
                && self.world.passes(id, rule, turn.since)
            {
                rows.push((id, bits));
            }
        }
        rows
    }

    /// Returns the first row that fails.
    fn visit_rows(&mut self, turn: &Turn<'_>, out: &mut Vec<Command>) -> Option<Id> {
        let &Turn { name, script, now, .. } = turn;
        let Signature { own, other, looked_up, singleton, .. } = SIGNATURES[script.signature];
        let form = script.form;
        let shared = self.singletons[singleton];
        let mut failure = None;
        let mut gathered = Vec::new();
        for (id, bits) in self.rows(turn) {
            let other = self.world.get(id).unwrap().bits(other);
            if form == Form::Row && other.is_none() {
                continue;
            }
            let input = match form {
                Form::Row => other.unwrap(),
                Form::RecordingRow => {
                    let found = self.world.get(pick(&self.founders, bits)).filter(|record| record.enabled);
                    mix(other.unwrap_or(0) ^ shared, found.and_then(|record| record.bits(looked_up)).unwrap_or(0))
                }
                Form::Loop { .. } => other.unwrap_or(0) ^ shared,
                _ => 0,
            };
            let value = script.value(id, bits, input);
            if matches!(form, Form::Row | Form::RecordingRow | Form::Loop { .. }) {
                self.world.write(id, own, value, now);
            }
            match form {
                Form::Row => {}
                Form::Gather => gathered.push(value),
                _ => out.extend(script.order(value, id, &self.founders).map(Command::Plain)),
            }
            failure = failure.or(script.fails(value).then_some(id));
        }
        if form == Form::Gather {
            failure = failure.filter(|_| script.panics);
            if failure.is_none() {
                self.singletons[singleton] = gathered.iter().copied().fold(shared, mix);
                self.notes.push((name.to_owned(), vec![gathered.len() as u64, self.singletons[singleton]]));
            }
        }
        failure
    }

    fn observe(&mut self, turn: &mut Turn<'_>) {
        let Turn { name, since, ref mut memory, .. } = *turn;
        let kind = SIGNATURES[turn.script.signature].own;
        let events = unread(&self.world.events, &mut memory.events_read);
        let removals = unread(&self.world.removals[kind], &mut memory.removals_read);
        let lapsed = BTreeSet::from_iter(unread(&self.world.lapses[kind], &mut memory.lapses_read));

        let members = self.world.collected(kind);
        let (entered, left) = (&members - &(&memory.members - &lapsed), &memory.members - &members);
        let is_written = |id: Id| self.world.get(id).unwrap().values[kind].unwrap().changed_at > since;
        let changed = members.iter().copied().filter(|&id| entered.contains(&id) || is_written(id)).collect();
        let [all, entered, left] = [&members, &entered, &left].map(|set| set.iter().copied().collect());
        self.notes.extend([events, removals, all, entered, left, changed].map(|seen| (name.to_owned(), seen)));
        memory.members = members;
    }
}
