//! Worlds, handles, names, masks and singletons.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, NonSend, SealedEntity};
use std::rc::Rc;
use std::thread;

/// A new world takes an empty entity and one with two components, with no set-up.
#[test]
fn a_new_world_needs_no_setup() {
    for route in routes() {
        let mut world = World::new();
        assert!(world.is_empty());
        let e = route.spawn(&mut world, ());
        let f = route.spawn(&mut world, (Pos(1), Vel(2)));

        assert_ne!(e, f);
        assert!([e, f].iter().all(|&entity| world.is_alive(entity) && world.is_enabled(entity)));
        assert_eq!(world.len(), 2);
        assert_eq!(world.query::<(Entity, &Pos, &Vel)>().iter().collect::<Vec<_>>(), [(f, &Pos(1), &Vel(2))]);
    }
}

/// Once its slot has a new tenant, a despawned entity's handle reaches nothing.
#[test]
fn a_stale_handle_never_reaches_the_slots_next_tenant() {
    for route in routes() {
        let mut world = World::new();
        let e = world.spawn((Pos(1), Hp::<PACKED>(1)));
        play!(route, &mut world, despawn(e));
        let mut tenants = (0..100).map(|_| route.spawn(&mut world, (Pos(2), Hp::<PACKED>(2))));
        let tenant = tenants.find(|tenant| tenant.slot() == e.slot()).unwrap();

        assert_ne!(tenant.version(), e.version());
        assert!(!world.is_alive(e) && !world.has::<Pos>(e) && !world.has::<Hp<PACKED>>(e));
        assert_fails!(world.get::<Pos>(e), Error::NotAlive { entity, .. } if *entity == e, &e.to_string());
        assert_fails!(world.get::<Hp<PACKED>>(e), Error::NotAlive { .. });
        assert_fails!(world.query::<&Pos>().get(e), Error::NotAlive { .. });
        assert_eq!(world.packed::<Hp<PACKED>>().get(e), None);
        assert_fails!(world.insert(e, Pos(3)), Error::NotAlive { .. });
        assert_fails!(world.insert(e, Hp::<PACKED>(3)), Error::NotAlive { .. });
        assert_fails!(world.despawn(e), Error::NotAlive { .. });
        assert_eq!(world.query::<(&Pos, &Hp<PACKED>)>().get(tenant).unwrap(), (&Pos(2), &Hp(2)));
    }
}

/// A sealed handle, copied and kept outside the world, opens for 100 ticks and no longer once the entity is gone.
#[test]
fn a_sealed_handle_opens_until_despawn() {
    for mut schedule in schedules() {
        let (mut world, opened) = (World::new(), Log::new());
        let e = world.spawn(Pos(0));
        let sealed: SealedEntity = world.seal(e);
        let (copy, log) = (sealed, opened.clone());
        schedule.add(move |entities: Entities| log.push(entities.unseal(copy))).unwrap();

        for _ in 0..100 {
            tick(&mut schedule, &mut world);
            assert_eq!(world.unseal(sealed), Some(e));
        }
        assert_eq!(opened.take(), [Some(e); 100]);

        world.despawn(e).unwrap();
        world.spawn(Pos(0));
        tick(&mut schedule, &mut world);
        assert_eq!((world.unseal(sealed), opened.take()), (None, vec![None]));
    }
}

/// A raw id gives its entity back while that lives; a stale or invented one gives nothing.
#[test]
fn a_raw_id_round_trips_only_while_alive() {
    let mut world = World::new();
    let e = world.spawn(());
    let raw: u64 = e.to_raw();
    assert_eq!(world.entity_from_raw(raw), Some(e));

    world.despawn(e).unwrap();
    assert_eq!(world.entity_from_raw(raw), None);
    assert_eq!(world.entity_from_raw(raw + (1 << 32)), None, "the free slot's next version");
    let tenant = world.spawn(());
    assert_eq!(tenant.slot(), e.slot());
    assert_eq!(world.entity_from_raw(raw), None);
    for invented in [0, 1, raw + 7, 0xdead_beef_0000_0000, u64::MAX] {
        assert_eq!(world.entity_from_raw(invented), None);
    }
}

