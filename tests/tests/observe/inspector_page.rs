//! The main jobs of the inspector's page, done as a user would.

use crate::browser::Browser;
use crate::inspected::*;
use heddle_ecs::Inspector;
use serde_json::json;

const ENTER: &str = "\u{e007}";
const LEFT: &str = "\u{e012}";

fn open(extras: u32) -> (Browser, Program) {
    let program = Program::start(extras, Inspector::new(registry()).editable());
    let browser = Browser::start();
    browser.open(program.monitor.url());
    browser.wait_for("all('#show-entities').length === 1");
    browser.click("#show-entities");
    browser.wait_for("all('#panel tbody tr').length > 0");
    (browser, program)
}

/// A JavaScript expression for the text of an element.
fn text(selector: &str) -> String {
    format!("(all(\"{selector}\")[0]?.textContent ?? '')")
}

fn field(name: &str) -> String {
    text(&format!("[data-field='{name}'] .text"))
}

fn select_hero(browser: &Browser) {
    browser.type_into("#search-name", "hero");
    browser.wait_for("all('#panel tbody tr').length === 1");
    browser.click("#panel [data-entity='0v1']");
    browser.wait_for(&format!("{} === 'hero (0v1)'", text("#selected h2")));
}

fn pause(browser: &Browser) {
    browser.click("#pause");
    browser.wait_for(&format!("{}.includes({}.slice(7))", text("#moment"), text("#status")));
}

#[test]
fn entities_are_searched_paged_and_followed_and_values_stay_text() {
    let (browser, program) = open(120);
    browser.click("#next-page");
    browser.wait_for(&format!("{} === '122 entities, page 2 of 3'", text("#count")));
    select_hero(&browser);
    assert_eq!(
        browser.eval(&format!("[{}, {}]", field("odd.serial"), field("odd.motto"))),
        json!(["18446744073709551615", MARKUP])
    );

    browser.click("[data-field='odd.rival'] [data-entity]");
    browser.wait_for(&format!(
        "{}.endsWith('(1v1)') && {}.includes('owes from')",
        text("#selected h2"),
        text("#selected")
    ));
    browser.click("#show-tree");
    browser.wait_for("all('#panel button.fold').length === 1");
    browser.click("#panel button.fold");
    browser.wait_for("all('#panel tr.chosen').length === 1");
    for (panel, content) in [("singletons", "tally.team_nine"), ("memory", "odd, pos, team")] {
        browser.click(&format!("#show-{panel}"));
        browser.wait_for(&format!("{}.includes('{content}')", text("#panel")));
    }
    assert_eq!((browser.eval("all('body img').length"), browser.complaints()), (json!(0), json!([])));
    program.finish();
}

#[test]
fn a_field_is_edited_and_a_bad_edit_says_why() {
    let (browser, program) = open(0);
    select_hero(&browser);
    browser.click("[aria-label='edit team']");
    browser.type_into("#editor", &format!("x{ENTER}"));
    browser.wait_for(&format!("{}.includes('is not a whole number')", text(".refusal")));
    browser.eval("all('#editor')[0].select()");
    browser.type_into("#editor", &format!("9{ENTER}"));
    browser.wait_for(&format!("{} === '9'", field("team")));
    assert_eq!(program.finish().0.singleton::<Tally>().unwrap().team_changes, 1);
}

#[test]
fn the_program_is_stepped_scrubbed_back_and_taken_up_from_there() {
    let (browser, program) = open(120);
    browser.wait_for("all('#scrub')[0].max - all('#scrub')[0].min > 30");
    pause(&browser);
    select_hero(&browser);
    let x = || browser.eval(&format!("Number({})", field("pos.x"))).as_i64().unwrap();
    let wait_for_x = |wanted: i64| browser.wait_for(&format!("Number({}) === {wanted}", field("pos.x")));
    let start = x();
    browser.click("[data-field='pos.x'] th button");
    browser.wait_for("all('#history .curve').length === 1");
    browser.click("#step-system");
    browser.wait_for(&format!("{}.endsWith('after the system walk')", text("#status")));
    browser.click("#step-tick");
    wait_for_x(start + 1);
    browser.wait_for(&format!(
        "{} === 'Last changed in tick ' + ({start}).toLocaleString('en') + ', by the system walk.'",
        text("#writer")
    ));
    browser.wait_for(&format!("{}.startsWith('Now, before')", text("#moment")));

    browser.type_into("#scrub", &LEFT.repeat(10));
    wait_for_x(start - 9);
    browser.click("#show-changes");
    browser.wait_for(&format!("{}.includes('What tick ' + ({}).toLocaleString('en'))", text("#count"), start - 10));
    browser.save_screenshots("changes");
    browser.click("#go-back");
    browser.wait_for(&format!(
        "{}.startsWith('Now') && Number(all('#scrub')[0].max) === {}",
        text("#moment"),
        start - 9
    ));
    browser.click("#step-tick");
    wait_for_x(start - 8);
    assert_eq!(browser.complaints(), json!([]));
    program.finish();
}

#[test]
fn a_click_on_the_map_selects_the_entity_there() {
    let (browser, program) = open(2000);
    pause(&browser);
    browser.click("#panel [data-entity]");
    browser.wait_for("all('[data-field]').length > 0");
    browser.click("[data-field='pos.y'] th button");
    browser.save_screenshots("table");
    select_hero(&browser);
    for (label, number) in [("pos.x", "-500"), ("pos.y", "-500")] {
        browser.click(&format!("[aria-label='edit {label}']"));
        browser.type_into("#editor", &format!("{number}{ENTER}"));
        browser.wait_for(&format!("{} === '-500.0'", field(label)));
    }
    browser.click("#selected .title button");
    browser.type_into("#search-name", &"\u{e003}".repeat(4));
    browser.click("#show-map");
    browser.wait_for(&format!("all('#map').length === 1 && {} === '2,002 entities'", text("#count")));
    browser.click("#map-colour [value=':team']");
    browser.wait_for("all('#map-key .ramp').length === 1");

    // The hero is now in the top left corner, just inside the axes.
    let corner =
        |size: &str, margin: i64| margin - browser.eval(&format!("all('#map')[0].{size}")).as_i64().unwrap() / 2;
    browser.click_at("#map", corner("clientWidth", 56), corner("clientHeight", 10));
    browser.wait_for(&format!("{} === 'hero (0v1)'", text("#selected h2")));
    browser.save_screenshots("map");
    program.finish();
}
