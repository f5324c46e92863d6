//! Handlers of component events and of the user's own.

use crate::support::Seen::Event;
use crate::support::*;
use heddle_ecs::ComponentChange::{Added, Changed, Removed};
use heddle_ecs::{CollectorOptions, CommandBuffer, Commands, Entity, Error, Filter, Subscription, Timing, World, each};

struct Score(u32);
struct X;
struct Y;
struct Z;

/// Logs `label` for each `E`.
fn hear<E: Send + Sync + 'static>(world: &mut World, log: &Log<&'static str>, label: &'static str) -> Subscription {
    let log = log.clone();
    world.subscribe(move |_, _: &E| log.push(label))
}

fn component_events<const P: bool>() {
    for route in routes() {
        let (mut world, log) = (World::new(), Log::new());
        log.listen::<Hp<P>>(&mut world);
        log.listen::<Sel>(&mut world);
        let e = world.spawn(());
        play!(route, &mut world, insert(e, Hp::<P>(1)), insert(e, Pos(0)), insert(e, Hp::<P>(2)), remove::<Hp<P>>(e));
        assert_eq!(log.take(), [Event(e, Added), Event(e, Changed), Event(e, Removed)]);
        play!(route, &mut world, insert(e, Sel), remove::<Sel>(e));
        assert_eq!(log.take(), [Event(e, Added), Event(e, Removed)]);
    }
}

/// A subscriber hears its own type added, replaced and removed, and no other; a tag is added and removed.
#[test]
fn component_events_in_tables() {
    component_events::<TABLE>();
    component_events::<PACKED>();
}

/// An edit in place raises nothing; announcing it raises one event, and is a write of its own for collectors.
#[test]
fn announcing_an_edit() {
    for route in routes() {
        let (mut world, log) = (World::new(), Log::new());
        let e = world.spawn(Pos(1));
        log.listen::<Pos>(&mut world);
        play!(route, &mut world, edit::<Pos>(e, |pos| pos.0 = 2));
        assert_eq!(log.take(), []);

        let mut watch = Watch::settled(&route, &mut world, Filter::new().all_of::<Pos>());
        play!(route, &mut world, announce::<Pos>(e));
        assert_eq!((log.take(), watch.flush(&mut world).changed), (vec![Event(e, Changed)], vec![e]));
        assert_fails!(world.announce::<Vel>(e), Error::MissingComponent { .. });
    }
}

fn handler_sees_the_result<const P: bool>() {
    for route in routes() {
        let (mut world, hooks, seen) = (World::new(), Log::new(), Log::new());
        let options = CollectorOptions::new(Filter::new().all_of::<Traced<P>>());
        let collector = world.collector(options.enter_timing(Timing::Immediate).leave_timing(Timing::Immediate));
        let (log, hooks_so_far) = (seen.clone(), hooks.clone());
        let _inspecting = world.subscribe_component::<Traced<P>>(move |world, event| {
            let value = world.get::<Traced<P>>(event.entity).ok().map(|it| it.0);
            let is_member = collector.get(world).unwrap().contains(event.entity);
            log.push((event.change, value, is_member, hooks_so_far.take()[0]));
        });
        let (e, value) = (world.spawn(()), hooks.traced::<P>(5));
        play!(route, &mut world, insert(e, value), remove::<Traced<P>>(e));
        let expected = [(Added, Some(5), true, Seen::Create(e, 5)), (Removed, None, false, Seen::Destroy(e, 5))];
        assert_eq!(seen.take(), expected);
    }
}

/// By the time a handler runs, the operation, its hook and immediate collectors are all done.
#[test]
fn a_handler_sees_the_finished_operation() {
    handler_sees_the_result::<TABLE>();
    handler_sees_the_result::<PACKED>();
}

/// Despawning, clearing and shutting down each raise one removal for each component, in type-name order.
#[test]
fn one_removal_for_each_component() {
    let endings: [fn(&Route, &mut World, Entity); 3] = [
        |route, world, e| _ = play!(route, world, despawn(e)),
        |_, world, _| world.clear().unwrap(),
        |_, world, _| world.shut_down().unwrap(),
    ];
    for route in routes() {
        for ending in endings {
            let (mut world, seen) = (World::new(), Log::new());
            let e = world.spawn((Pos(0), Hp::<PACKED>(1)));
            let (pos, hp) = (seen.clone(), seen.clone());
            world.subscribe_component::<Pos>(move |_, it| pos.push(("Pos", it.entity, it.change))).keep();
            world.subscribe_component::<Hp<PACKED>>(move |_, it| hp.push(("Hp", it.entity, it.change))).keep();
            ending(&route, &mut world, e);
            drop(world);
            assert_eq!(seen.take(), [("Hp", e, Removed), ("Pos", e, Removed)]);
        }
    }
}