/// A sealed handle means nothing to another world that has the same slot filled, even after its own is dropped.
#[test]
fn a_sealed_handle_is_dead_in_other_worlds() {
    let mut home = World::new();
    let e = home.spawn(Pos(1));
    let sealed = home.seal(e);
    let check_a_new_world = || {
        let mut other = World::new();
        let local = other.spawn(Pos(2));
        assert_eq!(local, e, "a bare handle does not know its world");
        assert_eq!(other.unseal(sealed), None);
        assert_ne!(other.seal(local), sealed);
        assert_eq!(other.get::<Pos>(local).unwrap(), &Pos(2));
    };
    check_a_new_world();
    drop(home);
    check_a_new_world();
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
}

/// A named entity is found by its name and reports it; another name finds nothing.
#[test]
fn a_name_finds_its_entity() {
    for route in routes() {
        let mut world = World::new();
        let nameless = world.spawn(());
        play!(route, &mut world, spawn_named("Player", Pos(7)));

        let player = world.find("Player").unwrap();
        assert_eq!(world.get::<Pos>(player).unwrap(), &Pos(7));
        assert_eq!((world.name(player), world.name(nameless)), (Some("Player"), None));
        assert_fails!(world.find("Bob"), Error::UnknownName { .. });
    }
}

/// A second "Player" is refused with no entity, hook or event, until the first is despawned.
#[test]
fn a_taken_name_is_refused_until_its_owner_goes() {
    for route in routes() {
        let (mut world, log) = (World::new(), Log::new());
        let first = world.spawn_named("Player", ()).unwrap();
        log.listen::<Traced<TABLE>>(&mut world);

        let refused = world.spawn_named("Player", log.traced::<TABLE>(1));
        assert_fails!(refused, Error::DuplicateName { owner, .. } if *owner == first, "Player");
        assert_eq!((world.len(), log.take()), (1, vec![Seen::Dropped(1)]));

        play!(route, &mut world, despawn(first), spawn_named("Player", Pos(2)));
        assert_eq!(world.get::<Pos>(world.find("Player").unwrap()).unwrap(), &Pos(2));
        assert_eq!(world.name(first), None);
    }
}

/// Renaming frees the old name, and a rename to a taken name changes neither entity.
#[test]
fn renaming_frees_the_old_name() {
    for route in routes() {
        let mut world = World::new();
        let [e, f] = ["Ann", "Bob"].map(|name| world.spawn_named(name, ()).unwrap());
        assert_fails!(world.set_name(e, "Bob"), Error::DuplicateName { .. });
        assert_eq!((world.name(e), world.name(f)), (Some("Ann"), Some("Bob")));

        play!(route, &mut world, set_name(e, "Ann"), set_name(e, "Cy"), set_name(f, "Ann"), remove_name(e));
        assert_eq!((world.name(e), world.find("Ann").unwrap()), (None, f));
        assert!(world.find("Bob").is_err() && world.find("Cy").is_err());
    }
}

/// One system finds each world's own "Camera", and gets an error that names the key where there is none.
#[test]
fn a_unique_entity_is_each_worlds_own() {
    for mut schedule in schedules() {
        let [mut first, mut second, mut third] = [(); 3].map(|()| World::new());
        second.spawn(());
        let cameras = [&mut first, &mut second].map(|world| world.spawn_named("Camera", ()).unwrap());
        assert_eq!([&first, &second].map(|world| world.find("Camera").unwrap()), cameras);
        assert_fails!(third.find("Camera"), Error::UnknownName { name, .. } if name == "Camera", "Camera");

        let found = Log::new();
        let log = found.clone();
        schedule.add(move |entities: Entities| entities.find("Camera").map(|camera| log.push(camera))).unwrap();
        tick(&mut schedule, &mut first);
        tick(&mut schedule, &mut second);
        assert_eq!(found.take(), cameras);
        assert_fails!(schedule.tick(&mut third, 1.0), Error::Systems { .. }, "Camera");
    }
}

