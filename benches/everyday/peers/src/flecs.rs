//! flecs. `-1t` has one thread, and `-par` runs each system on all cores, with a share of the rows for each.
//!
//! Systems use `each`, the loop that its manual teaches. flecs has no queue of events that a system reads, and it sees
//! changes by table, not by row, so it sits out of `events` and redraws every bar of a table that has changed.

use crate::model::*;
use flecs_ecs::prelude::*;
use harness::turns::{Case, measure};
use std::cell::Cell;
use std::rc::Rc;

pub const CASES: &[Case] = &[
    ("for_small", "flecs-1t", for_small),
    ("for_scalar", "flecs-1t", for_scalar),
    ("changed_all", "flecs-1t", || changed(|hp| hp.0 += 1)),
    ("changed_if", "flecs-1t", || {
        changed(|hp| {
            if hp.0 >= 100 {
                hp.0 += 1
            }
        })
    }),
    ("lookup", "flecs-1t", lookup),
    ("world_get", "flecs-1t", world_get),
    ("nested", "flecs-1t", nested),
    ("rows", "flecs-1t", || rows(movers(100_000).0)),
    ("rows", "flecs-par", || rows(on_all_cores(movers(100_000).0))),
    ("many_tables", "flecs-1t", many_tables),
    ("spawn_despawn", "flecs-1t", spawn_despawn),
    ("insert_remove", "flecs-1t", insert_remove),
    ("tag_toggle", "flecs-1t", tag_toggle),
    ("packed", "flecs-1t", packed::<false>),
    ("packed", "flecs-sparse", packed::<true>),
    ("observers", "flecs-1t", observers),
    ("propagate", "flecs-1t", propagate),
    ("trees", "flecs-1t", trees),
    ("many_systems", "flecs-1t", many_systems),
    ("new_world", "flecs-1t", new_world),
];

trait Plain: ComponentId<UnderlyingType = Self> + DataComponent + ComponentType<Struct> + Send + Sync {}
impl<T: ComponentId<UnderlyingType = T> + DataComponent + ComponentType<Struct> + Send + Sync> Plain for T {}

/// Makes a component of each `Stat<N>`: flecs_ecs gives all instances of a const-generic type one id.
#[derive(Component)]
struct Distinct<T: Send + Sync + 'static>(T);

fn ticks(world: World, checksum: impl FnOnce(&mut World) -> u64) {
    measure(world, |world| _ = world.progress_time(DT), checksum)
}

fn on_all_cores(world: World) -> World {
    world.set_threads(std::thread::available_parallelism().unwrap().get() as i32);
    world
}

fn digest<T: Plain + Digest>(world: &mut World) -> u64 {
    digest_if::<T, T>(world)
}

fn digest_if<T: Plain + Digest, With: ComponentId>(world: &mut World) -> u64 {
    let mut parts = Vec::new();
    world.query::<&T>().with(world.component_id::<With>()).build().each(|value| parts.push(value.digest()));
    sum(parts)
}

/// Finds values through the C API: the binding's own `get` crashes when built without its safety locks.
fn finder<T: Plain>(world: &World) -> impl Fn(Entity) -> *mut T + use<T> {
    let raw = world.ptr_mut();
    let component = *world.component_id::<T>();
    // SAFETY: the workloads keep the world alive, and pass only live entities.
    move |id| unsafe { flecs_ecs::sys::ecs_get_id(raw, *id, component) }.cast_mut().cast()
}

fn movers(len: usize) -> (World, Vec<Entity>) {
    let world = World::new();
    let ids = (0..len).map(mover).map(|(pos, vel)| world.entity().set(pos).set(vel).id()).collect();
    (world, ids)
}

fn spawn_unit(world: &World, i: usize) -> EntityView<'_> {
    let (pos, vel, hp, bar, cooldown, brain) = unit(i);
    world.entity().set(pos).set(vel).set(hp).set(bar).set(cooldown).set(brain)
}

fn units(len: usize) -> (World, Vec<Entity>) {
    let world = World::new();
    let ids = (0..len).map(|i| spawn_unit(&world, i).id()).collect();
    (world, ids)
}

fn varied(len: usize) -> (World, Vec<Entity>) {
    let world = World::new();
    let flag = world.entity().id();
    let spawn = |i| {
        let entity = spawn_unit(&world, i);
        if i & 1 != 0 {
            entity.set(Boost(2.0));
        }
        if i & 2 != 0 {
            entity.add(Frozen::id());
        }
        if i & 4 != 0 {
            entity.add(flag);
        }
        entity.id()
    };
    let ids = (0..len).map(spawn).collect();
    (world, ids)
}

// Loops.

fn for_small() {
    let world = movers(1_000).0;
    world.system::<(&mut Pos, &Vel)>().each(|(pos, vel)| pos.0 += vel.0 * DT);
    ticks(world, digest::<Pos>)
}

fn for_scalar() {
    let world = units(100_000).0;
    world.system::<&mut Cooldown>().each(|timer| timer.0 -= DT);
    ticks(world, digest::<Cooldown>)
}

