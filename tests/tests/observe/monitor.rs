//! The monitor's server, through real sockets. `drawn.rs` tests its page in a browser.

use crate::http::{request, send, split};
use crate::*;
use heddle_ecs::{Monitor, Runtime};
use heddle_tests::eager_schedule;
use serde_json::{Value, json};
use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Barrier;

fn state(monitor: &Monitor) -> Value {
    let (status, _, body) = request("GET", &format!("{}state", monitor.url()), "");
    assert_eq!(status, 200);
    serde_json::from_str(&body).unwrap()
}

/// The address that puts the switch of the row `row` in `position`.
fn switch(monitor: &Monitor, row: usize, position: &str) -> String {
    format!("{}switch/{}/{position}", monitor.url(), state(monitor)["rows"][row]["key"])
}

fn counting() -> (Schedule, World, Monitor) {
    let mut schedule = eager_schedule(2);
    schedule.add(count).unwrap();
    let monitor = schedule.serve_monitor(0).unwrap();
    (schedule, world_of(0), monitor)
}

#[test]
fn one_call_serves_a_page_on_loopback_with_a_secret_of_its_own() {
    let ((_, _, monitor), (_, _, other)) = (counting(), counting());
    let (address, secret) = split(monitor.url());
    assert!(address.starts_with("127.0.0.1:") && secret.len() == 34 && secret != split(other.url()).1);
    assert!(!format!("{monitor:?}").contains(secret.trim_matches('/')));

    for file in ["", "style.css", "script.js", "state"] {
        let (status, head, body) = request("GET", &format!("{}{file}", monitor.url()), "");
        assert_eq!(status, 200);
        assert!(!body.replace("http://www.w3.org/2000/svg", "").contains("://"), "{file} names another server");
        assert!(head.contains("default-src 'none'") && head.contains("frame-ancestors 'none'"), "{head}");
        assert!(!head.contains("access-control"), "{head}");
    }
    let (status, head, _) = request("GET", monitor.url().trim_end_matches('/'), "");
    assert!(status == 307 && head.contains(&format!("location: {secret}")), "{head}");
    assert_eq!((&state(&monitor)["rows"][1]["name"], &state(&monitor)["report"]), (&json!("count"), &Value::Null));
}

#[test]
fn a_switch_takes_effect_as_the_next_tick_begins() {
    let (mut schedule, mut world, monitor) = counting();
    schedule.begin_tick(&mut world, 1.0).unwrap();
    assert_eq!(request("PUT", &switch(&monitor, 1, "off"), "").0, 202);
    schedule.run(&mut world, Mask::ALL).unwrap();
    schedule.end_tick(&mut world).unwrap();
    let switch_shown = || ["enabled", "pending"].map(|field| state(&monitor)["rows"][1][field].as_bool());
    assert_eq!((*world.singleton::<u32>().unwrap(), switch_shown()), (1, [Some(true), Some(false)]));

    tick(&mut schedule, &mut world, 2);
    assert_eq!((*world.singleton::<u32>().unwrap(), switch_shown()), (1, [Some(false), None]));
    request("PUT", &switch(&monitor, 1, "on"), "");
    tick(&mut schedule, &mut world, 2);
    assert_eq!(*world.singleton::<u32>().unwrap(), 3);
}

#[test]
fn the_switch_of_a_removed_system_flips_no_other() {
    let (mut schedule, mut world, monitor) = counting();
    let stale = switch(&monitor, 1, "off");
    schedule.remove(schedule.id_by_name("count").unwrap()).unwrap();
    let successor = schedule.add(count).unwrap();
    assert_eq!(request("PUT", &stale, "").0, 202);
    tick(&mut schedule, &mut world, 1);
    assert_ne!(switch(&monitor, 1, "off"), stale);
    assert_eq!(request("PUT", &stale, "").0, 404);
    tick(&mut schedule, &mut world, 1);
    assert_eq!(row(&schedule, successor).updates(), 2);
}

#[test]
fn a_wrong_secret_host_or_origin_can_neither_read_nor_flip() {
    let (mut schedule, mut world, monitor) = counting();
    let (address, secret) = split(monitor.url());
    let (host, own_origin) = (format!("Host: {address}"), format!("Origin: http://{address}"));
    let port = address.split_once(':').unwrap().1;
    let wrong_secret = format!("{}{}/", &secret[..32], if secret.ends_with("0/") { 1 } else { 0 });

    for (method, url) in [("GET", format!("{}state", monitor.url())), ("PUT", switch(&monitor, 1, "off"))] {
        let refused = |url: &str, headers: &[&str]| {
            let (status, _, body) = send(method, url, headers, "");
            assert!(status == 403 && !body.contains("count"), "{method} {url} {headers:?}: {status}");
        };
        ["/", "//", &wrong_secret].iter().for_each(|other| refused(&url.replace(secret, other), &[&host]));
        for name in ["site.example", "localhost.site.example", "127.0.0.1.site.example", "site.example@localhost"] {
            refused(&url, &[&format!("Host: {name}:{port}"), &format!("Origin: http://{name}:{port}")]);
        }
        for origin in ["http://site.example", "null", "http://127.0.0.1:1", &format!("http://{address}.site.example")] {
            refused(&url, &[&host, &format!("Origin: {origin}")]);
        }
        refused(&url, &[]);
        refused(&url, &[&host, "Host: site.example"]);
    }
    for (method, status) in [("GET", 404), ("POST", 405), ("OPTIONS", 405)] {
        assert_eq!(send(method, &switch(&monitor, 1, "off"), &[&host, &own_origin], "").0, status);
    }
    assert_eq!(request("PUT", &switch(&monitor, 1, "maybe"), "").0, 404);
    tick(&mut schedule, &mut world, 1);
    assert_eq!(*world.singleton::<u32>().unwrap(), 1);

    let tunnelled = ["Host: localhost:9", "Origin: http://localhost:9"];
    assert_eq!(send("PUT", &switch(&monitor, 1, "off"), &tunnelled, "").0, 202);
}

