//! The monitor's page in Chromium, and the DOT in Graphviz. `.ci/monitor` runs these; they fail if a program is
//! missing.

mod browser;
mod game;
mod http;
mod inspected;
mod inspector_page;
mod systems_page;

use browser::Browser;
use heddle_ecs::CountingAllocator;
use heddle_ecs::prelude::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::new();

const MARKUP: [&str; 3] = ["<img src=x onerror=alert(1)>", "</script><b>&amp;", "\"]; a -> b \\N \\"];

fn count(mut ticks: ResMut<u32>) {
    *ticks += 1;
}

/// A group and two systems whose names look like markup, after one tick.
fn marked_up() -> (Schedule, World, heddle_ecs::Monitor) {
    let (mut schedule, mut world) = (Schedule::with_threads(2).unwrap(), World::new());
    world.set_singleton(0u32);
    schedule.add(Group::new(MARKUP[0]).add(count.named(MARKUP[1])).add(count.named(MARKUP[2]))).unwrap();
    let monitor = schedule.serve_monitor(0).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    (schedule, world, monitor)
}

#[test]
fn the_page_shows_a_hundred_systems_and_switches_one() {
    let (browser, mut schedule, mut world) = (Browser::start(), game::schedule(2), game::world());
    let monitor = schedule.serve_monitor(0).unwrap();
    browser.open(monitor.url());
    browser.wait_for("all('#tree tr').length === 111 && all('#status')[0].textContent.includes('first tick')");

    (0..30).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());
    browser.wait_for("all('#timeline-note')[0].textContent.startsWith('tick 29,')");
    let (profile, report) = (schedule.profile(), schedule.tick_report().unwrap());
    assert_eq!(
        browser
            .eval("all('#tree tr').map((row) => [row.querySelector('.name').textContent, row.cells[5].textContent])"),
        Value::from_iter(profile.rows().iter().map(|row| json!([row.name(), "30"])))
    );
    assert_eq!(
        browser.eval("all('#graph .task.critical').map((task) => task.querySelector('text').textContent)"),
        Value::from_iter(report.critical_path().iter().map(|step| step.name()))
    );
    assert_eq!(browser.eval("all('#graph .wait.critical').length"), report.critical_path().len() - 1);
    let drawn = "['#graph .task', '#timeline .task:not(.help)', '#timeline .lane'].map((kind) => all(kind).length)";
    assert_eq!(browser.eval(drawn), json!([102, 102, 2]));
    browser.save_screenshots("systems");

    let shown = "all('#tree tr:not([hidden]) .name').map((name) => name.textContent)";
    browser.click("[aria-label='members of root']");
    assert_eq!(browser.eval(shown), json!(["root"]));
    browser.type_into("#filter", "Gravity");
    assert_eq!(browser.eval(shown), json!(["root", "physics", "gravity"]));

    let gravity = schedule.id_by_name("gravity").unwrap();
    for enabled in [false, true] {
        browser.click("[aria-label='enable gravity']");
        browser.wait_for("performance.getEntriesByType('resource').some((sent) => sent.name.includes('/switch/'))");
        browser.eval("performance.clearResourceTimings()");
        schedule.tick(&mut world, 1.0).unwrap();
        assert_eq!(schedule.is_enabled(gravity), enabled);
        browser.wait_for(&format!("all('tr.off').length === {} && all('.pending').length === 0", u8::from(!enabled)));
    }
    assert_eq!(schedule.profile().get(gravity).unwrap().updates(), 31);
    assert_eq!(browser.complaints(), json!([]));

    drop(monitor);
    browser.wait_for("all('#status.bad').length === 1");
}

#[test]
fn names_stay_text_in_the_page() {
    let (browser, (_schedule, _, monitor)) = (Browser::start(), marked_up());
    browser.open(monitor.url());
    browser.wait_for("all('#graph .task').length === 2");
    assert_eq!(browser.eval("all('#tree .name').slice(1).map((name) => name.textContent)"), json!(MARKUP));
    assert_eq!(browser.eval("all('#graph .task rect + text').map((name) => name.textContent)"), json!(MARKUP[1..]));
    assert_eq!(browser.eval("all('body img, body b, body script').length"), 0);
    assert_eq!(browser.complaints(), json!([]));
}

/// Serves an empty page from another origin, for as long as the tests run.
fn another_website() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n<body>");
        }
    });
    url
}

#[test]
fn another_website_can_neither_read_nor_flip_even_with_the_secret() {
    let (browser, (mut schedule, mut world, monitor)) = (Browser::start(), marked_up());
    let url = monitor.url();
    let state: Value = serde_json::from_str(&http::request("GET", &format!("{url}state"), "").2).unwrap();
    let switch = format!("{url}switch/{}/off", state["rows"][0]["key"]);
    let tries = format!(
        "Promise.allSettled([fetch('{url}state'), fetch('{url}state', {{mode: 'no-cors'}}), \
         fetch('{switch}', {{method: 'PUT'}})]).then((tries) => tries.map((one) => one.status))"
    );

    browser.open(&another_website());
    assert_eq!(browser.eval(&tries), json!(["rejected", "rejected", "rejected"]));
    browser.eval(&format!(
        "new Promise((onload) => document.body.append(Object.assign(document.createElement('iframe'), \
         {{src: '{url}', onload}}))).then(() => null)"
    ));
    assert!(browser.complaints().to_string().contains("frame-ancestors"));
    schedule.tick(&mut world, 1.0).unwrap();
    assert!(schedule.is_enabled(schedule.root()));

    // The same requests work from the page itself.
    browser.open(url);
    assert_eq!(browser.eval(&tries), json!(["fulfilled", "fulfilled", "fulfilled"]));
    schedule.tick(&mut world, 1.0).unwrap();
    assert!(!schedule.is_enabled(schedule.root()));
}

/// Graphviz's layout of the schedule, which must draw no warning.
fn laid_out(schedule: &Schedule) -> Value {
    let dot =
        Command::new("dot").arg("-Tjson").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut dot = dot.expect("`dot` is on the PATH");
    dot.stdin.take().unwrap().write_all(schedule.to_dot().unwrap().as_bytes()).unwrap();
    let output = dot.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn graphviz_draws_a_hundred_systems_with_and_without_a_profile() {
    let mut schedule = game::schedule(2);
    assert_eq!(laid_out(&schedule)["objects"].as_array().unwrap().len(), 10 + 102);
    schedule.set_profiling(true);
    schedule.tick(&mut game::world(), 1.0).unwrap();
    let marked =
        laid_out(&schedule)["edges"].as_array().unwrap().iter().filter(|edge| edge["penwidth"] == "2.5").count();
    assert_eq!(marked, schedule.tick_report().unwrap().critical_path().len() - 1);
}

#[test]
fn names_stay_text_in_graphviz() {
    let graph = laid_out(&marked_up().0);
    let first_line =
        |object: &Value| object["_ldraw_"].as_array().unwrap().iter().find_map(|op| op.get("text")).cloned();
    assert_eq!(Value::from_iter(graph["objects"].as_array().unwrap().iter().filter_map(first_line)), json!(MARKUP));
}
