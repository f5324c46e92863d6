//! `Added`, `Changed` and `Removed` against a model that keeps, for each reader, what is news to it.

use super::model::{Effect, Id, Model, State};
use super::script::{KINDS, Kind, any_script};
use super::{any_route, check};
use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{QueryFilter, SystemConfig};
use std::collections::BTreeSet;

/// What has happened since a reader last ran.
#[derive(Default)]
struct News {
    added: BTreeSet<(Id, Kind)>,
    changed: BTreeSet<(Id, Kind)>,
    removed: Vec<(Id, Kind)>,
}

impl News {
    fn note(&mut self, effect: &Effect) {
        self.changed.extend(effect.written.iter().map(|&kind| (effect.id, kind)));
        for kind in KINDS {
            self.added.extend(effect.gained(kind).then_some((effect.id, kind)));
            self.removed.extend(effect.lost(kind).then_some((effect.id, kind)));
        }
    }
}

/// One living entity, as a filter sees it.
struct Row<'a>(Id, &'a State, &'a News);

impl Row<'_> {
    fn has(&self, kind: Kind) -> bool {
        self.1.kinds.contains(&kind)
    }

    fn added(&self, kind: Kind) -> bool {
        self.has(kind) && self.2.added.contains(&(self.0, kind))
    }

    fn changed(&self, kind: Kind) -> bool {
        self.has(kind) && self.2.changed.contains(&(self.0, kind))
    }
}

enum Expects {
    Rows(fn(Row<'_>) -> bool),
    Removals(Kind),
}

struct Reader {
    name: &'static str,
    system: fn(Log<Entity>) -> SystemConfig,
    expects: Expects,
}

/// A query system and a row system with the filter `F`, which `passes` describes.
fn filtered<F: QueryFilter>(passes: fn(Row<'_>) -> bool) -> Vec<Reader> {
    let systems: [fn(Log<Entity>) -> SystemConfig; 2] = [
        |log| {
            let read = move |mut query: Query<Entity, F>| {
                let mut found = Vec::new();
                query.par_collect(&mut found, Some);
                assert_eq!((query.count(), &Vec::from_iter(&query)), (found.len(), &found));
                assert!(found.iter().all(|&entity| query.contains(entity)));
                log.extend(found);
            };
            read.into_system()
        },
        |log| each(move |entity: Entity| log.push(entity)).filter::<F>().into_system(),
    ];
    systems.map(|system| Reader { name: std::any::type_name::<F>(), system, expects: Expects::Rows(passes) }).into()
}

fn removals<T: Component>(kind: Kind) -> Vec<Reader> {
    let system = |log: Log<Entity>| (move |mut removed: Removed<T>| log.extend(removed.read())).into_system();
    vec![Reader { name: std::any::type_name::<Removed<T>>(), system, expects: Expects::Removals(kind) }]
}

fn readers() -> Vec<Reader> {
    let readers = [
        filtered::<Added<Pos>>(|row| row.added(Kind::Pos)),
        filtered::<Changed<Pos>>(|row| row.changed(Kind::Pos)),
        filtered::<Added<Hp<PACKED>>>(|row| row.added(Kind::Hp)),
        filtered::<Changed<Hp<PACKED>>>(|row| row.changed(Kind::Hp)),
        filtered::<Or<(Added<Sel>, Changed<Fly>)>>(|row| row.added(Kind::Sel) || row.changed(Kind::Fly)),
        filtered::<(Changed<Pos>, Changed<Vel>)>(|row| row.changed(Kind::Pos) && row.changed(Kind::Vel)),
        filtered::<(Changed<Vel>, Changed<Hp<PACKED>>)>(|row| row.changed(Kind::Vel) && row.changed(Kind::Hp)),
        filtered::<Or<(Changed<Pos>, Changed<Vel>)>>(|row| row.changed(Kind::Pos) || row.changed(Kind::Vel)),
        filtered::<(Or<(Changed<Vel>, (With<Fly>, Added<Pos>))>, Without<Sel>)>(|row| {
            (row.changed(Kind::Vel) || row.has(Kind::Fly) && row.added(Kind::Pos)) && !row.has(Kind::Sel)
        }),
        removals::<Pos>(Kind::Pos),
        removals::<Hp<PACKED>>(Kind::Hp),
    ];
    readers.into_iter().flatten().collect()
}

impl Reader {
    fn expected(&self, model: &Model, news: &News) -> Vec<Entity> {
        let ids: Vec<Id> = match self.expects {
            Expects::Rows(passes) => {
                let passing = model.living().filter(|&(id, state)| state.enabled && passes(Row(id, state, news)));
                passing.map(|(id, _)| id).collect()
            }
            Expects::Removals(kind) => news.removed.iter().filter(|lost| lost.1 == kind).map(|lost| lost.0).collect(),
        };
        sorted(ids.into_iter().map(|id| model.handles[id]))
    }
}

/// Readers that run after every round, and readers that run rarely, see exactly what is news to them, through table
/// moves, sorts, `shrink` and `clear`. They arrive after the third round, when all that exists is news.
#[test]
fn change_filters_and_removals_agree_with_the_model() {
    let readers = readers();
    check(64, (any_script(40), any_route()), |(script, route)| {
        let (mut world, mut model, mut schedule) = (World::new(), Model::default(), route.schedule());
        let [mut often, mut rarely] =
            [(); 2].map(|()| (News::default(), Vec::from_iter(readers.iter().map(|_| Log::new()))));
        for (index, reader) in readers.iter().enumerate() {
            schedule.add((reader.system)(often.1[index].clone())).unwrap();
            schedule.add((reader.system)(rarely.1[index].clone()).run_if(|flush: Res<Flush>| flush.0)).unwrap();
        }

        for (number, round) in script.iter().enumerate() {
            let effects = model.play(round, &route, &mut world);
            world.set_singleton(Flush(round.flush));
            if number >= 2 {
                tick(&mut schedule, &mut world);
            }
            for ((news, logs), runs) in [(&mut often, true), (&mut rarely, round.flush)] {
                effects.iter().for_each(|effect| news.note(effect));
                if number <= 2 {
                    news.removed.clear();
                }
                if number >= 2 && runs {
                    for (reader, log) in readers.iter().zip(logs) {
                        assert_eq!(sorted(log.take()), reader.expected(&model, news), "{}", reader.name);
                    }
                    *news = News::default();
                }
            }
        }
    });
}
