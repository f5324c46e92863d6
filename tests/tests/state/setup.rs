//! The check at start-up for labels, gaps in the registry and left-out table components.

use crate::sim::{Hp, Sim, registry};
use crate::{components, listed};
use heddle_ecs::prelude::*;
use heddle_ecs::{MismatchKind, Runtime, StateError, StateReport};

#[derive(Clone)]
struct Boss;
#[derive(Clone)]
struct Selected;
components!(Boss, Selected);

#[track_caller]
fn findings(result: Result<(), StateError>) -> StateReport {
    match result {
        Err(StateError::Mismatch { report, .. }) => report,
        other => panic!("nothing was found: {other:?}"),
    }
}

#[test]
fn a_sound_program_passes() {
    for sim in [Sim::new(1), Sim::after(90)] {
        sim.schedule.check_setup(&sim.world, &registry()).unwrap();
    }
}

#[test]
fn one_check_lists_a_misspelt_label_a_late_type_and_a_left_out_table_component() {
    fn summon(time: Time, mut commands: Commands) {
        if time.tick() == 5001 {
            commands.spawn((Hp(100), Boss));
        }
    }
    fn enrage(_: Query<Entity, With<Boss>>) {}
    let (mut world, mut schedule, mut registry) = (World::new(), Schedule::new(), registry());
    registry.leave_out::<Selected>();
    world.spawn((Hp(1), Selected));
    schedule.add(summon.label("physics")).unwrap();
    schedule.add(enrage.after("physcis")).unwrap();

    let report = findings(schedule.check_setup(&world, &registry));

    let expected =
        [(MismatchKind::Component, "Boss"), (MismatchKind::Component, "Selected"), (MismatchKind::Label, "physcis")];
    assert_eq!(listed(&report), expected);
    assert!(report.to_string().contains("`enrage`"), "{report}");
}

#[test]
fn every_kind_of_parameter_reveals_its_types() {
    struct Part<const N: u8>;
    impl<const N: u8> Component for Part<N> {}
    let mut runtime = Runtime::new(Schedule::new());
    runtime.add(each(|_: &mut Part<0>, _: Option<&Part<1>>| {})).unwrap();
    runtime.add(|_: Query<Entity, (Without<Part<2>>, Or<(With<Part<3>>, With<Hp>)>)>| {}).unwrap();
    runtime.add(|_: Removed<Part<4>>, _: Collected<Without<Part<5>>>, _: Events<u8>| {}).unwrap();
    runtime.add(Group::new("group").run_if(|_: Option<Res<u16>>| true)).unwrap();

    let report = findings(runtime.check_setup(&registry()));

    let parts = ["Part<0>", "Part<1>", "Part<2>", "Part<3>", "Part<4>", "Part<5>"];
    let mut expected = parts.map(|name| (MismatchKind::Component, name)).to_vec();
    expected.extend([(MismatchKind::Singleton, "u16"), (MismatchKind::Event, "u8")]);
    assert_eq!(listed(&report), expected);
}

#[test]
fn a_type_must_say_how_it_is_hashed_once_another_does() {
    let (world, schedule, mut registry) = (World::new(), Schedule::new(), Registry::new());
    registry.component::<Boss>("boss");
    schedule.check_setup(&world, &registry).unwrap();

    registry.singleton::<u32>("score").hashed();
    let report = findings(schedule.check_setup(&world, &registry));
    assert!(report.to_string().contains("`boss` is not said to be hashed"), "{report}");

    registry.component::<Boss>("boss").unhashed();
    let report = findings(schedule.check_setup(&world, &registry));
    assert!(report.to_string().contains("Storage::Packed"), "{report}");
}

#[test]
fn a_spatial_index_needs_its_space_registered_only_if_the_world_has_one() {
    use heddle_ecs::{Located, Space, SpatialIndex};

    #[derive(Component, Clone)]
    struct Place([f32; 2]);
    impl Located for Place {
        type Point = [f32; 2];

        fn point(&self) -> [f32; 2] {
            self.0
        }
    }
    let mut registry = Registry::new();
    registry.add::<Place>();
    let mut schedule = Schedule::new();
    schedule.add(|_: SpatialIndex<Place>| {}).unwrap();
    let mut world = World::new();

    schedule.check_setup(&world, &registry).unwrap();

    world.set_singleton(Space::<Place>::open());
    let error = schedule.check_setup(&world, &registry).unwrap_err().to_string();
    assert!(error.contains("the singleton `Space<Place>` is not in the registry"), "{error}");
}
