//! Runs that cannot start or go on: every member must say why.

use crate::cluster::{assert_fails, cluster, free_hosts};
use crate::drift::{sharding, start};
use heddle_ecs::prelude::*;
use heddle_ecs::shard::{Shard, ShardErrorKind, Sharding};
use std::time::Duration;

/// A system on the last of three processes panics in tick 4.
#[test]
fn a_failing_system_is_named_on_every_process() {
    fn fragile(shard: Res<Shard>, time: Time) {
        assert!(shard.id().index() < 2 || time.tick() < 4, "out of fuel");
    }
    let results = cluster(3, |place| {
        let sharding = place.join(Sharding::new(3, &Registry::new()));
        let mut run = sharding.start(|_, _, schedule| Ok(schedule.add(fragile).map(drop)?))?;
        (0..10).try_for_each(|_| run.tick(1.0))
    });
    for (result, kind) in results.iter().zip([ShardErrorKind::Peer, ShardErrorKind::Peer, ShardErrorKind::Shard]) {
        assert_fails(result, kind, "`fragile` panicked: out of fuel");
        assert_eq!(result.as_ref().unwrap_err().tick(), Some(4));
    }
}

/// The set-up of process 1 returns an error.
#[test]
fn a_failing_setup_stops_the_others_from_starting() {
    let results = cluster(2, |place| {
        let sharding = place.join(Sharding::new(2, &Registry::new()));
        sharding.start(|shard, _, _| if shard.index() == 1 { Err("no map".into()) } else { Ok(()) }).map(drop)
    });
    assert_fails(&results[0], ShardErrorKind::Peer, "gave up: shard 1: no map");
    assert_fails(&results[1], ShardErrorKind::Shard, "cannot start the run: shard 1: no map");
}

/// Two processes pass other deltas; one gathers while the other ticks; one stops early.
#[test]
fn processes_that_make_other_calls_find_out() {
    let deltas = cluster(2, |place| start(place.join(sharding(1)))?.tick(place.process as f32));
    assert_fails(&deltas[0], ShardErrorKind::Mismatch, "it called `tick(1.0)` where this process called `tick(0.0)`");
    let calls = cluster(2, |place| {
        let mut run = start(place.join(sharding(1)))?;
        if place.process == 0 { run.tick(1.0) } else { run.gather(World::len).map(drop) }
    });
    assert_fails(&calls[0], ShardErrorKind::Mismatch, "it called `gather`");
    let lengths = cluster(2, |place| {
        let mut run = start(place.join(sharding(1)))?;
        (0..3 + place.process).try_for_each(|_| run.tick(1.0))
    });
    assert!(deltas[1].is_err() && calls[1].is_err() && lengths[0].is_ok());
    assert_fails(&lengths[1], ShardErrorKind::Mismatch, "at tick 3: process 0");
}

/// A member of another run, with three hosts, dials process 0 before its real peer does.
#[test]
fn a_process_of_another_run_is_turned_away() {
    let results = cluster(2, |place| {
        if place.process == 1 {
            let hosts = [&place.hosts[..1], &free_hosts(2)].concat();
            let stray = start(sharding(1).hosts(hosts, 1).timeout(Duration::from_secs(2)));
            assert_fails(&stray, ShardErrorKind::Mismatch, "it lists 2 hosts, and this process 3");
        }
        start(place.join(sharding(1)))?.tick(1.0)
    });
    assert!(results.iter().all(Result::is_ok), "{results:?}");
}

/// Each setting that makes no sense is refused at once.
#[test]
fn bad_settings_are_named() {
    let (plain, hosts) = (|shards| Sharding::new(shards, &Registry::new()), free_hosts(2));
    let _taken = std::net::TcpListener::bind(&hosts[0]).unwrap();
    for (sharding, words) in [
        (plain(0), "1 to 4096 shards, not 0"),
        (plain(usize::MAX), "1 to 4096 shards"),
        (plain(1).hosts(&hosts, 0), "2 processes need at least as many shards"),
        (plain(2).hosts(&hosts, 2), "no process 2 among 2 hosts"),
        (plain(2).hosts([&hosts[0], &hosts[0]], 0), "listed twice"),
        (plain(2).hosts(["127.0.0.1", &hosts[0]], 0), "`127.0.0.1` is not a HOST:PORT"),
        (plain(2).hosts(&hosts, 0), "cannot listen at"),
        (plain(1).timeout(Duration::ZERO), "more than zero"),
        (plain(1).checkpoints("unused", 0), "at least one tick apart"),
        (plain(1).resume(), "needs a folder"),
        (plain(1).reduction("a", |_: &mut u8, _| ()).reduction("b", |_: &mut u8, _| ()), "the reduction `b` repeats"),
    ] {
        assert_fails(&sharding.start(|_, _, _| Ok(())), ShardErrorKind::Settings, words);
    }
}

#[test]
fn a_process_listens_where_it_is_told_to() {
    let results = cluster(2, |place| {
        // Nobody dials the last process, so its entry among the hosts is free to be a port that is taken.
        let _taken = (place.process == 1).then(|| std::net::TcpListener::bind(&place.hosts[1]).unwrap());
        let own_port = if place.process == 1 { free_hosts(1).remove(0) } else { place.hosts[0].clone() };
        start(place.join(sharding(1).listen_at(own_port)))?.tick(1.0)
    });
    assert!(results.iter().all(Result::is_ok), "{results:?}");
}

#[test]
fn text_from_a_setup_or_a_peer_stays_on_one_line() {
    let results = cluster(2, |place| {
        let sharding = place.join(Sharding::new(2, &Registry::new()));
        sharding.start(|shard, _, _| if shard.index() == 1 { Err("no\n\u{1b}[2Jmap".into()) } else { Ok(()) }).map(drop)
    });
    assert_fails(&results[0], ShardErrorKind::Peer, r"no\n\u{1b}[2Jmap");
    assert_fails(&results[1], ShardErrorKind::Shard, r"no\n\u{1b}[2Jmap");
}