fn changed(heal: impl Fn(&mut Hp) + 'static) {
    let world = units(100_000).0;
    world.system::<&mut Hp>().each(heal);
    world.system::<(&Hp, &mut Bar)>().detect_changes().run(|mut it| {
        while it.next() {
            if !it.is_changed() {
                it.skip();
                continue;
            }
            let hps = it.field::<Hp>(0);
            for (hp, bar) in hps.as_slice().iter().zip(it.field_mut::<Bar>(1).as_mut_slice()) {
                draw_bar(hp, bar);
            }
        }
    });
    ticks(world, digest::<Bar>)
}

fn lookup() {
    #[derive(Component)]
    struct Target(Entity);
    const LEN: usize = 50_000;
    let (world, ids) = varied(LEN);
    for (i, &id) in ids.iter().enumerate() {
        world.entity_from_id(id).set(Target(ids[pick(i + LEN, LEN)]));
    }
    let place = finder::<Pos>(&world);
    world.system::<(&mut Vel, &Pos, &Target)>().each(move |(vel, pos, target)| {
        // SAFETY: the pointer is null or that of a live `Pos`, and nothing writes one here.
        if let Some(there) = unsafe { place(target.0).as_ref() } {
            steer(vel, pos, there);
        }
    });
    ticks(world, digest::<Vel>)
}

fn world_get() {
    let (world, ids) = varied(50_000);
    let ids = shuffled(ids);
    let place = finder::<Pos>(&world);
    let points = finder::<Hp>(&world);
    let tick = |_: &mut World| {
        for &id in &ids[..10_000] {
            // SAFETY: every unit has both components, and nothing else refers to them.
            unsafe { (*points(id)).0 += (*place(id)).0.y as u32 };
        }
    };
    measure(world, tick, digest::<Hp>)
}

fn nested() {
    let world = varied(2_000).0;
    for i in 2_000..2_200 {
        world.entity().set(mover(i).0).set(Nearest(0.0));
    }
    let enemies = world.query::<&Pos>().with(Hp::id()).set_cached().build();
    world.system::<(&Pos, &mut Nearest)>().each(move |(tower, nearest)| {
        let mut least = f32::MAX;
        enemies.each(|enemy| {
            let distance = tower.0.distance_squared(enemy.0);
            if distance < least {
                least = distance;
            }
        });
        nearest.0 = least;
    });
    // A query must be dropped before its world, and this one belongs to the world.
    std::mem::forget(world.clone());
    ticks(world, digest::<Nearest>)
}

fn rows(world: World) {
    world.system::<&mut Vel>().par_each(fall);
    world.system::<(&mut Pos, &Vel)>().par_each(|(pos, vel)| travel(pos, vel));
    world.system::<(&mut Pos, &mut Vel)>().par_each(|(pos, vel)| bounce(pos, vel));
    ticks(world, digest::<Pos>)
}

fn many_tables() {
    let (world, ids) = movers(2_048);
    for bit in 0..9 {
        let flag = world.entity();
        for (i, &id) in ids.iter().enumerate() {
            if i >> bit & 1 != 0 {
                world.entity_from_id(id).add(flag);
            }
        }
    }
    rows(world)
}

// Structural changes.

fn spawn_despawn() {
    const LEN: usize = 10_000;
    let spawn = |world: &World, i| {
        let (pos, vel) = mover(i);
        world.entity().set(pos).set(vel).set(Hp(100)).id()
    };
    let world = World::new();
    let mut ids: Vec<_> = (0..LEN).map(|i| spawn(&world, i)).collect();
    let order = shuffled((0..LEN).collect());
    let mut born = LEN;
    let tick = |world: &mut World| {
        let new = (born..born + LEN).map(|i| spawn(world, i)).collect();
        for &i in &order {
            world.entity_from_id(ids[i]).destruct();
        }
        ids = new;
        born += LEN;
    };
    measure(world, tick, digest::<Pos>)
}

fn swap_boosts(prepare: impl FnOnce(&World), checksum: impl FnOnce(&mut World) -> u64) {
    let (world, ids) = units(10_000);
    let ids = shuffled(ids);
    let (mut with, mut without) = ids.split_at(5_000);
    for &id in with {
        world.entity_from_id(id).set(Boost(2.0));
    }
    prepare(&world);
    let tick = |world: &mut World| {
        for (&loser, &winner) in with.iter().zip(without) {
            world.entity_from_id(loser).remove(Boost::id());
            world.entity_from_id(winner).set(Boost(2.0));
        }
        std::mem::swap(&mut with, &mut without);
    };
    measure(world, tick, checksum)
}

fn insert_remove() {
    swap_boosts(|_| {}, digest_if::<Pos, Boost>)
}

fn tag_toggle() {
    let world = units(50_000).0;
    let now = Rc::new(Cell::new(0));
    let clock = now.clone();
    world.system::<&Hp>().without(Stunned::id()).each_entity(move |entity, hp| {
        if is_due(hp, clock.get(), 20) {
            entity.add(Stunned::id());
        }
    });
    let clock = now.clone();
    world.system::<&Hp>().with(Stunned::id()).each_entity(move |entity, hp| {
        if is_due(hp, clock.get() + 10, 20) {
            entity.remove(Stunned::id());
        }
    });
    let tick = |world: &mut World| {
        world.progress_time(DT);
        now.set(now.get() + 1);
    };
    measure(world, tick, digest_if::<Pos, Stunned>)
}

