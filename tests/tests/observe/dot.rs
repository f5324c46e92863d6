//! The DOT text. `drawn.rs` gives it to Graphviz.

use crate::*;
use heddle_tests::eager_schedule;

fn schedule() -> Schedule {
    let mut schedule = eager_schedule(1);
    let push = |_: Query<&mut Pos>| {};
    let spawn = |_: Query<&Vel>, commands: Commands| breed(commands);
    schedule.add(Group::new("physics").add(push.named("push")).add(each(steer)).add(spawn.named("spawn"))).unwrap();
    schedule.add(count).unwrap();
    schedule
}

#[test]
fn an_unprofiled_graph_has_clusters_waits_and_barriers() {
    let dot = schedule().to_dot().unwrap();
    let expected = r#"  n4 [label="count"];
  subgraph cluster_1 {
    label="physics";
    n0 [label="push"];
    n1 [label="steer"];
    n2 [label="spawn"];
    n3 [label="replay of physics", style=filled, fillcolor=gray90];
  }
  n0 -> n1 [label="Pos"];
  n1 -> n2 [label="Vel"];
  n2 -> n3 [style=dashed];
  n3 -> n4 [style=dashed];
}
"#;
    assert!(dot.starts_with("digraph schedule {") && dot.ends_with(expected), "{dot}");
}

#[test]
fn a_profile_adds_times_and_the_critical_path_until_the_tree_changes() {
    let mut schedule = schedule();
    schedule.set_profiling(true);
    tick(&mut schedule, &mut world_of(3), 1);
    let marks = |dot: String| (dot.matches(" ms\"").count(), dot.matches("penwidth").count());
    assert_eq!(marks(schedule.to_dot().unwrap()), (5, 5 + 4));
    schedule.insert(schedule.root(), 0, count).unwrap();
    assert_eq!(marks(schedule.to_dot().unwrap()), (0, 0));
}

#[test]
fn names_stay_inside_their_quotes() {
    let mut schedule = eager_schedule(1);
    schedule.add(count.named("\"]; x -> y\n&lt; \\N\\")).unwrap();
    let dot = schedule.to_dot().unwrap();
    assert!(dot.contains(r#"n0 [label="\"]; x -> y\\n&amp;lt; \\N\\"];"#), "{dot}");
}

#[test]
fn names_and_messages_stay_text_in_every_error_and_listing() {
    const NAME: &str = "Z\n\u{1b}[2J\u{202e}\u{fffe}";
    let is_text = |text: String| {
        assert!(text.contains("u{fffe}") && !text.contains(['\u{1b}', '\u{202e}', '\u{fffe}']), "{text}");
        assert!(!text.contains("Z\n"), "{text}");
    };
    let mut schedule = eager_schedule(1);
    let fails = || -> heddle_ecs::SystemResult { Err(NAME.into()) };
    let panics = || -> heddle_ecs::SystemResult { std::panic::resume_unwind(Box::new(NAME)) };
    schedule.add(Group::new(NAME).add(fails.named(NAME)).add(panics)).unwrap();
    schedule.set_profiling(true);
    let error = schedule.tick(&mut World::new(), 1.0).unwrap_err();
    is_text(format!("{error} {error:?}"));
    is_text(schedule.to_dot().unwrap());
    is_text(schedule.profile().to_string());
    is_text(schedule.tick_report().unwrap().to_string());
    is_text(schedule.plan().unwrap().to_string());
    let heddle_ecs::Error::Systems { failures, .. } = error else { panic!("{error}") };
    assert_eq!(failures[0].system(), NAME);

    let conflicts = |_: ResMut<u8>, _: ResMut<u8>| {};
    is_text(schedule.add(conflicts.named(NAME)).unwrap_err().to_string());
    let mut cycle = eager_schedule(1);
    cycle.add(count.named(NAME).after("b")).unwrap();
    is_text(cycle.add(count.named("b").after(NAME)).unwrap_err().to_string());
}
