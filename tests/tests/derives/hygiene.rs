//! The derives in surroundings that give them nothing, and take the usual names away.

use heddle_ecs::{Registry, Schedule, World, each};

#[no_implicit_prelude]
#[rustfmt::skip]
#[allow(dead_code, non_upper_case_globals)]
pub mod hostile {
    use ::heddle_ecs as renamed;

    struct Ok;
    struct Some;
    struct Result;
    struct Option;
    struct Default;
    struct Send;
    struct Clone;
    struct Into;
    struct Storage;
    mod core {}
    mod std {}
    mod heddle_ecs {}
    const registry: u8 = 0;
    const hasher: u8 = 0;
    const parts: u8 = 0;

    #[derive(::heddle_ecs::Component, ::core::clone::Clone, ::core::default::Default, ::heddle_ecs::StateHash)]
    #[heddle(hashed, unsaved)]
    pub struct Part<const N: usize>(pub u8);

    #[derive(renamed::Component, ::core::clone::Clone, renamed::StateHash)]
    #[heddle(crate = renamed, packed, requires(Part<0>), on_create = |_, _| {}, name = "tagged", hashed)]
    pub enum Tagged<T = u8>
    where
        T: ::core::marker::Copy,
    {
        One { r#type: T },
    }

    /// A private type in a public struct.
    #[derive(::heddle_ecs::Component, ::core::default::Default)]
    struct Secret(u8);

    #[derive(::heddle_ecs::Bundle, ::core::default::Default)]
    pub struct Twenty(
        Part<1>, Part<2>, Part<3>, Part<4>, Part<5>, Part<6>, Part<7>, Part<8>, Part<9>, Part<10>, Part<11>, Part<12>,
        Part<13>, Part<14>, Part<15>, Part<16>, Part<17>, Part<18>, pub Part<19>, Secret,
    );

    #[derive(::heddle_ecs::Bundle)]
    pub struct Nested<T>
    where
        T: ::core::marker::Copy,
    {
        pub twenty: Twenty,
        pub r#type: Tagged<T>,
        pub nothing: Nothing,
    }

    #[derive(::heddle_ecs::Bundle)]
    pub struct Nothing;

    #[derive(::heddle_ecs::QueryData)]
    pub struct Wide<'w>(
        &'w Part<1>, &'w Part<2>, &'w Part<3>, &'w Part<4>, &'w Part<5>, &'w Part<6>, &'w Part<7>, &'w Part<8>,
        &'w Part<9>, &'w Part<10>, &'w Part<11>, &'w Part<12>, &'w Part<13>, &'w Part<14>, &'w Part<15>, &'w Part<16>,
        &'w Part<17>, &'w Part<18>, pub &'w mut Part<19>, &'w Secret,
    );

    #[derive(::heddle_ecs::QueryData)]
    pub struct Wider<'w, T>
    where
        T: ::heddle_ecs::Component,
    {
        pub wide: Wide<'w>,
        pub r#type: &'w T,
    }

    type Count<'w> = ::heddle_ecs::Local<'w, u8>;

    #[derive(::heddle_ecs::SystemParam)]
    pub struct Everything<'w, T>(
        Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>,
        Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>, Count<'w>,
        pub ::heddle_ecs::Query<'w, Wider<'static, T>>,
        ::heddle_ecs::Query<'w, &'static Secret>,
    )
    where
        T: ::heddle_ecs::Component;
}

fn sample_world() -> World {
    let mut twenty = hostile::Twenty::default();
    twenty.18.0 = 19;
    let mut world = World::new();
    world.spawn(hostile::Nested { twenty, r#type: hostile::Tagged::One { r#type: 1u8 }, nothing: hostile::Nothing });
    world
}

#[test]
fn components_and_bundles_derive_with_no_prelude_and_private_fields() {
    let world = sample_world();
    Registry::new().add::<hostile::Tagged>();

    let entity = world.entities().next().unwrap();
    // The twenty, the tagged one, and the one that it requires.
    assert_eq!(world.components(entity).unwrap().len(), 22);
    assert_eq!(world.get::<hostile::Part<19>>(entity).unwrap().0, 19);
}

#[test]
fn queries_and_parameters_derive_with_no_prelude_and_private_fields() {
    let mut world = sample_world();
    let mut schedule = Schedule::new();
    schedule.add(each(|wider: hostile::Wider<hostile::Tagged>| wider.wide.18.0 += 1)).unwrap();
    let double = |mut everything: hostile::Everything<hostile::Tagged>| {
        for wider in everything.18.iter_mut() {
            wider.wide.18.0 *= 2;
        }
    };
    schedule.add(double).unwrap();

    schedule.tick(&mut world, 1.0).unwrap();

    assert_eq!(Vec::from_iter(world.query::<&hostile::Part<19>>().iter().map(|part| part.0)), [40]);
}
