//! The inspector in code, and its server through real sockets. `inspector_page.rs` tests its page in a browser.

use crate::http::request;
use crate::inspected::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, Inspector, TypeRole};
use serde_json::{Value, json};

impl Program {
    fn call(&self, method: &str, action: &str) -> Result<Value, String> {
        let (status, _, body) = request(method, &format!("{}inspect/{action}", self.monitor.url()), "");
        if status == 200 { Ok(serde_json::from_str(&body).unwrap()) } else { Err(format!("{status} {}", body.trim())) }
    }

    fn look(&self, query: &str) -> Value {
        self.call("GET", &format!("look?{query}")).unwrap()
    }

    /// Does `action`, and returns the tick at which the program then is.
    fn order(&self, action: &str) -> u64 {
        self.call("PUT", action).unwrap();
        self.look("")["status"]["tick"].as_u64().unwrap()
    }

    fn field(&self, query: &str, name: &str, label: &str) -> String {
        let answer = self.look(query);
        let values = answer["entity"]["values"].as_array().unwrap();
        let fields = values.iter().find(|value| value["name"] == name).unwrap()["fields"].as_array().unwrap();
        fields.iter().find(|field| field["label"] == label).unwrap()["text"].as_str().unwrap().to_owned()
    }
}

fn editable() -> Inspector {
    Inspector::new(registry()).editable()
}

fn ids(answer: &Value) -> Vec<&str> {
    answer["panel"]["rows"].as_array().unwrap().iter().map(|row| row["id"].as_str().unwrap()).collect()
}

