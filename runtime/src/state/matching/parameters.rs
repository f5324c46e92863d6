//! Finds the reader or collector that each record is for, once the systems are matched, and reports those that have none.

use super::{Matched, Parameter};
use crate::schedule::tree::Tree;
use crate::state::collectors::{CollectorOwner, CollectorRecords, pair_by_name};
use crate::state::logs::{Logs, log_key};
use crate::state::registry::{Key, Kind};
use crate::state::systems::ReaderAddress;
use crate::state::{MismatchKind, Registry, StateReport};
use crate::system::SystemId;
use std::collections::{BTreeMap, HashMap};

/// A reader that a system declares.
struct DeclaredReader {
    system: SystemId,
    /// Which of the system's [`Tree::recorded_runnables`] it is in.
    unit_number: usize,
    parameter: Parameter,
}

impl Matched<'_> {
    /// Finds the reader that takes each recorded one's unread events or removals, and reports those that are lost.
    pub(in crate::state) fn match_readers(
        &mut self,
        logs: &Logs,
        tree: &Tree,
        registry: &Registry,
        report: &mut StateReport,
    ) {
        if self.is_complete {
            return;
        }
        for log in logs.unread() {
            let routes = self.by_name.is_some().then(|| self.route_readers(log.key, &log.readers, tree));
            for &(address, lag) in &log.readers {
                let is_found = match &routes {
                    Some(routes) => routes.contains_key(&address),
                    None => self.id(tree, address.system).is_some(),
                };
                let system = self.systems.name_at(address);
                if !is_found && !registry.ignores(system) {
                    let what = if log.key.0 == Kind::Event { "events" } else { "removals" };
                    let name = registry.name_of(log.key);
                    let problem = format_args!("has no counterpart, so its unread {what} of `{name}` ({lag}) are lost");
                    let remedy = "keep the reader in a system of that name, or read them before the state is taken";
                    report.add(MismatchKind::Reader, system, problem, remedy);
                }
            }
            if let (Some(by_name), Some(routes)) = (&mut self.by_name, routes) {
                by_name.readers.extend(routes.into_iter().map(|(address, parameter)| ((log.key, address), parameter)));
            }
        }
    }

    /// Where the `recorded` readers of the log `key` are in another schedule.
    fn route_readers(
        &self,
        key: Key,
        recorded: &[(ReaderAddress, u64)],
        tree: &Tree,
    ) -> HashMap<ReaderAddress, Parameter> {
        let declared = declared_readers(tree, key);
        let mut of_system: HashMap<SystemId, Vec<&DeclaredReader>> = HashMap::new();
        for reader in &declared {
            of_system.entry(reader.system).or_default().push(reader);
        }
        let mut routes = HashMap::new();
        for recorded in recorded.chunk_by(|a, b| a.0.system == b.0.system) {
            let Some(candidates) = self.id(tree, recorded[0].0.system).and_then(|id| of_system.get(&id)) else {
                continue;
            };
            for (rank, &(address, _)) in recorded.iter().enumerate() {
                // A reader that had read everything left no record, so order counts only if none is missing.
                let reader = if candidates.len() == recorded.len() {
                    candidates.get(rank)
                } else {
                    let place = (address.unit, address.index);
                    candidates.iter().find(|reader| (reader.unit_number, reader.parameter.index) == place)
                };
                if let Some(reader) = reader {
                    routes.insert(address, reader.parameter);
                }
            }
        }
        // The only reader of its type is found even in a system of a new name. In a system that has a record of its
        // own it may be another reader, which has read these events already.
        if let (&[(address, _)], [only], Some(by_name)) = (recorded, declared.as_slice(), &self.by_name)
            && !by_name.ids.contains(&Some(only.system))
        {
            routes.insert(address, only.parameter);
        }
        routes
    }

    /// Finds the parameter that takes the record of each system's collector, and reports those that have none.
    pub(in crate::state) fn match_collectors(
        &mut self,
        records: &CollectorRecords,
        tree: &Tree,
        registry: &Registry,
        report: &mut StateReport,
    ) {
        // In the schedule that they came from, collectors come and go with their systems, which are reported.
        let Some(by_name) = &mut self.by_name else { return };
        let mut of_system: HashMap<usize, BTreeMap<ReaderAddress, Option<&str>>> = HashMap::new();
        for record in records.0.iter() {
            if let CollectorOwner::System(address) = record.owner {
                of_system.entry(address.system).or_default().insert(address, record.name.as_deref());
            }
        }
        for (index, (system, &id)) in self.systems.0.iter().zip(&by_name.ids).enumerate() {
            let (addresses, saved_names): (Vec<_>, Vec<_>) =
                of_system.remove(&index).unwrap_or_default().into_iter().unzip();
            let mut parameters = Vec::new();
            let mut present_names = Vec::new();
            for runnable in id.into_iter().flat_map(|id| tree.recorded_runnables(id)) {
                for (index, options) in tree.runnables()[runnable].access().collectors().iter().enumerate() {
                    parameters.push(Parameter { runnable, index });
                    present_names.push(options.name());
                }
            }
            let mut paired = 0;
            for (&parameter, partner) in parameters.iter().zip(pair_by_name(&saved_names, &present_names)) {
                if let Some(partner) = partner {
                    by_name.collectors.insert(addresses[partner], parameter);
                    paired += 1;
                }
            }
            let remedy = "keep the system's name, and name its collectors with `CollectorOptions::named`";
            if paired < addresses.len() && !registry.ignores(&system.name) {
                let problem = "of the saved state has no counterpart, so its lists are dropped";
                report.add(MismatchKind::Collector, &system.name, problem, remedy);
            }
            let was_bound = system.last_runs.iter().any(Option::is_some);
            if paired < parameters.len() && was_bound {
                let problem = "is not in the saved state, so all that match will enter it again";
                report.add(MismatchKind::Collector, &system.name, problem, remedy);
            }
        }
    }
}

/// Every reader of the log `key` in `tree`, in the order that a record of that tree would list them.
fn declared_readers(tree: &Tree, key: Key) -> Vec<DeclaredReader> {
    let mut readers = Vec::new();
    for system in tree.walk(tree.root()) {
        for (unit_number, runnable) in tree.recorded_runnables(system).enumerate() {
            for (index, &log) in tree.runnables()[runnable].access().readers().iter().enumerate() {
                if log_key(log).0 == key {
                    readers.push(DeclaredReader { system, unit_number, parameter: Parameter { runnable, index } });
                }
            }
        }
    }
    readers
}