/// A mask is 64 ones until it is set, and stays with its entity through a table move.
#[test]
fn masks_default_to_all_ones() {
    for route in routes() {
        let mut world = World::new();
        let [e, f] = [(); 2].map(|()| route.spawn(&mut world, Pos(0)));
        play!(route, &mut world, set_mask(f, Mask::new(0b10)), insert(f, Vel(0)));
        assert_eq!([e, f].map(|entity| world.mask(entity).unwrap().bits()), [u64::MAX, 0b10]);
    }
}

/// Disabling and enabling keep an entity alive and readable, and run no hook or handler.
#[test]
fn disabling_keeps_the_entity_and_tells_nobody() {
    for route in routes() {
        let (mut world, log) = (World::new(), Log::new());
        let e = world.spawn((log.traced::<TABLE>(1), log.traced::<PACKED>(2)));
        log.listen::<Traced<TABLE>>(&mut world);
        log.listen::<Traced<PACKED>>(&mut world);
        log.take();

        for enabled in [false, true] {
            play!(route, &mut world, set_enabled(e, enabled));
            assert_eq!((world.is_alive(e), world.is_enabled(e), world.len()), (true, enabled, 1));
            assert_eq!((world.get::<Traced<TABLE>>(e).unwrap().0, world.get::<Traced<PACKED>>(e).unwrap().0), (1, 2));
            assert_eq!(log.take(), []);
        }
    }
}

struct Clock(u32);

/// A singleton is absent, set, edited and replaced, and is never an entity.
#[test]
fn a_singleton_is_set_edited_and_replaced() {
    let mut world = World::new();
    assert!(!world.has_singleton::<Clock>());
    assert_fails!(world.singleton::<Clock>(), Error::MissingSingleton { .. }, "`Clock`", "set_singleton");
    assert!(world.set_singleton(Clock(1)).is_none());
    assert!(world.has_singleton::<Clock>());
    world.singleton_mut::<Clock>().unwrap().0 += 1;
    assert_eq!(world.set_singleton(Clock(10)).unwrap().0, 2);
    assert_eq!((world.singleton::<Clock>().unwrap().0, world.len()), (10, 0));

    for mut schedule in schedules() {
        schedule.add(Group::new("set").add(|mut commands: Commands| commands.set_singleton(Clock(20)))).unwrap();
        schedule.add(|mut clock: ResMut<Clock>| clock.0 += 1).unwrap();
        tick(&mut schedule, &mut world);
        assert_eq!((world.singleton::<Clock>().unwrap().0, world.len()), (21, 0));
    }
}

/// One world is filled on one thread while another is used on a second: nothing crosses over.
#[test]
fn worlds_share_nothing() {
    let heard = Log::new();
    let [mut full, mut empty] = ["full", "empty"].map(|name| {
        let (mut world, events, components) = (World::new(), heard.clone(), heard.clone());
        world.subscribe(move |_, _: &Clock| events.push(name)).keep();
        world.subscribe_component::<Pos>(move |_, _| components.push(name)).keep();
        world
    });
    thread::scope(|scope| {
        scope.spawn(|| {
            full.spawn_named("Player", Pos(1)).unwrap();
            full.set_singleton(Clock(1));
            full.send(Clock(2)).unwrap();
        });
        scope.spawn(|| empty.spawn_named("Other", Vel(1)).and_then(|other| empty.despawn(other)).unwrap());
    });

    assert_eq!((full.len(), empty.len()), (1, 0));
    assert!(full.find("Player").is_ok() && empty.find("Player").is_err());
    assert!(full.has_singleton::<Clock>() && !empty.has_singleton::<Clock>());
    assert_eq!(heard.take(), ["full", "full"]);
}