fn packed<const SPARSE: bool>() {
    #[derive(Component)]
    struct Burning(u32);
    let (world, ids) = units(100_000);
    if SPARSE {
        world.component::<Burning>().add_trait::<flecs::DontFragment>();
    }
    world.system::<(&Burning, &mut Hp)>().each(|(fire, hp)| hp.0 = hp.0.wrapping_sub(fire.0));
    let ids = shuffled(ids);
    for &id in &ids[..10_000] {
        world.entity_from_id(id).set(Burning(1));
    }
    let mut now = 0;
    let tick = |world: &mut World| {
        let [lit, out] = fires(&ids, now);
        for &id in lit {
            world.entity_from_id(id).set(Burning(1));
        }
        for &id in out {
            world.entity_from_id(id).remove(Burning::id());
        }
        world.progress_time(DT);
        now += 1;
    };
    measure(world, tick, digest::<Hp>)
}

// Events.

fn observers() {
    let total = Rc::new(Cell::new(0));
    let observe = |world: &World| {
        let seen = total.clone();
        world.observer::<flecs::OnAdd, ()>().with(Boost::id()).each(move |()| seen.set(seen.get() + 3));
        let seen = total.clone();
        world.observer::<flecs::OnRemove, ()>().with(Boost::id()).each(move |()| seen.set(seen.get() + 1));
    };
    swap_boosts(observe, |_| total.get())
}

// Hierarchy.

fn grow(world: &World, i: usize, depth: usize, parent: Option<Entity>) -> Entity {
    let (offset, place) = node(i);
    let entity = world.entity().set(offset).set(place);
    if let Some(parent) = parent {
        entity.child_of(parent);
    }
    for i in 0..if depth > 0 { FAN } else { 0 } {
        grow(world, i, depth - 1, Some(entity.id()));
    }
    entity.id()
}

fn propagate() {
    let world = World::new();
    for i in 0..500 {
        grow(&world, i, DEPTH, None);
    }
    world
        .system::<(&Offset, Option<&Place>, &mut Place)>()
        .term_at(1)
        .parent()
        .cascade()
        .each(|(offset, above, place)| place.0 = above.map_or(offset.0, |above| above.0 * offset.0));
    ticks(world, digest::<Place>)
}

fn trees() {
    let mut roots = Vec::new();
    let mut born = 0;
    let tick = |world: &mut World| {
        let new = (born..born + 100).map(|i| grow(world, i, DEPTH, None)).collect();
        for root in std::mem::replace(&mut roots, new) {
            world.entity_from_id(root).destruct();
        }
        born += 100;
    };
    measure(World::new(), tick, digest::<Offset>)
}

// Whole schedules.

fn many_systems() {
    fn add_systems<const N: usize, const M: usize>(world: &World, counter: &'static Cell<u64>) {
        world
            .system::<(&mut Distinct<Stat<N>>, &Distinct<Stat<M>>)>()
            .each(|(stat, other)| stat.0.0 = stat.0.0.wrapping_add(other.0.1));
        world.system::<&mut Distinct<Stat<N>>>().with(Frozen::id()).each(|stat| stat.0.0 = stat.0.0.wrapping_add(1));
        world.system::<()>().run(move |mut it| {
            while it.next() {}
            counter.set(counter.get() + u64::from(N < 5));
        });
        world.system::<&Distinct<Stat<N>>>().each_entity(|entity, stat| {
            if stat.0.1 == 0 {
                entity.destruct();
            }
        });
        let mut hurt = world.system::<&Hp>();
        hurt.with(world.component_id::<Distinct<Stat<N>>>()).set_inout_none().detect_changes().run(move |mut it| {
            while it.next() {
                if it.is_changed() {
                    let points = it.field::<Hp>(0).as_slice().iter().map(|hp| u64::from(hp.0)).sum::<u64>();
                    counter.set(counter.get() + points);
                }
            }
        });
    }
    let (world, ids) = varied(200);
    let counters: &[Cell<u64>; 10] = Box::leak(Box::default());
    each_of!(N in [0 1 2 3 4 5 6 7 8 9] for &id in ids.iter().skip(N % 2).step_by(2) {
        world.entity_from_id(id).set(Distinct(Stat::<N>(0, N as u32 + 1)));
    });
    for _ in 0..4 {
        each_of!(N in [0 1 2 3 4 5 6 7 8 9] add_systems::<N, { (N + 2) % 10 }>(&world, &counters[N]));
    }
    ticks(world, |world| {
        let mut parts: Vec<_> = counters.iter().map(Cell::get).collect();
        each_of!(N in [0 1 2 3 4 5 6 7 8 9] {
            world.new_query::<&Distinct<Stat<N>>>().each(|stat| parts.push(stat.0.digest()));
        });
        sum(parts)
    })
}

fn new_world() {
    measure(World::new(), |world| *world = varied(100).0, digest_if::<Pos, Boost>)
}
