//! Collectors under every combination of flags, against a model that keeps each entity's story and reads it back.

use super::model::{Effect, Id, Model, State};
use super::script::{KINDS, Kind, Round, any_script};
use super::{any_route, check, direct};
use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{ChangedOn, CollectorOptions, Timing};
use proptest::prelude::*;
use proptest::sample::subsequence;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug)]
struct Rules {
    all: Vec<Kind>,
    any: Vec<Kind>,
    none: Vec<Kind>,
    mask: Option<u64>,
    include_disabled: bool,
    watch_vel: bool,
    watch_all: bool,
}

fn any_rules() -> impl Strategy<Value = Rules> {
    let kinds = |most: usize| subsequence(&KINDS[..], 0..=most);
    let seldom = || prop::bool::weighted(0.25);
    (kinds(1), kinds(3), kinds(1), prop::option::weighted(0.3, 1..4u64), seldom(), seldom(), seldom()).prop_map(
        |(all, any, none, mask, include_disabled, watch_vel, watch_all)| Rules {
            all,
            any,
            none,
            mask,
            include_disabled,
            watch_vel,
            watch_all,
        },
    )
}

impl Rules {
    fn matches(&self, state: Option<&State>) -> bool {
        state.is_some_and(|state| {
            let has = |kind| state.kinds.contains(kind);
            self.all.iter().all(has)
                && (self.any.is_empty() || self.any.iter().any(has))
                && !self.none.iter().any(has)
                && self.mask.is_none_or(|mask| mask & state.mask != 0)
                && (state.enabled || self.include_disabled)
        })
    }

    fn watches(&self, kind: Kind) -> bool {
        self.watch_all || self.all.contains(&kind) || self.any.contains(&kind) || (self.watch_vel && kind == Kind::Vel)
    }

    fn options(&self, flags: Flags) -> CollectorOptions {
        let types = |kinds: &[Kind]| Vec::from_iter(kinds.iter().map(|kind| kind.component_type()));
        let mut filter = Filter::new().all_of_types(types(&self.all)).none_of_types(types(&self.none));
        if !self.any.is_empty() {
            filter = filter.any_of_types(types(&self.any));
        }
        if let Some(mask) = self.mask {
            filter = filter.mask(Mask::new(mask));
        }
        let options = CollectorOptions::new(if self.include_disabled { filter.include_disabled() } else { filter });
        let options = if self.watch_vel { options.watch::<Vel>() } else { options };
        let options = if self.watch_all { options.watch_all() } else { options };

        let timing = |lazy| if lazy { Timing::Lazy } else { Timing::Immediate };
        let cause = |on, cause| if on { cause } else { ChangedOn::NOTHING };
        let changed_on = cause(flags.on_revision, ChangedOn::REVISION)
            | cause(flags.on_matching, ChangedOn::MATCHING)
            | cause(flags.on_leaving, ChangedOn::LEAVING);
        options.enter_timing(timing(flags.lazy_add)).leave_timing(timing(flags.lazy_remove)).changed_on(changed_on)
    }
}

#[derive(Clone, Copy, Debug)]
struct Flags {
    lazy_add: bool,
    lazy_remove: bool,
    on_revision: bool,
    on_matching: bool,
    on_leaving: bool,
}

fn every_combination() -> impl Iterator<Item = Flags> {
    (0..32).map(|bits| {
        let [lazy_add, lazy_remove, on_revision, on_matching, on_leaving] = [1, 2, 4, 8, 16].map(|bit| bits & bit != 0);
        Flags { lazy_add, lazy_remove, on_revision, on_matching, on_leaving }
    })
}

#[derive(Clone, Copy)]
enum Happening {
    Starts,
    Stops,
    Write,
}

/// What happened to each entity since the last flush. It knows nothing of flags.
#[derive(Default)]
struct Stories {
    members: BTreeSet<Id>,
    since: BTreeMap<Id, Vec<Happening>>,
}

impl Stories {
    /// For a collector that starts now.
    fn begin(rules: &Rules, model: &Model) -> Self {
        let matching = model.living().filter(|&(_, state)| rules.matches(Some(state)));
        Self { since: matching.map(|(id, _)| (id, vec![Happening::Starts])).collect(), ..Self::default() }
    }