#[test]
fn an_entity_prints_with_its_values_links_and_edges() {
    let (world, _) = build(0);
    let expected = format!(
        "entity 0v1 \"hero\"
  Sprite: (not shown)
  odd: {{ratio: NaN, serial: 18446744073709551615, motto: \"{MARKUP}\", rival: \"1v1\"}}
  pos: {{x: 0.0, y: 0.0}}
  team: 1
  child: 1v1 \"{MARKUP}\"
  owes to 1v1 \"{MARKUP}\": 3"
    );
    assert_eq!(world.inspect(world.find("hero").unwrap(), &registry()).unwrap().to_string(), expected);
    assert!(world.inspect(Entity::NULL, &registry()).is_err());

    let registry = registry();
    let components = registry.types().filter(|ty| ty.role == TypeRole::Component && ty.is_saved);
    assert_eq!(Vec::from_iter(components.map(|ty| ty.name)), ["odd", "pos", "team"]);
}

#[test]
fn a_diff_lists_every_difference_with_both_values() {
    let [(ours, _), (mut theirs, _)] = [build(1), build(1)];
    let [hero, squire, extra] = Vec::from_iter((0..3).map(|slot| theirs.entity_from_raw(1 << 32 | slot).unwrap()))[..]
    else {
        panic!()
    };
    theirs.get_mut::<Pos>(hero).unwrap().y = f32::NAN;
    theirs.relate(hero, squire, Owes(4)).unwrap();
    theirs.set_name(extra, "late").unwrap();
    theirs.singleton_mut::<Tally>().unwrap().team_nine = 1;

    let registry = registry();
    let mut all =
        Vec::from_iter(ours.differences(&theirs, &registry).unwrap().map(|difference| format!("{difference:#}")));
    all.sort();
    let expected = [
        "entity 0v1 has other `owes` edges: [1v1 with 3] against [1v1 with 4]",
        "entity 2v1 has another name: none against late",
        "the `pos` of entity 0v1 differs: {x: 0.0, y: 0.0} against {x: 0.0, y: NaN}",
        "the singleton `tally` differs: {team_nine: 0, team_changes: 0} against {team_nine: 1, team_changes: 0}",
    ];
    assert_eq!(all, expected);
}

#[test]
fn looking_at_everything_for_a_hundred_ticks_gives_exact_values_and_changes_no_saved_byte() {
    let program = Program::start(20, editable());
    let first = program.order("pause");
    for step in 0..100 {
        for slot in 0..22 {
            let panel = ["table", "tree", "map", "changes", "singletons", "memory"][slot % 6];
            program.look(&format!("entity={slot}v1&value=0:pos&panel={panel}&x=0:pos&y=1:pos&colour=:team"));
        }
        program.look(&format!("tick={first}&entity=0v1"));
        assert_eq!(program.field("entity=0v1", "pos", "x"), format!("{:?}", (first + step) as f32));
        program.order("step-tick");
    }
    assert_eq!(
        ["ratio", "serial"].map(|label| program.field("entity=0v1", "odd", label)),
        ["NaN", "18446744073709551615"]
    );

    // A save holds the change marks too.
    let (world, schedule) = program.finish();
    let (mut plain_world, mut plain_schedule) = build(20);
    for _ in 0..world.tick_count() {
        plain_schedule.tick(&mut plain_world, 1.0).unwrap();
    }
    let save = |schedule: &Schedule, world| schedule.save(world, &registry(), Format::Binary).unwrap();
    assert!(save(&schedule, &world) == save(&plain_schedule, &plain_world));
}

#[test]
fn an_edit_marks_one_row_and_reaches_its_index_and_a_bad_one_changes_nothing() {
    let program = Program::start(20, editable());
    program.order("pause");
    for (edit, cause) in [
        ("entity=0v1&field=:team&label=&text=many", "`many` is not a whole number"),
        ("entity=0v1&field=:team&label=&text=300", "expected u8"),
        ("entity=0v1&field=0:pos&label=x&text=1e99", "is not a 32-bit float"),
        ("entity=0v1&field=0:pos&label=y&text=1", "the field is no longer there"),
        ("entity=0v1&field=3:odd&label=rival&text=bob", "invalid value"),
        ("entity=0v1&field=:Sprite&label=&text=1", "only a value of a saved type"),
        ("entity=99v1&field=:team&label=&text=1", "no longer there"),
        ("entity=0v1&field=team&label=&text=1", "400 `team` names no field"),
    ] {
        let refusal = program.call("PUT", &format!("edit?{edit}")).unwrap_err();
        assert!(refusal.contains(cause), "{edit}: {refusal}");
    }
    assert!(program.call("GET", "edit?entity=0v1&field=:team&label=&text=9").unwrap_err().starts_with("405"));
    program.call("PUT", "edit?entity=0v1&field=:team&label=&text=9").unwrap();
    program.call("PUT", "edit?entity=0v1&field=3:odd&label=rival&text=none").unwrap();
    program.order("step-tick");

    let (world, _) = program.finish();
    let tally = world.singleton::<Tally>().unwrap();
    assert_eq!((tally.team_nine, tally.team_changes), (1, 1));
    let odd = world.get::<Odd>(world.find("hero").unwrap()).unwrap();
    assert_eq!((odd.serial, odd.rival), (u64::MAX, None));
}

#[test]
fn unless_the_program_allows_it_nothing_can_be_edited_or_taken_back() {
    let program = Program::start(0, Inspector::new(registry()));
    let tick = program.order("pause");
    for action in ["edit?entity=0v1&field=:team&label=&text=9", &format!("resume?tick={tick}")] {
        assert!(program.call("PUT", action).unwrap_err().contains("editable"));
    }
    assert_eq!(program.finish().0.singleton::<Tally>().unwrap().team_changes, 0);
}

#[test]
fn stepping_by_system_shows_each_write_and_an_edit_waits_for_the_end_of_the_tick() {
    let program = Program::start(0, editable());
    let tick = program.order("pause");
    let y = program.field("entity=0v1", "pos", "y");
    assert_eq!(program.order("step-system"), tick);
    assert_eq!(program.look("")["status"]["after"], "the system walk");
    assert_eq!(program.field("entity=0v1", "pos", "x"), format!("{:?}", tick as f32 + 1.0));
    assert_eq!(program.field("entity=0v1", "pos", "y"), y);

    assert_eq!(program.call("PUT", "edit?entity=0v1&field=:team&label=&text=5").unwrap(), json!({"waits": true}));
    program.order("step-system");
    assert_ne!(program.field("entity=0v1", "pos", "y"), y);
    assert_eq!(program.field("entity=0v1", "team", ""), "1");
    assert_eq!(program.order("step-tick"), tick + 1);
    assert_eq!(program.field("entity=0v1", "team", ""), "5");
    program.finish();
}

#[test]
fn the_system_that_changed_a_value_is_told_from_one_that_only_borrowed_it() {
    let program = Program::start(0, editable());
    program.order("pause");
    let tick = program.order("step-tick");
    let change = |field: &str| program.look(&format!("entity=0v1&value={field}"))["value"]["change"].take();
    assert_eq!(change("0:pos"), json!({"tick": tick - 1, "suspects": ["walk", "bob"]}));
    program.call("PUT", "step-tick").unwrap();
    assert_eq!(change("0:pos"), json!({"tick": tick, "writer": "the system walk"}));
    assert_eq!(change("1:pos"), json!({"tick": tick, "writer": "the system bob"}));
    assert_eq!(change(":team"), Value::Null);
    program.finish();
}

#[test]
fn the_past_can_be_seen_and_gone_on_from() {
    let program = Program::start(3, editable());
    let first = program.order("pause");
    for _ in 0..5 {
        program.order("step-tick");
    }
    let x_at = |tick: u64| format!("{:?}", tick as f32);
    assert_eq!(program.field(&format!("entity=0v1&tick={}", first + 2), "pos", "x"), x_at(first + 2));
    let samples = program.look("entity=0v1&value=0:pos")["value"]["samples"].take();
    assert_eq!(samples.as_array().unwrap().last(), Some(&json!([first + 5, (first + 5) as f64])));
    let changes = program.look(&format!("panel=changes&tick={}", first + 2))["panel"].take();
    let of_hero = changes["rows"].as_array().unwrap().iter().find(|row| row["entity"]["id"] == "0v1").unwrap();
    assert!(changes["tick"] == first + 1 && of_hero["values"][1].as_str().unwrap().contains(&x_at(first + 2)));

    assert_eq!(program.order(&format!("resume?tick={}", first + 2)), first + 2);
    assert!(program.call("GET", &format!("look?tick={}", first + 3)).unwrap_err().contains("is not kept"));
    assert_eq!(program.order("step-tick"), first + 3);
    assert_eq!(program.field("entity=0v1", "pos", "x"), x_at(first + 3));
    program.finish();
}

#[test]
fn the_history_stays_within_its_budget() {
    let program = Program::start(1000, editable().history_bytes(100_000));
    let first = program.order("pause");
    for _ in 0..10 {
        program.order("step-tick");
    }
    let history = program.look("")["history"].take();
    assert!(
        history["bytes"].as_u64().unwrap() <= 100_000
            && (first + 5..first + 10).contains(&history["first"].as_u64().unwrap()),
        "{history}"
    );
    program.finish();

    let program = Program::start(1000, editable().history_bytes(10_000));
    assert!(program.look("")["history"]["problem"].as_str().unwrap().contains("history_bytes"));
    program.finish();
}

#[test]
fn searches_go_by_name_id_and_components_a_page_at_a_time() {
    let program = Program::start(120, editable());
    assert_eq!(ids(&program.look("search=+HER")), ["0v1"]);
    assert_eq!(ids(&program.look("search=7v1")), ["7v1"]);
    assert_eq!(ids(&program.look("with=pos,+Sprite")), ["0v1"]);
    assert_eq!(ids(&program.look("under=0v1")), ["1v1"]);
    let last = program.look("without=odd&page=99");
    assert_eq!((&last["panel"]["count"], &last["panel"]["page"], ids(&last).len()), (&json!(121), &json!(2), 21));
    assert_eq!(program.look("with=wings")["panel"]["problem"], "no entity has a component named `wings`");
    assert_eq!(ids(&program.look("panel=tree&with=odd&open=0v1")), ["0v1", "1v1"]);
    assert_eq!(program.look("panel=tree")["panel"]["count"], 121);
    assert_eq!(program.look("panel=memory")["panel"]["types"][0], json!({"name": "pos", "count": 122, "bytes": 976}));
    program.finish();
}

#[test]
fn a_hidden_page_keeps_its_history_through_a_long_silence() {
    let (mut world, mut schedule) = build(0);
    let monitor = schedule.serve_inspector(0, Inspector::new(registry())).unwrap();
    assert_eq!(request("PUT", &format!("{}hidden", monitor.url()), "").0, 200);
    schedule.tick(&mut world, 1.0).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(4));
    schedule.tick(&mut world, 1.0).unwrap();

    let url = format!("{}inspect/look", monitor.url());
    let page = std::thread::spawn(move || request("GET", &url, "").2);
    while !page.is_finished() {
        schedule.tick(&mut world, 1.0).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    assert_eq!(serde_json::from_str::<Value>(&page.join().unwrap()).unwrap()["history"]["first"], 0);
}

#[test]
fn with_no_page_open_nothing_is_profiled_or_copied() {
    #[derive(Component)]
    struct Uncopied;
    impl Clone for Uncopied {
        fn clone(&self) -> Self {
            std::process::abort()
        }
    }

    let (mut world, mut schedule) = build(0);
    let mut registry = registry();
    registry.component::<Uncopied>("uncopied");
    world.spawn(Uncopied);
    let _monitor = schedule.serve_inspector(0, Inspector::new(registry)).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    assert!(schedule.tick_report().is_none());
}
