//! The page's view of the systems, in the cases where it could mislead: narrow, frozen, filtered, or with no program.

use crate::browser::Browser;
use crate::game;
use heddle_ecs::Monitor;
use heddle_ecs::prelude::*;
use serde_json::json;

const NAMES: &str = "all('#tree .name').map((name) => name.textContent)";

fn open() -> (Browser, Schedule, World, Monitor) {
    let browser = Browser::start();
    let mut schedule = game::schedule(2);
    let mut world = game::world();
    let monitor = schedule.serve_monitor(0).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    browser.open(monitor.url());
    browser.wait_for("all('#graph .task').length > 100");
    (browser, schedule, world, monitor)
}

#[test]
fn a_program_that_stops_ticking_or_ends_is_not_shown_as_live_even_when_frozen() {
    let (browser, _schedule, _, monitor) = open();
    browser.click("#freeze");
    browser.wait_for("all('#alerts')[0].textContent.startsWith('No tick for') && all('body.stale').length === 1");
    drop(monitor);
    browser.wait_for("all('#alerts')[0].textContent.startsWith('The program has ended')");
    browser.wait_for("all('.switch').every((one) => one.disabled)");
}

#[test]
fn names_are_whole_and_nothing_overflows_in_a_narrow_window() {
    let (browser, _schedule, _, _monitor) = open();
    for width in [360, 500, 1280] {
        browser.emulate(width, 900, "light");
        browser.wait_for(&format!("innerWidth === {width} && document.documentElement.scrollWidth <= {width}"));
        assert_eq!(
            browser.eval(
                "all('#tree .name').every((name) => name.offsetWidth > 0 && name.scrollWidth <= name.offsetWidth + 1)"
            ),
            true
        );
    }
}

#[test]
fn a_filter_can_be_folded_and_says_when_nothing_matches() {
    let (browser, _schedule, _, _monitor) = open();
    browser.type_into("#filter", "gravity ");
    assert_eq!(browser.eval(NAMES), json!(["root", "physics", "gravity"]));
    browser.click("[aria-label='members of physics']");
    assert_eq!(browser.eval(NAMES), json!(["root", "physics"]));
    browser.type_into("#filter", "x");
    assert_eq!(browser.eval("all('#systems .empty')[0].textContent.includes('gravity x')"), true);
}

#[test]
fn the_keyboard_and_the_list_of_serial_parts_both_reach_a_systems_waits() {
    let (browser, _schedule, _, _monitor) = open();
    for name in ["all('#tree .name').at(-1)", "all('#serial li:not([data-task=outside]) .name')[0]"] {
        browser.eval(&format!("{name}.focus()"));
        assert_eq!(browser.eval(&format!("all('#detail')[0].textContent.startsWith({name}.textContent + ':')")), true);
        assert_eq!(browser.eval("all('#graph .task.pointed').length"), 1);
    }
}

#[test]
fn selected_text_outlasts_a_refresh_and_a_switch_settles_while_frozen() {
    let (browser, mut schedule, mut world, _monitor) = open();
    browser.eval("getSelection().selectAllChildren(all('#tree .name')[2])");
    schedule.tick(&mut world, 1.0).unwrap();
    browser.wait_for("all('#timeline-note')[0].textContent.startsWith('tick 1,')");
    assert_eq!(browser.eval("String(getSelection()) === all('#tree .name')[2].textContent"), true);

    browser.click("#freeze");
    browser.click("[aria-label='enable gravity']");
    browser.wait_for("performance.getEntriesByType('resource').some((sent) => sent.name.includes('/switch/'))");
    schedule.tick(&mut world, 1.0).unwrap();
    browser.wait_for("all('tr.off').length === 1 && all('.pending').length === 0");
}
