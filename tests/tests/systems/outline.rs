//! The program that fixes the shape of the API. It must compile and run exactly as it stands.

use heddle_ecs::prelude::*;

struct Pos(f32);
struct Vel(f32);
struct Fuel(u32);
struct Parked;                      // no fields: a tag
struct Gravity(f32);                // a singleton needs no trait
impl Component for Pos {}           // hooks and the storage kind have defaults
impl Component for Vel {}
impl Component for Fuel {}
impl Component for Parked {}

// Row systems: one call per matching entity. Heddle splits, tiles and vectorises them.
fn fall(vel: &mut Vel, gravity: Res<Gravity>, time: Time) { vel.0 -= gravity.0 * time.delta(); }
fn travel(pos: &mut Pos, vel: &Vel, time: Time) { pos.0 += vel.0 * time.delta(); }

// A query system: any loops, lookups and commands. Its parameters declare its access.
fn burn(mut tanks: Query<(Entity, &mut Fuel), Without<Parked>>, mut commands: Commands) {
    tanks.par_for_each_with(&mut commands, |(entity, fuel), commands| {
        fuel.0 -= 1;
        if fuel.0 == 0 { commands.insert(entity, Parked); }
    });
}

fn main() -> Result<(), heddle_ecs::Error> {
    let mut world = World::new();
    world.set_singleton(Gravity(9.8));
    let ship = world.spawn((Pos(100.0), Vel(0.0), Fuel(3)));

    let mut schedule = Schedule::new();     // every core; or `with_threads(n)`, `with_pool(pool)`
    schedule.add(each(fall))?;
    schedule.add(each(travel))?;
    schedule.add(burn)?;                    // overlaps the other two
    for _ in 0..60 { schedule.tick(&mut world, 1.0 / 60.0)?; }

    assert!(world.has::<Parked>(ship));
    println!("{}", world.get::<Pos>(ship)?.0);
    Ok(())
}

#[test]
fn the_outline_of_the_api_runs_as_written() {
    main().unwrap();
}
