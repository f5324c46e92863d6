//! The check at start-up, which finds now what would otherwise fail, or silently go wrong, at some later tick.

use super::logs::log_key;
use super::registry::{Key, Kind, Purpose};
use super::{MismatchKind, OnMismatch, Registry, StateError, StateReport, component_types};
use crate::base::short;
use crate::schedule::Schedule;
use crate::system::{AccessKey, DeclaredAccess, Label, ReadLog};
use crate::world::World;
use heddle_storage::{ComponentType, Storage};
use rustc_hash::FxHashMap;

/// The types that a program is seen to use.
#[derive(Default)]
struct UsedTypes {
    /// Each with its Rust name.
    names: FxHashMap<Key, &'static str>,
    components: Vec<ComponentType>,
}

impl Schedule {
    /// Looks for mistakes that a tick would not report, or would report only much later. Call it once, when the systems
    /// are added and the world is set up. It changes nothing, and fails with [`StateError::Mismatch`] to list:
    ///
    /// - each `before` and `after` that names no member of its group;
    /// - each type that `registry` neither holds nor leaves out;
    /// - each registered type that is not said to be hashed or not, if any is hashed, and likewise for saving;
    /// - each table component that is left out, unhashed or unsaved, since it changes the order of iteration.
    ///
    /// It sees the types that `world` holds now, and those that any system's parameters, filters or run conditions name.
    /// It cannot see a type that only appears in the body of a function, as in `commands.spawn(Boss)` or through
    /// `&mut World`, nor the systems that are added later.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # fn physics() {}
    /// # fn draw() {}
    /// let mut schedule = Schedule::new();
    /// schedule.add(physics)?;
    /// schedule.add(draw.after("physcis"))?;
    /// let error = schedule.check_setup(&World::new(), &Registry::new()).unwrap_err();
    /// assert!(error.to_string().contains("the label `physcis`"));
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn check_setup(&self, world: &World, registry: &Registry) -> Result<(), StateError> {
        self.check_setup_of(std::iter::once(world), registry)
    }

    pub(crate) fn check_setup_of<'w>(
        &self,
        worlds: impl Iterator<Item = &'w World>,
        registry: &Registry,
    ) -> Result<(), StateError> {
        let mut report = StateReport::default();
        self.report_labels(&mut report);

        let mut used = UsedTypes::default();
        for world in worlds {
            used.add_world(world);
        }
        let tree = self.tree();
        for id in tree.walk(tree.root()) {
            for runnable in tree[id].runnables() {
                used.add_system(tree.runnables()[runnable].access());
            }
        }
        for ty in registry.component_types() {
            used.add_component(ty);
        }
        used.report_gaps(registry, &mut report);
        used.report_table_components(registry, &mut report);
        report_missing_verdicts(registry, &mut report);
        report.conclude(OnMismatch::Refuse).map(drop)
    }

    fn report_labels(&self, report: &mut StateReport) {
        let tree = self.tree();
        for (id, label) in tree.unanswered_constraints() {
            let name = match label {
                Label::Text(text) => text,
                Label::Code(_) => "(a function or type)",
                Label::Id(_) => "(a system id)",
            };
            let system = &tree[id].name;
            let group = &tree[tree[id].parent.unwrap_or(tree.root())].name;
            let problem = format_args!("orders `{system}`, but no member of the group `{group}` has it");
            report.add(MismatchKind::Label, name, problem, "correct it, or add its system to that group");
        }
    }
}

impl UsedTypes {
    fn add_component(&mut self, ty: ComponentType) {
        let mut unvisited = vec![ty];
        while let Some(ty) = unvisited.pop() {
            if self.names.insert((Kind::Component, ty.id()), ty.name()).is_none() {
                self.components.push(ty);
                unvisited.extend(ty.requirements().iter().map(|requirement| requirement.component_type()));
            }
        }
    }

    fn add_world(&mut self, world: &World) {
        for ty in component_types(world) {
            self.add_component(ty);
        }
        for (name, value) in world.store.singletons.values() {
            self.names.insert((Kind::Singleton, value.item_type()), name);
        }
        for (_, tracker) in world.collectors.by_age() {
            for ty in tracker.options().named_types() {
                self.add_component(ty);
            }
        }
    }

    fn add_system(&mut self, declared: &DeclaredAccess) {
        for claim in declared.claims().claims() {
            match claim.key {
                AccessKey::Component(ty) => self.add_component(ty),
                // A world that has such a setting shows it, and one that has none needs no entry for it.
                AccessKey::Singleton(ty) if declared.is_setting(ty) => {}
                AccessKey::Singleton(ty) => _ = self.names.insert((Kind::Singleton, ty.id), ty.name),
                AccessKey::Relation(ty) => _ = self.names.insert((Kind::Relation, ty.id), ty.name),
                _ => {}
            }
        }
        let of_collectors = declared.collectors().iter().flat_map(|options| options.named_types());
        for ty in declared.queried_types().iter().copied().chain(of_collectors) {
            self.add_component(ty);
        }
        for &log in declared.readers() {
            match log {
                ReadLog::Removals(ty) => self.add_component(ty),
                ReadLog::Events(_) => self.names.extend([log_key(log)]),
            }
        }
    }

    fn report_gaps(&self, registry: &Registry, report: &mut StateReport) {
        for (&key, &name) in &self.names {
            if registry.find(key, name, Purpose::Copy).is_err() {
                let method = key.0.word();
                let remedy = format_args!("add it with `Registry::{method}`, or use `leave_out`");
                report.add(key.0.into(), &short(name), "is not in the registry", remedy);
            }
        }
    }

    fn report_table_components(&self, registry: &Registry, report: &mut StateReport) {
        for ty in self.components.iter().filter(|ty| ty.storage() == Storage::Table) {
            let key = (Kind::Component, ty.id());
            let (name, how) = if registry.omits(key, Purpose::Copy) {
                (short(ty.name()), "left out")
            } else if let Some(&(_, _, declined)) = USES.iter().find(|&&(purpose, ..)| registry.omits(key, purpose)) {
                (registry.name_of(key).to_owned(), declined)
            } else {
                continue;
            };
            let problem = format_args!("is {how}, but is kept in tables, so it changes the order of iteration");
            report.add(MismatchKind::Component, &name, problem, "give it `Storage::Packed`");
        }
    }
}

/// Each use that a registered type can accept or decline, with the calls that do so.
const USES: &[(Purpose, &str, &str)] = &[
    (Purpose::Hash, "hashed", "unhashed"),
    #[cfg(feature = "serde")]
    (Purpose::Save, "saved", "unsaved"),
];

/// A program that hashes one type will hash its world, and then every type must say whether it takes part.
fn report_missing_verdicts(registry: &Registry, report: &mut StateReport) {
    for &(purpose, accepted, declined) in USES {
        let verdicts = registry.entries.iter().map(|(&key, entry)| (key, entry, registry.find(key, "", purpose)));
        if !verdicts.clone().any(|(.., verdict)| matches!(verdict, Ok(Some(_)))) {
            continue;
        }
        for (key, entry, _) in verdicts.filter(|(.., verdict)| verdict.is_err()) {
            let problem = format_args!("is not said to be {accepted} or not, although others are");
            let remedy = format_args!("register it with `{accepted}` or `{declined}`");
            report.add(key.0.into(), &entry.name, problem, remedy);
        }
    }
}
