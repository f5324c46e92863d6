//! Runs a program one world, one system and one row at a time. It uses nothing of Heddle.

mod clock;
mod features;
mod phases;
mod random;
mod systems;
mod ties;
mod world;

use crate::program::*;
use clock::Clock;
use std::collections::{BTreeMap, BTreeSet};
use world::ModelWorld;

/// Stands for a deferred handle: the moment at which its spawn was recorded.
type Token = u64;

enum Command {
    Plain(Order<Id>),
    Relay { found: Option<Token>, spawned: Token },
}

#[derive(Clone, Copy)]
struct Time {
    delta: f32,
    /// Below an own clock, the step of the nearest group that takes steps.
    own_step: Option<u64>,
}

/// What a system or group keeps between runs.
#[derive(Default)]
struct Memory {
    last_run: u64,
    /// The latest tick that it ran in, and how often it did.
    runs: (u64, u64),
    events_read: usize,
    removals_read: usize,
    lapses_read: usize,
    tie_events_read: [usize; TIES + 1],
    members: BTreeSet<Id>,
    clock: Clock,
}

impl Memory {
    /// A reader starts with what is to come.
    fn new(node: &Node, world: &ModelWorld) -> Self {
        let Body::System(script) = &node.body else { return Self::default() };
        let kind = SIGNATURES[script.signature].own;
        Self {
            events_read: world.events.len(),
            removals_read: world.removals[kind].len(),
            lapses_read: world.lapses[kind].len(),
            tie_events_read: world.ties.events.each_ref().map(Vec::len),
            ..Self::default()
        }
    }

    /// Returns how often it has run in `tick` before.
    fn count_run(&mut self, tick: u64) -> u64 {
        let earlier = if self.runs.0 == tick { self.runs.1 } else { 0 };
        self.runs = (tick, earlier + 1);
        earlier
    }
}

struct Model<'p> {
    program: &'p Program,
    tree: Tree<'p>,
    seed: u64,
    world: ModelWorld,
    founders: Vec<Id>,
    singletons: [u64; 2],
    /// What waits in the scatter.
    flows: Vec<(Id, f32)>,
    baton: Option<Token>,
    resolved: BTreeMap<Token, Id>,
    memories: BTreeMap<String, Memory>,
    run: usize,
    skipped: usize,
    failures: Vec<String>,
    notes: Vec<(String, Vec<u64>)>,
}

pub fn run(program: &Program) -> Outcome {
    let mut outcome = Outcome { facts: Vec::new(), troubles: vec![Troubles::default(); program.ticks.len()] };
    for world in 0..program.worlds {
        let mut model = Model::new(program, world);
        let mut facts = Vec::new();
        for (number, tick) in program.ticks.iter().enumerate() {
            model.tick(number as u64, tick);
            model.add_facts(&mut facts);
            let troubles = &mut outcome.troubles[number];
            for mut failure in model.failures.drain(..) {
                if program.is_hosted && program.worlds > 1 {
                    failure += &format!(" (on world {} of {})", world + 1, program.worlds);
                }
                troubles.failures.push(failure);
            }
            troubles.skipped_commands += std::mem::take(&mut model.skipped);
            troubles.has_refusals |= std::mem::take(&mut model.world.refusals) > 0;
        }
        outcome.facts.push(facts);
    }
    outcome
}

/// Takes, again and again, the member with the earliest place that need not wait for another.
fn serial_order(members: &[&Node]) -> Vec<usize> {
    fn names(constraint: Option<u8>, node: &Node) -> bool {
        constraint.is_some() && constraint == node.rank
    }
    /// A member that must run before others stands where the earliest of them does.
    fn place(members: &[&Node], index: usize) -> usize {
        let others = (0..members.len()).filter(|&other| names(members[index].before, members[other]));
        others.map(|other| place(members, other)).fold(index, usize::min)
    }
    let precedes = |first: &Node, then: &Node| names(then.after, first) || names(first.before, then);
    let (mut left, mut order) = (Vec::from_iter(0..members.len()), Vec::new());
    left.sort_by_key(|&index| place(members, index));
    while let Some(next) =
        left.iter().position(|&then| left.iter().all(|&first| !precedes(members[first], members[then])))
    {
        order.push(left.remove(next));
    }
    order
}

impl<'p> Model<'p> {
    fn new(program: &'p Program, number: usize) -> Self {
        let mut world = ModelWorld::default();
        let mut founders = Vec::new();
        for &(bundle, count) in &program.population {
            founders.extend((0..count).map(|row| world.spawn(BUNDLES[bundle], Program::founding_value(number, row))));
        }
        for order in decorations(&founders) {
            world.apply(order).unwrap();
        }
        world.handled.clear();
        world.hooked.clear();
        Self {
            program,
            tree: Tree::new(&program.root),
            seed: Program::seed(number),
            world,
            founders,
            singletons: [0; 2],
            flows: Vec::new(),
            baton: None,
            resolved: BTreeMap::new(),
            memories: BTreeMap::new(),
            run: 0,
            skipped: 0,
            failures: Vec::new(),
            notes: Vec::new(),
        }
    }