/// A chain of calls on a view of one entity does what the same calls on the world do.
#[test]
fn a_chain_on_one_entity_equals_the_calls_on_the_world() -> Result<(), Error> {
    let outcome = |calls: fn(&mut World, Entity) -> Result<(Pos, bool), Error>| {
        let (mut world, log) = (World::new(), Log::new());
        log.listen::<Pos>(&mut world);
        log.listen::<Sel>(&mut world);
        let e = world.spawn(());
        let read = calls(&mut world, e)?;
        assert_eq!((read, world.name(e), world.components(e)?.len()), ((Pos(4), true), Some("Hero"), 0));
        Ok::<_, Error>(log.take())
    };
    let chained = outcome(|world, e| {
        let mut view = world.entity_mut(e)?;
        let read = (*view.set_name("Hero")?.insert(Pos(4))?.insert(Sel)?.get::<Pos>()?, view.has::<Sel>());
        view.remove::<Sel>()?.remove::<Pos>()?;
        assert_fails!(view.remove::<Pos>(), Error::MissingComponent { .. });
        Ok(read)
    })?;
    let direct = outcome(|world, e| {
        world.set_name(e, "Hero")?;
        world.insert(e, Pos(4))?;
        world.insert(e, Sel)?;
        let read = (*world.get::<Pos>(e)?, world.has::<Sel>(e));
        world.remove::<Sel>(e)?;
        world.remove::<Pos>(e)?;
        Ok(read)
    })?;
    assert_eq!((chained.len(), chained), (4, direct));
    Ok(())
}

/// The null entity is dead in an empty world and in a full one, for every kind of call.
#[test]
fn the_null_entity_is_never_alive() {
    for count in [0, 1000] {
        let (mut world, null) = (World::new(), Entity::NULL);
        world.spawn_batch((0..count).map(|n| (Pos(n), Hp::<PACKED>(n))));
        assert!(!world.is_alive(null) && !world.is_enabled(null) && !world.has::<Hp<PACKED>>(null));
        assert_eq!((world.entity_from_raw(null.to_raw()), world.unseal(world.seal(null))), (None, None));
        assert_eq!(world.packed::<Hp<PACKED>>().get(null), None);
        assert_fails!(world.query::<&Pos>().get(null), Error::NotAlive { .. }, "null");
        assert_fails!(world.insert(null, Hp::<PACKED>(0)), Error::NotAlive { .. });
        assert_fails!(world.set_name(null, "Nobody"), Error::NotAlive { .. });
        assert_fails!(world.entity_mut(null), Error::NotAlive { .. });
        assert_fails!(world.despawn(null), Error::NotAlive { .. });
        for route in skipping_routes() {
            assert_eq!(play!(route, &mut world, insert(null, Sel), despawn(null)), 2);
        }
        assert_eq!(world.len(), count as usize);
    }
}

/// A world with an `Rc` singleton goes to another thread, which can neither use, replace nor drop the value.
#[test]
fn a_non_send_singleton_is_never_touched_on_another_thread() {
    for mut schedule in schedules() {
        let (mut world, shared) = (World::new(), Rc::new(5u32));
        world.set_non_send(shared.clone());
        schedule.add(|value: NonSend<Rc<u32>>| std::mem::forget(Rc::clone(&value))).unwrap();
        let visit = thread::spawn(move || {
            assert_fails!(world.non_send::<Rc<u32>>(), Error::WrongThread { .. }, "Rc<u32>");
            assert_fails!(world.non_send_mut::<Rc<u32>>(), Error::WrongThread { .. });
            assert_fails!(world.remove_non_send::<Rc<u32>>(), Error::WrongThread { .. });
            assert_fails!(schedule.tick(&mut world, 1.0), Error::Systems { .. }, "another thread");
            world
        });
        let mut world = visit.join().unwrap();
        assert_eq!(Rc::strong_count(&shared), 2);
        assert_eq!(*world.remove_non_send::<Rc<u32>>().unwrap(), 5, "it works again at home");
        assert_eq!(Rc::strong_count(&shared), 1);
    }

    let fates: [fn(World); 2] = [drop, |mut world| world.set_non_send(Rc::new(6u32))];
    for fate in fates {
        let (mut world, shared) = (World::new(), Rc::new(5u32));
        world.set_non_send(shared.clone());
        thread::spawn(move || fate(world)).join().unwrap();
        assert_eq!(Rc::strong_count(&shared), 2, "the value is leaked, not dropped");
    }
}
