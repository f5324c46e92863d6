//! Runs a program one system and one row at a time. It uses nothing of Heddle.

use super::model_world::ModelWorld;
use super::program::*;
use std::collections::{BTreeMap, BTreeSet};

/// Stands for a deferred handle: the moment at which its spawn was recorded.
type Token = u64;

enum Command {
    Plain(Order<Id>),
    Relay { found: Option<Token>, spawned: Token },
}

/// What a system or group keeps between runs.
#[derive(Default)]
struct Memory {
    last_run: u64,
    events_read: usize,
    removals_read: usize,
    lapses_read: usize,
    members: BTreeSet<Id>,
    unstepped: f32,
    /// The latest tick and run that reached a fixed-step group, and what was unstepped before that tick.
    reached: Option<(u64, usize)>,
    unstepped_before: f32,
}

#[derive(Default)]
struct Model {
    world: ModelWorld,
    founders: Vec<Id>,
    singletons: [u64; 2],
    baton: Option<Token>,
    resolved: BTreeMap<Token, Id>,
    memories: BTreeMap<String, Memory>,
    tick: u64,
    run: usize,
    skipped: usize,
    failures: Vec<String>,
    notes: Vec<(String, Vec<u64>)>,
}

pub fn run(program: &Program) -> Vec<Fact> {
    let (mut model, mut facts) = (Model::default(), Vec::new());
    for &(bundle, count) in &program.population {
        model.founders.extend((0..count).map(|value| model.world.spawn(BUNDLES[bundle], value)));
    }
    decorations(&model.founders).for_each(|order| model.world.apply(order).unwrap());
    model.world.handled.clear();
    model.world.hooked.clear();

    for (number, tick) in (0..).zip(&program.ticks) {
        (model.tick, model.skipped) = (number, 0);
        model.resolved.clear();
        for (run, &mask) in tick.runs.iter().enumerate() {
            model.run = run;
            model.group("root", &program.root, mask, tick.delta);
        }

        let handled = model.world.handled.drain(..).filter(|_| program.has_handlers);
        model.notes.extend(handled.map(|seen| ("handler".to_owned(), seen)));
        model.notes.extend(model.world.hooked.drain(..).map(|seen| ("hook".to_owned(), seen)));
        model.notes.sort_by(|a, b| a.0.cmp(&b.0));
        facts.push(Fact::Tick(number));
        facts.extend(model.failures.drain(..).map(Fact::Failure));
        facts.extend(model.notes.drain(..).map(|(name, seen)| Fact::Note(name, seen)));
        facts.extend([Fact::Singletons(model.singletons), Fact::SkippedCommands(model.skipped)]);
        facts.extend(model.world.ids().map(|id| {
            let record = model.world.get(id).unwrap();
            let values = std::array::from_fn(|kind| record.bits(kind));
            Fact::Entity { id, values, enabled: record.enabled, mask: record.mask }
        }));
    }
    facts
}

/// Takes, again and again, the member with the earliest place that need not wait for another.
fn serial_order(members: &[Node]) -> Vec<usize> {
    /// A member that must run before others stands where the earliest of them does.
    fn place(members: &[Node], index: usize) -> usize {
        let others = (0..members.len()).filter(|&other| members[index].before == Some(members[other].rank));
        others.map(|other| place(members, other)).fold(index, usize::min)
    }
    let precedes = |first: &Node, then: &Node| then.after == Some(first.rank) || first.before == Some(then.rank);
    let (mut left, mut order) = (Vec::from_iter(0..members.len()), Vec::new());
    left.sort_by_key(|&index| place(members, index));
    while let Some(next) =
        left.iter().position(|&then| left.iter().all(|&first| !precedes(&members[first], &members[then])))
    {
        order.push(left.remove(next));
    }
    order
}