    fn tick(&mut self, number: u64, tick: &'p Tick) {
        for (name, node) in &self.tree.nodes {
            self.memories.entry(name.clone()).or_insert_with(|| Memory::new(node, &self.world));
        }
        self.resolved.clear();
        self.world.begin_tick(number);
        for (run, &mask) in tick.runs.iter().enumerate() {
            self.run = run;
            self.change_phase();
            self.group(ROOT, mask, Time { delta: tick.delta, own_step: None });
        }
        for edit in &tick.edits {
            self.tree.edit(edit);
        }
    }

    fn add_facts(&mut self, facts: &mut Vec<Fact>) {
        let world = &mut self.world;
        let handled = world.handled.drain(..).filter(|_| self.program.has_handlers);
        self.notes.extend(handled.map(|seen| ("handler".to_owned(), seen)));
        self.notes.extend(world.hooked.drain(..).map(|seen| ("hook".to_owned(), seen)));
        facts.push(Fact::Tick(world.tick));
        facts.extend(by_name(std::mem::take(&mut self.notes)));
        facts.extend([Fact::Singletons(self.singletons), Fact::Phase(world.phases.current())]);
        for id in world.ids() {
            let record = world.get(id).unwrap();
            let (values, children) = (std::array::from_fn(|kind| record.bits(kind)), world.ties.children(id));
            facts.push(Fact::Entity { id, values, enabled: record.enabled, mask: record.mask, children });
        }
        for (tie, edges) in world.ties.edges.iter().enumerate() {
            for edge in edges {
                facts.push(Fact::Edge { tie, source: edge.source, target: edge.target, weight: edge.weight.to_bits() });
            }
        }
    }

    fn change_phase(&mut self) {
        let exited = self.world.phases.advance();
        let is_doomed = |&id: &Id| self.world.get(id).unwrap().bits(SCOPE).is_some_and(|scope| exited.contains(&scope));
        for id in Vec::from_iter(self.world.ids().filter(is_doomed)) {
            self.world.despawn(id, true);
        }
    }

    fn group(&mut self, group: &str, mask: u64, time: Time) {
        let names = self.tree.members[group].clone();
        let members = Vec::from_iter(names.iter().map(|name| self.tree.nodes[name]));
        let (mut commands, mut end_hooks) = (Vec::new(), Vec::new());
        for index in serial_order(&members) {
            let (node, name) = (members[index], &names[index]);
            if node.mask & mask == 0 || node.disabled_in_tick == Some(self.world.tick) {
                continue;
            }
            if matches!(node.body, Body::Group { has_end_hook: true, .. }) {
                end_hooks.push(name.clone());
            }
            if !node.condition.is_none_or(|condition| self.holds(condition)) {
                continue;
            }
            let mut memory = self.memories.remove(name).unwrap();
            match node.body {
                Body::Group { pace: Pace::Once, .. } => self.group(name, mask, time),
                Body::Group { pace, .. } => {
                    for step in memory.clock.advance(self.world.tick, self.run, time.delta) {
                        let own_step = (pace == Pace::OwnClock || time.own_step.is_some()).then_some(step);
                        self.group(name, mask, Time { delta: FIXED_STEP, own_step });
                    }
                }
                Body::System(ref script) => match self.system(name, script, &mut memory, time) {
                    Ok(recorded) => commands.extend(recorded),
                    Err(how) => self.failures.push(format!("`{name}` {how}")),
                },
            }
            self.memories.insert(name.clone(), memory);
        }
        for command in commands {
            self.replay(command);
        }
        for name in end_hooks {
            self.notes.push((name, vec![self.world.ids().count() as u64]));
        }
    }

    fn holds(&self, condition: Condition) -> bool {
        match condition {
            Condition::Singleton => !self.singletons[0].is_multiple_of(3),
            Condition::Column => !self.world.column(1).fold(0, |all, (_, bits)| all ^ bits).is_multiple_of(3),
            Condition::EvenTick => self.world.tick.is_multiple_of(2),
            Condition::InFirstPhase => self.world.phases.current() == 0,
        }
    }

    fn replay(&mut self, command: Command) {
        match command {
            Command::Plain(order) => self.skipped += usize::from(self.world.apply(order).is_none()),
            Command::Relay { found, spawned } => {
                match found.map(|token| self.resolved.get(&token)) {
                    Some(Some(&id)) => self.replay(Command::Plain(Order::Insert(id, 2, self.world.tick))),
                    Some(None) => self.skipped += 1,
                    None => {}
                }
                self.resolved.insert(spawned, self.world.spawn(BUNDLES[0], self.world.tick));
            }
        }
    }
}
