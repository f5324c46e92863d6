//! The simulation: stars drift, and their planets circle them.

use heddle_ecs::prelude::*;

#[derive(Component)]
pub struct Pos(pub [f32; 2]);

#[derive(Component)]
pub struct Star {
    pub velocity: [f32; 2],
}

#[derive(Component)]
pub struct Orbit {
    pub star: Entity,
    pub radius: f32,
    pub angle: f32,
}

/// Which star system an entity was made for. It lets [`count_linked`] tell a right link from a wrong one.
#[derive(Component, Clone, Copy, PartialEq)]
pub struct Catalogue(pub u64);

pub fn install(schedule: &mut Schedule) -> Result<(), heddle_ecs::Error> {
    // The filter proves that `follow` never writes the `Pos` of a star, which it looks up.
    schedule.add_all((each(drift), each(turn), each(follow).filter::<Without<Star>>()))?;
    Ok(())
}

fn drift(Pos([x, y]): &mut Pos, star: &Star, time: Time) {
    *x += star.velocity[0] * time.delta();
    *y += star.velocity[1] * time.delta();
}

fn turn(orbit: &mut Orbit, time: Time) {
    orbit.angle = (orbit.angle + time.delta() / orbit.radius) % std::f32::consts::TAU;
}

/// A buffer is applied whole, so no tick finds a planet without its star. If one did, the tick would fail.
fn follow(pos: &mut Pos, orbit: &Orbit, stars: Query<&Pos, With<Star>>) -> SystemResult {
    let Pos([x, y]) = stars.get(orbit.star)?;
    let (sin, cos) = libm::sincosf(orbit.angle);
    pos.0 = [x + orbit.radius * cos, y + orbit.radius * sin];
    Ok(())
}

/// How many planets circle the star that they were made for.
pub fn count_linked(world: &World) -> usize {
    let stars = world.query::<&Catalogue>().filter::<With<Star>>();
    let planets = world.query::<(&Orbit, &Catalogue)>();
    planets.iter().filter(|(orbit, number)| stars.get(orbit.star).is_ok_and(|star| star == *number)).count()
}