    fn note(&mut self, rules: &Rules, effect: &Effect) {
        let is_write = |kind| rules.watches(kind) && (effect.written.contains(&kind) || effect.lost(kind));
        let happening = match (rules.matches(effect.before.as_ref()), rules.matches(effect.after.as_ref())) {
            (false, true) => Happening::Starts,
            (true, false) => Happening::Stops,
            (true, true) if KINDS.into_iter().any(is_write) => Happening::Write,
            _ => return,
        };
        self.since.entry(effect.id).or_default().push(happening);
    }

    /// The members now, and the lists that a flush would publish.
    fn read(&self, flags: Flags, handles: &[Entity]) -> Lists {
        let (mut members, mut lists) = (self.members.clone(), Lists::default());
        for (&id, story) in &self.since {
            let (mut was_member, mut matches, mut changed) = (members.contains(&id), None, false);
            for happening in story {
                match happening {
                    Happening::Starts => (matches, changed) = (Some(true), flags.on_matching),
                    Happening::Stops => (matches, changed) = (Some(false), flags.on_leaving),
                    Happening::Write => changed |= flags.on_revision,
                }
                match matches {
                    Some(true) if !flags.lazy_add => _ = members.insert(id),
                    Some(false) if !flags.lazy_remove => _ = members.remove(&id),
                    _ => {}
                }
                was_member |= members.contains(&id);
            }
            if was_member || matches == Some(true) {
                lists.entered.extend((matches == Some(true)).then_some(handles[id]));
                lists.left.extend((matches == Some(false)).then_some(handles[id]));
                lists.changed.extend(changed.then_some(handles[id]));
            }
        }
        Lists { members: members.into_iter().map(|id| handles[id]).collect(), ..lists }.sorted()
    }
}

/// Starts collectors with each of `flags` after the script's third round, and compares them with the model after each
/// later one. `start` returns a function that reads them all, flushing first if it is told to.
fn compare<Look: FnMut(&mut World, bool) -> Vec<Lists>>(
    (rules, script, route): (&Rules, &[Round], &Route),
    flags: &[Flags],
    start: impl FnOnce(&mut World, Vec<CollectorOptions>) -> Look,
) {
    let (mut world, mut model) = (World::new(), Model::default());
    let (before, after) = script.split_at(script.len().min(3));
    before.iter().for_each(|round| _ = model.play(round, route, &mut world));
    let mut look = start(&mut world, flags.iter().map(|&flags| rules.options(flags)).collect());
    let (mut stories, mut published) = (Stories::begin(rules, &model), vec![Lists::default(); flags.len()]);

    for round in after {
        model.play(round, route, &mut world).iter().for_each(|effect| stories.note(rules, effect));
        if round.flush {
            published = flags.iter().map(|&flags| stories.read(flags, &model.handles)).collect();
            let matching = model.living().filter(|&(_, state)| rules.matches(Some(state)));
            stories = Stories { members: matching.map(|(id, _)| id).collect(), ..Stories::default() };
        }
        let found = look(&mut world, round.flush);
        assert_eq!(found.len(), flags.len());
        for ((found, &flags), published) in found.into_iter().zip(flags).zip(&published) {
            let expected = Lists { members: stories.read(flags, &model.handles).members, ..published.clone() };
            assert_eq!(found.sorted(), expected, "{flags:?}");
        }
    }
}

/// A collector that is alone on a bare world agrees with the model, under each of the 32 combinations of flags.
#[test]
fn bare_collectors_agree_with_the_model() {
    let route = direct();
    check(64, (any_rules(), any_script(2)), |(rules, script)| {
        for flags in every_combination() {
            compare((&rules, &script, &route), &[flags], |world, mut options| {
                let collector = world.collector(options.remove(0));
                move |world: &mut World, flush| {
                    vec![Lists::of(if flush { collector.flush(world) } else { collector.get(world) }.unwrap())]
                }
            });
        }
    });
}

/// 32 systems, one for each combination of flags, agree with the model by whichever route the changes come.
#[test]
fn the_collectors_of_systems_agree_with_the_model() {
    let flags = Vec::from_iter(every_combination());
    check(96, (any_rules(), any_script(2), any_route()), |(rules, script, route)| {
        compare((&rules, &script, &route), &flags, |world, options| {
            let (mut schedule, logs) = (route.schedule(), Vec::from_iter(options.iter().map(|_| Log::new())));
            for (options, log) in options.into_iter().zip(&logs) {
                schedule.add(reporter(options, log.clone())).unwrap();
            }
            schedule.prepare(world).unwrap();
            move |world: &mut World, flush| {
                world.set_singleton(Flush(flush));
                tick(&mut schedule, world);
                logs.iter().flat_map(Log::take).collect()
            }
        });
    });
}
