//! `#[derive(Bundle)]`, and bundles written by hand.

use heddle_ecs::prelude::*;
use heddle_ecs::{Bundle, Error};
use std::marker::PhantomData;

#[derive(Component, Debug, PartialEq)]
struct Hp(u32);
#[derive(Component, Debug, PartialEq)]
struct Gun(u32);
#[derive(Component, Debug, PartialEq)]
#[heddle(packed)]
struct Selected;

#[derive(Bundle)]
struct Hull(Hp, Selected);

#[derive(Bundle)]
struct Tank<Extra> {
    hull: Hull,
    gun: Gun,
    extra: Extra,
    #[heddle(skip)]
    _marker: PhantomData<u8>,
}

fn tank<Extra>(number: u32, extra: Extra) -> Tank<Extra> {
    Tank { hull: Hull(Hp(number), Selected), gun: Gun(number + 1), extra, _marker: PhantomData }
}

fn rows(world: &World) -> Vec<(Entity, u32, u32)> {
    let query = world.query::<(Entity, &Hp, &Gun, &Selected)>();
    query.iter().map(|(entity, hp, gun, _)| (entity, hp.0, gun.0)).collect()
}

#[test]
fn a_struct_spawns_and_inserts_like_the_tuple_of_its_fields() {
    fn fill<B: Bundle>(make: fn(u32) -> B) -> World {
        let mut world = World::new();
        world.spawn(make(0));
        world.spawn_batch((10..30).map(make));
        let empty = world.spawn(());
        world.insert(empty, make(40)).unwrap();
        let mut buffer = CommandBuffer::new();
        for number in 50..70 {
            buffer.spawn(make(number));
        }
        buffer.flush(&mut world).unwrap();
        world
    }

    let structs = rows(&fill(|number| tank(number, ())));

    assert_eq!(structs.len(), 42);
    assert_eq!(structs, rows(&fill(|number| (Hp(number), Gun(number + 1), Selected))));
}

#[test]
fn a_struct_is_taken_off_whole() {
    let mut world = World::new();
    let entity = world.spawn(tank(1, ()));

    let hull: Hull = world.take_bundle(entity).unwrap();

    assert_eq!(hull.0, Hp(1));
    assert_eq!(world.components(entity).unwrap().len(), 1);
    assert_eq!(world.remove_bundle::<Tank<()>>(entity).unwrap(), 1);
}

#[test]
fn a_type_that_is_twice_in_nested_structs_is_refused() {
    let mut world = World::new();

    let result = world.try_spawn(tank(1, Hp(2)));

    assert!(matches!(result, Err(Error::DuplicateType { component, .. }) if component.ends_with("Hp")));
    assert!(world.is_empty());
}

/// It refuses to come apart if its number is 13.
struct Recruit(u32);

impl Bundle for Recruit {
    type Parts = (Hp, Gun);

    fn into_parts(self) -> (Hp, Gun) {
        assert!(self.0 != 13, "unlucky");
        (Hp(self.0), Gun(0))
    }

    fn from_parts((hp, _): (Hp, Gun)) -> Self {
        Self(hp.0)
    }
}

#[test]
fn a_panic_while_a_bundle_comes_apart_changes_nothing() {
    let mut world = World::new();
    let recruit = world.spawn(Recruit(1));

    let outcome =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| world.insert(recruit, (Selected, Recruit(13)))));

    assert!(outcome.is_err());
    assert_eq!(world.get::<Hp>(recruit).unwrap(), &Hp(1));
    assert!(!world.has::<Selected>(recruit));
}
