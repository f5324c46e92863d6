//! A required component stays for as long as it is needed.

use crate::{A, B, C, D, on_each_storage, values};
use heddle_ecs::Error;
use heddle_ecs::prelude::*;

#[track_caller]
fn assert_required<T>(result: Result<T, Error>, names: [&str; 2]) {
    let Err(error @ Error::Required { .. }) = result else { panic!("it was not refused as required") };
    let message = error.to_string();
    assert!(message.contains(&format!("remove `{}", names[0])), "{message}");
    assert!(message.contains(&format!("its `{}", names[1])), "{message}");
}

#[test]
fn a_direct_removal_is_refused_and_names_both_types() {
    fn scenario<const P: bool, const Q: bool>() {
        let mut world = World::new();
        let entity = world.spawn(A::<P, Q>);

        assert_required(world.remove::<C<Q>>(entity), ["C", "A"]);
        assert_required(world.remove::<D<P>>(entity), ["D", "B"]);
        assert_required(world.remove::<A<P, Q>>(entity), ["A", "B"]);
        let reference = world.components(entity).unwrap()[1];
        assert_required(world.remove_ref(entity, reference), ["B", "A"]);

        assert_eq!(values::<P, Q>(&world, entity), (1, 3));
    }
    on_each_storage!(scenario);
}

#[test]
fn a_removal_by_command_is_refused_and_reported() {
    fn scenario<const P: bool, const Q: bool>() {
        let mut world = World::new();
        let entity = world.spawn(A::<P, Q>);
        let mut schedule = Schedule::new();
        schedule.add(move |mut commands: Commands| commands.remove::<C<Q>>(entity)).unwrap();

        let error = schedule.tick(&mut world, 1.0).unwrap_err();

        assert!(error.to_string().contains("requires it"), "{error}");
        assert_eq!(values::<P, Q>(&world, entity), (1, 3));
    }
    on_each_storage!(scenario);
}

#[test]
fn a_component_can_go_once_nothing_on_its_entity_needs_it() {
    #[derive(Component, Default)]
    struct Bar;
    #[derive(Component)]
    #[heddle(requires(Bar), packed)]
    struct Unit;
    let mut world = World::new();
    let [unit, other] = [world.spawn(Unit), world.spawn(Unit)];

    world.remove::<Unit>(unit).unwrap();

    assert!(world.has::<Bar>(unit), "what was required stays");
    world.remove::<Bar>(unit).unwrap();
    assert_required(world.remove::<Bar>(other), ["Bar", "Unit"]);
    world.despawn(other).unwrap();
}

#[test]
fn types_that_require_each_other_go_as_one_bundle() {
    fn scenario<const P: bool, const Q: bool>() {
        let mut world = World::new();
        let [first, second] = [world.spawn(A::<P, Q>), world.spawn(B::<P, Q>)];

        assert_required(world.remove_bundle::<(A<P, Q>, C<Q>)>(first), ["A", "B"]);
        assert_required(world.take_bundle::<(C<Q>, D<P>)>(first), ["C", "A"]);
        assert_eq!(values::<P, Q>(&world, first), (1, 3));
        let (_, c, _) = world.take_bundle::<(A<P, Q>, C<Q>, B<P, Q>)>(first).unwrap();

        assert_eq!(c.0, 1);
        assert_eq!(world.components(first).unwrap().len(), 1, "what was only required stays");
        assert_eq!(world.get::<D<P>>(first).unwrap().0, 3);
        assert_eq!(values::<P, Q>(&world, second), (2, 3));
    }
    on_each_storage!(scenario);
}
