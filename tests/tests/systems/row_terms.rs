//! `Mut`, `Has` and optional tuples as arguments of row systems.

use heddle_ecs::prelude::*;
use heddle_ecs::{Has, Mut, QueryData};
use heddle_tests::{THREADS, eager_schedule};

#[derive(PartialEq)]
struct Hp(u32);
struct Armour(u32);
struct Shield(u32);
struct Score(u32);
impl Component for Hp {}
impl Component for Armour {}
impl Component for Score {}
impl Component for Shield {
    const STORAGE: Storage = Storage::Packed;
}

#[derive(Default)]
struct Noticed(Vec<Entity>);

#[test]
fn a_row_system_that_heals_one_of_a_thousand_marks_one() {
    fn heal(mut hp: Mut<Hp>) {
        if hp.0 < 100 {
            hp.0 += 1;
        }
    }
    fn notice(changed: Query<Entity, Changed<Hp>>, mut noticed: ResMut<Noticed>) {
        noticed.0 = changed.iter().collect();
    }
    for threads in THREADS {
        let mut world = World::new();
        world.set_singleton(Noticed::default());
        let all = world.spawn_batch((0..1000).map(|row| Hp(if row == 617 { 50 } else { 100 })));
        let mut schedule = eager_schedule(threads);
        schedule.add(each(heal)).unwrap();
        schedule.add(notice).unwrap();

        schedule.tick(&mut world, 1.0).unwrap();
        schedule.tick(&mut world, 1.0).unwrap();

        assert_eq!(world.singleton::<Noticed>().unwrap().0, [all[617]]);
        assert_eq!(world.get::<Hp>(all[617]).unwrap().0, 52);
    }
}

/// The three systems take turns on each thread's rows, so their marks meet in the summaries.
#[test]
fn neighbouring_row_systems_see_each_others_few_writes() {
    let rows = if cfg!(miri) { 300 } else { 20_000 };
    for threads in THREADS {
        let mut world = World::new();
        world.spawn_batch((0..rows).map(|row| (Hp(0), Armour(row), Score(0))));
        let write_every = |period: u32| {
            each(move |mut hp: Mut<Hp>, row: &Armour, time: Time| {
                if row.0 % period == time.tick() as u32 {
                    hp.0 += 1;
                }
            })
        };
        let mut schedule = eager_schedule(threads);
        schedule.add(write_every(31)).unwrap();
        schedule.add(write_every(37)).unwrap();
        schedule.add(each(|score: &mut Score| score.0 += 1).filter::<Changed<Hp>>()).unwrap();

        for _ in 0..20 {
            schedule.tick(&mut world, 1.0).unwrap();
        }

        for (row, score) in world.query::<(&Armour, &Score)>() {
            let seen = (0..20).filter(|&tick| tick == 0 || row.0 % 31 == tick || row.0 % 37 == tick).count();
            assert_eq!(score.0 as usize, seen, "row {} on {threads} threads", row.0);
        }
    }
}

/// The scores that `system` gives entities with neither, armour, a shield, and both.
fn scores<M>(system: impl IntoSystem<M>) -> [u32; 4] {
    let mut world = World::new();
    let all = [
        world.spawn(Score(0)),
        world.spawn((Score(0), Armour(10))),
        world.spawn((Score(0), Shield(200))),
        world.spawn((Score(0), Armour(30), Shield(400))),
    ];
    let mut schedule = eager_schedule(2);
    schedule.add(system).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    all.map(|entity| world.get::<Score>(entity).unwrap().0)
}

#[test]
fn an_optional_tuple_is_there_only_if_all_of_it_is() {
    fn total(score: &mut Score, gear: Option<(&Armour, &mut Shield)>) {
        score.0 = gear.map_or(1, |(armour, shield)| armour.0 + shield.0);
    }
    assert_eq!(scores(each(total)), [1, 1, 1, 430]);
}

#[test]
fn has_tells_a_row_what_it_holds() {
    fn count(score: &mut Score, armoured: Has<Armour>, shielded: Has<Shield>) {
        score.0 = u32::from(*armoured) + 2 * u32::from(*shielded);
    }
    assert_eq!(scores(each(count)), [0, 1, 2, 3]);
}

#[test]
fn the_new_terms_work_in_a_derived_query_and_it_can_be_optional() {
    #[derive(QueryData)]
    struct Gear<'w> {
        armour: Mut<'w, Armour>,
        shielded: Has<Shield>,
    }
    fn total(score: &mut Score, gear: Option<Gear>) {
        score.0 = gear.map_or(1, |gear| gear.armour.0 + u32::from(*gear.shielded));
    }
    fn by_query(mut all: Query<(&mut Score, Gear)>) {
        for (score, gear) in &mut all {
            score.0 = gear.armour.0 + u32::from(*gear.shielded);
        }
    }
    assert_eq!(scores(each(total)), [1, 10, 1, 31]);
    assert_eq!(scores(by_query), [0, 10, 0, 31]);
}