#[test]
fn stalled_clients_hold_up_neither_ticks_nor_other_clients_nor_the_end() {
    let (mut schedule, mut world, monitor) = counting();
    // An answer far larger than the sockets' buffers, so that writing it stalls.
    schedule.add(Group::new("x".repeat(8 << 20))).unwrap();
    tick(&mut schedule, &mut world, 1);
    let (address, secret) = split(monitor.url());
    let whole = format!("GET {secret}state HTTP/1.1\r\nHost: {address}\r\n\r\n");
    let mut clients = ["", "GET /", "\0not http\r\n", &whole].map(|sent| {
        let mut client = TcpStream::connect(address).unwrap();
        client.write_all(sent.as_bytes()).unwrap();
        client
    });
    clients[3].read_exact(&mut [0]).unwrap();

    schedule.remove(schedule.members(schedule.root()).unwrap()[1]).unwrap();
    tick(&mut schedule, &mut world, 99);
    assert_eq!(state(&monitor)["rows"][1]["updates"], 100);
    drop(monitor);
    assert!(matches!(clients[0].read(&mut [0]), Ok(0) | Err(_)));
}

#[test]
fn idle_connections_are_closed_to_make_room_and_an_admitted_one_is_not() {
    let (mut schedule, mut world, monitor) = counting();
    // An answer far larger than the sockets' buffers, so that its connection stays open until it is read.
    let name = "x".repeat(8 << 20);
    let large = schedule.add(Group::new(name.as_str())).unwrap();
    tick(&mut schedule, &mut world, 1);
    let (address, secret) = split(monitor.url());
    let mut admitted = TcpStream::connect(address).unwrap();
    write!(admitted, "GET {secret}state HTTP/1.1\r\nHost: {address}\r\n\r\n").unwrap();
    admitted.read_exact(&mut [0]).unwrap();
    schedule.remove(large).unwrap();
    tick(&mut schedule, &mut world, 1);

    let mut idle = Vec::from_iter((0..100).map(|_| TcpStream::connect(address).unwrap()));
    assert_eq!(state(&monitor)["rows"][1]["updates"], 2);
    // Had that request waited for connections to expire, the admitted one would have been cut short.
    let mut answer = String::new();
    admitted.read_to_string(&mut answer).unwrap();
    assert!(answer.len() > name.len() && answer.ends_with('}'));
    assert!(matches!(idle[0].read(&mut [0]), Ok(0) | Err(_)));
}

#[test]
fn dropping_the_monitor_frees_its_port_and_ends_profiling() {
    let (mut schedule, mut world, monitor) = counting();
    let address = split(monitor.url()).0.to_owned();
    tick(&mut schedule, &mut world, 2);
    drop(monitor);
    let _taken = TcpListener::bind(&address).unwrap();
    tick(&mut schedule, &mut world, 2);
    assert_eq!(row(&schedule, schedule.root()).updates(), 2);

    let port = address.split_once(':').unwrap().1;
    let error = schedule.serve_monitor(port.parse().unwrap()).unwrap_err();
    assert!(error.kind() == ErrorKind::AddrInUse && error.to_string().contains(port), "{error}");
}

#[test]
fn a_runtimes_state_has_its_worlds_path_and_a_lane_for_each_thread() {
    let (mut runtime, meeting) = (Runtime::new(eager_schedule(2)), Barrier::new(2));
    runtime.add_world(world_of(3)).unwrap();
    runtime.add_world(world_of(4)).unwrap();
    runtime.add(move |_: Query<&Pos>, parallel: Parallel| parallel.for_range(0..2, |_| _ = meeting.wait())).unwrap();
    let monitor = runtime.edit_schedule(|schedule| Ok(schedule.serve_monitor(0))).unwrap().unwrap();
    runtime.start_up().unwrap();
    runtime.tick(1.0).unwrap();
    drop(runtime);

    let state = state(&monitor);
    assert_eq!([&state["worlds"], &state["rows"][1]["entities"]], [2, 7]);
    assert_eq!(state["report"]["path"], json!([0]));
    let helps = |lane: usize| {
        Vec::from_iter(state["timeline"]["lanes"][lane].as_array().unwrap().iter().map(|bar| &bar["help"]))
    };
    assert_eq!(helps(0), [false, false]);
    assert!(!helps(1).is_empty() && helps(1).iter().all(|help| **help == true));
}