/// Two handlers get the world and the value in the order they subscribed; an event sent before them is lost.
#[test]
fn handlers_run_in_subscription_order() {
    for route in routes() {
        let mut world = World::new();
        world.set_singleton(Vec::<(&str, u32)>::new());
        play!(route, &mut world, send(Score(1)));
        let _handlers = ["h1", "h2"].map(|name| {
            world.subscribe(move |world, score: &Score| {
                world.singleton_mut::<Vec<(&str, u32)>>().unwrap().push((name, score.0));
            })
        });
        play!(route, &mut world, send(Score(42)));
        assert_eq!(world.singleton::<Vec<(&str, u32)>>().unwrap(), &[("h1", 42), ("h2", 42)]);
    }
}

/// Events that a handler sends wait until every handler has had the current one.
#[test]
fn events_from_handlers_queue() {
    for route in routes() {
        let (mut world, seen) = (World::new(), Log::new());
        let log = seen.clone();
        let _h1 = world.subscribe(move |world, _: &X| {
            world.send(Y).and_then(|()| world.send(Z)).unwrap();
            log.push("h1 X");
        });
        let _others = [
            hear::<Z>(&mut world, &seen, "Z"),
            hear::<Y>(&mut world, &seen, "Y"),
            hear::<X>(&mut world, &seen, "h2 X"),
        ];
        play!(route, &mut world, send(X));
        assert_eq!(seen.take(), ["h1 X", "h2 X", "Y", "Z"]);
    }
}

/// A handler's insert and despawn apply at once, and the events that they raise wait their turn.
#[test]
fn a_handlers_changes_apply_at_once() {
    for route in routes() {
        let (mut world, seen) = (World::new(), Log::new());
        let (e, f) = (world.spawn(()), world.spawn(Pos(0)));
        let (first, second) = (seen.clone(), seen.clone());
        let _h1 = world.subscribe(move |world, _: &X| {
            world.insert(e, Pos(1)).and_then(|()| world.despawn(f)).unwrap();
            assert!(world.has::<Pos>(e) && !world.is_alive(f));
            first.push("h1 X");
        });
        let _h2 = hear::<X>(&mut world, &seen, "h2 X");
        let _pos = world.subscribe_component::<Pos>(move |_, event| {
            assert!([(e, Added), (f, Removed)].contains(&(event.entity, event.change)));
            second.push(if event.entity == e { "added" } else { "removed" });
        });
        play!(route, &mut world, send(X));
        assert_eq!(seen.take(), ["h1 X", "h2 X", "added", "removed"]);
    }
}

/// A subscription ends when dropped: outside a delivery, by its own handler, by an earlier one, or after its world.
#[test]
fn a_dropped_subscription_is_never_called() {
    for route in routes() {
        let (mut world, seen, doomed) = (World::new(), Log::new(), Log::new());
        drop(hear::<X>(&mut world, &seen, "dropped before"));
        let (log, to_drop) = (seen.clone(), doomed.clone());
        doomed.push(world.subscribe(move |_, _: &X| {
            log.push("drops itself and the next");
            to_drop.take();
        }));
        doomed.push(hear::<X>(&mut world, &seen, "the next"));
        let lasting = hear::<X>(&mut world, &seen, "lasting");
        let log = seen.clone();
        drop(world.subscribe_component::<Pos>(move |_, _| log.push("component")));

        route.spawn(&mut world, Pos(0));
        play!(route, &mut world, send(X), send(X));
        assert_eq!(seen.take(), ["drops itself and the next", "lasting", "lasting"]);
        drop(world);
        drop(lasting);
        assert_eq!(seen.take(), [""; 0]);
    }
}

/// A handler that is subscribed during a delivery gets the next event, not the current one.
#[test]
fn a_new_subscriber_starts_with_the_next_event() {
    for route in routes() {
        let (mut world, seen) = (World::new(), Log::new());
        let mut pending = Some(seen.clone());
        let _outer = world.subscribe(move |world, _: &Score| {
            if let Some(log) = pending.take() {
                world.subscribe(move |_, score: &Score| log.push(score.0)).keep();
                world.send(Score(2)).unwrap();
            }
        });
        play!(route, &mut world, send(Score(1)), send(Score(3)));
        assert_eq!(seen.take(), [2, 3]);
    }
}