impl Model {
    fn group(&mut self, path: &str, members: &[Node], mask: u64, delta: f32) {
        let (mut commands, mut end_hooks) = (Vec::new(), Vec::new());
        for index in serial_order(members) {
            let (node, name) = (&members[index], format!("{path}.{index}"));
            if node.mask & mask == 0 || node.disabled_in_tick == Some(self.tick) {
                continue;
            }
            end_hooks.extend(matches!(node.body, Body::Group { has_end_hook: true, .. }).then(|| name.clone()));
            if !node.condition.is_none_or(|condition| self.holds(condition)) {
                continue;
            }
            let mut memory = self.memories.remove(&name).unwrap_or_default();
            match &node.body {
                Body::Group { members, is_fixed: false, .. } => self.group(&name, members, mask, delta),
                Body::Group { members, is_fixed: true, .. } => {
                    // Time passes once a tick, so a later run takes the same steps again.
                    match memory.reached.replace((self.tick, self.run)) {
                        Some(last) if last == (self.tick, self.run) => {}
                        Some((tick, _)) if tick == self.tick => memory.unstepped = memory.unstepped_before,
                        _ => memory.unstepped_before = memory.unstepped,
                    }
                    memory.unstepped += delta;
                    while memory.unstepped >= FIXED_STEP {
                        memory.unstepped -= FIXED_STEP;
                        self.group(&name, members, mask, FIXED_STEP);
                    }
                }
                Body::System(script) => match self.system(&name, script, &mut memory) {
                    Ok(recorded) => commands.extend(recorded),
                    Err(how) => self.failures.push(format!("`{name}` {how}")),
                },
            }
            self.memories.insert(name, memory);
        }
        commands.into_iter().for_each(|command| self.replay(command));
        self.notes.extend(end_hooks.into_iter().map(|name| (name, vec![self.world.ids().count() as u64])));
    }

    fn holds(&self, condition: Condition) -> bool {
        let enabled = self.world.ids().filter_map(|id| self.world.get(id)).filter(|record| record.enabled);
        match condition {
            Condition::Singleton => !self.singletons[0].is_multiple_of(3),
            Condition::Column => !enabled.filter_map(|record| record.bits(1)).fold(0, |a, b| a ^ b).is_multiple_of(3),
            Condition::EvenTick => self.tick.is_multiple_of(2),
        }
    }

    fn replay(&mut self, command: Command) {
        match command {
            Command::Plain(order) => self.skipped += usize::from(self.world.apply(order).is_none()),
            Command::Relay { found, spawned } => {
                match found.map(|token| self.resolved.get(&token)) {
                    Some(Some(&id)) => self.replay(Command::Plain(Order::Insert(id, 2, self.tick))),
                    Some(None) => self.skipped += 1,
                    None => {}
                }
                self.resolved.insert(spawned, self.world.spawn(BUNDLES[0], self.tick));
            }
        }
    }

    /// The commands that it records, or how it fails.
    fn system(&mut self, name: &str, script: &Script, memory: &mut Memory) -> Result<Vec<Command>, String> {
        let now = self.world.now();
        let since = std::mem::replace(&mut memory.last_run, now);
        let (mut commands, mut failure) = (Vec::new(), None);
        match script.form {
            Form::Observer => self.observe(name, SIGNATURES[script.signature].own, since, memory),
            Form::Relay => commands.push(Command::Relay { found: self.baton.replace(now), spawned: now }),
            Form::WholeWorld => {
                for order in script.direct_orders(self.world.ids().count(), &self.founders) {
                    self.world.apply(order);
                }
            }
            _ => failure = self.visit_rows(name, script, (since, now), &mut commands),
        }
        let (failure, may_panic) = match script.form {
            Form::Row | Form::RecordingRow => (failure, false),
            Form::ReadingRow | Form::Gather => (failure, true),
            _ => (script.fails_in(self.tick).then_some(self.tick), true),
        };
        let verb = if script.panics && may_panic { "panicked" } else { "failed" };
        failure.map_or(Ok(commands), |cause| Err(format!("{verb}: {cause}")))
    }

    /// Returns the first row that fails.
    fn visit_rows(
        &mut self,
        name: &str,
        script: &Script,
        (since, now): (u64, u64),
        out: &mut Vec<Command>,
    ) -> Option<Id> {
        let &Signature { own, other, looked_up, singleton, ref rule } = &SIGNATURES[script.signature];
        let (form, shared, mut failure, mut gathered) = (script.form, self.singletons[singleton], None, Vec::new());
        for id in Vec::from_iter(self.world.ids()) {
            let record = self.world.get(id).unwrap();
            let (Some(bits), other) = (record.bits(own), record.bits(other)) else { continue };
            if !record.passes(rule, since) || !record.fits(script.narrowing) || form == Form::Row && other.is_none() {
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

    fn observe(&mut self, name: &str, kind: Kind, since: u64, memory: &mut Memory) {
        let unread = |log: &[u64], read: &mut usize| log[std::mem::replace(read, log.len())..].to_vec();
        let (events, removals) = (&self.world.events, &self.world.removals[kind]);
        let (events, removals) = (unread(events, &mut memory.events_read), unread(removals, &mut memory.removals_read));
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