/// A system's event is delivered at replay, between the commands recorded before and after it.
#[test]
fn a_systems_event_is_one_of_its_commands() {
    for mut schedule in schedules() {
        let (mut world, seen) = (World::new(), Log::new());
        let all = world.spawn_batch((0..200).map(Pos));
        let (handler, sibling) = (seen.clone(), seen.clone());
        let _handler = world.subscribe(move |world, &entity: &Entity| {
            handler.push(Some((entity, world.has::<Sel>(entity), world.has::<Vel>(entity))));
        });
        let sender = |entity: Entity, _: &mut Pos, mut commands: Commands| {
            commands.insert(entity, Sel);
            commands.send(entity);
            commands.insert(entity, Vel(0));
        };
        schedule.add(each(sender)).unwrap();
        schedule.add(move |_: heddle_ecs::Query<&Pos>| sibling.push(None)).unwrap();
        tick(&mut schedule, &mut world);
        let deliveries = all.into_iter().map(|entity| Some((entity, true, false)));
        assert_eq!(seen.take(), Vec::from_iter([None].into_iter().chain(deliveries)));
    }
}

/// Handlers that count down from a score raise that many events.
fn counting_down(limit: Option<usize>) -> (World, Log<u32>) {
    let (mut world, seen) = (World::new(), Log::new());
    limit.into_iter().for_each(|limit| world.set_event_chain_limit(limit));
    let log = seen.clone();
    let handler = move |world: &mut World, score: &Score| {
        log.push(score.0);
        if score.0 > 0 {
            world.send(Score(score.0 - 1)).unwrap();
        }
    };
    world.subscribe(handler).keep();
    (world, seen)
}

/// A chain may be as long as the limit; a longer one is cut with an error that names the event, and the bus goes on.
#[test]
fn a_chain_of_handlers_stops_at_the_limit() {
    let (mut world, seen) = counting_down(Some(3));
    world.send(Score(3)).unwrap();
    assert_eq!(seen.take(), [3, 2, 1, 0]);
    assert_fails!(world.send(Score(4)), Error::EventChain { limit: 3, .. }, "`Score`", "set_event_chain_limit");
    assert_eq!(seen.take(), [4, 3, 2, 1]);
    world.send(Score(0)).unwrap();
    assert_eq!(seen.take(), [0]);

    let mut buffer = CommandBuffer::new();
    buffer.send(Score(9));
    assert_fails!(buffer.flush(&mut world), Error::Command { index: 0, .. }, "`Score`");
    for mut schedule in schedules() {
        schedule.add(|mut commands: Commands| commands.send(Score(9))).unwrap();
        assert_fails!(schedule.tick(&mut world, 1.0), Error::Systems { .. }, "`Score`");
    }
}

/// With no limit set, an endless chain stops after 1,048,576 events, and needs no deep stack.
#[test]
fn an_endless_chain_stops_at_the_default_limit() {
    let (mut world, seen) = counting_down(None);
    assert_fails!(world.send(Score(u32::MAX)), Error::EventChain { limit: 1_048_576, .. });
    assert_eq!(seen.take().len(), 1 + 1_048_576);
}

/// A handler that keeps replacing its own component is stopped too, and the error names the component.
#[test]
fn an_endless_chain_of_component_events_is_stopped() {
    let mut world = World::new();
    world.set_event_chain_limit(10);
    let e = world.spawn(());
    let _echo = world.subscribe_component::<Pos>(|world, event| world.insert(event.entity, Pos(1)).unwrap());
    assert_fails!(world.insert(e, Pos(0)), Error::EventChain { .. }, "`Pos`");
    assert!(world.has::<Pos>(e));
}

/// The limit is on what handlers raise, not on how many events one call or one replay causes.
#[test]
fn many_unchained_events_are_not_a_chain() {
    let (mut world, log) = (World::new(), Log::new());
    world.set_event_chain_limit(2);
    log.listen::<Pos>(&mut world);
    world.spawn_batch((0..100).map(Pos));
    world.clear().unwrap();
    assert_eq!(log.take().len(), 200);
}
