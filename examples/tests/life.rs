//! The `life` program.

mod program;

use heddle_ecs::Rng;
use program::Program;
use std::collections::{BTreeMap, BTreeSet};

const LIFE: Program = Program(env!("CARGO_BIN_EXE_life"));

/// Writes a pattern file, and returns its path.
fn file(name: &str, contents: &str) -> String {
    let path = format!("{}/life-{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, contents).unwrap();
    path
}

fn population(pattern: &str, generations: &str) -> String {
    LIFE.run(&["--pattern", pattern, "--generations", generations])["population"].clone()
}

#[test]
fn the_r_pentomino_has_116_cells_at_generation_1103() {
    assert_eq!(population("patterns/r-pentomino.rle", "1103"), "116");
}

#[test]
fn the_acorn_has_633_cells_at_generation_5206() {
    assert_eq!(population("patterns/acorn.rle", "5206"), "633");
}

#[test]
fn the_diehard_vanishes_at_generation_130() {
    assert_ne!(population("patterns/diehard.cells", "129"), "0");
    assert_eq!(population("patterns/diehard.cells", "130"), "0");
}

/// The rule as a textbook states it.
fn next_generation(live: BTreeSet<(i32, i32)>) -> BTreeSet<(i32, i32)> {
    let mut neighbours = BTreeMap::new();
    for (x, y) in &live {
        for around in [0, 1, 2, 3, 5, 6, 7, 8] {
            *neighbours.entry((x + around % 3 - 1, y + around / 3 - 1)).or_insert(0) += 1;
        }
    }
    neighbours.retain(|cell, count| *count == 3 || *count == 2 && live.contains(cell));
    neighbours.into_keys().collect()
}

#[test]
fn a_soup_follows_a_plain_model_with_one_hash_at_any_thread_count() {
    let mut rng = Rng::from_seed(1);
    let soup: BTreeSet<_> = (0..150 * 150).map(|n| (n % 150, n / 150)).filter(|_| rng.chance(0.4)).collect();
    let row = |y| (0..150).map(|x| if soup.contains(&(x, y)) { 'O' } else { '.' }).collect::<String>() + "\n";
    let path = file("soup.cells", &(0..150).map(row).collect::<String>());
    let expected = (0..10).fold(soup, |live, _| next_generation(live));

    let reports = LIFE.run_on_each_thread_count(&["--pattern", &path, "--generations", "10"]);

    assert_eq!(reports[0]["population"], expected.len().to_string());
    assert!(reports.iter().all(|report| *report == reports[0]), "{reports:#?}");
}

#[test]
fn the_hash_follows_the_shape_and_not_the_format() {
    let hash = |name, contents| LIFE.run(&["--pattern", &file(name, contents)])["hash"].clone();
    let glider = hash("glider.rle", "bo$2bo$3o!");
    assert_eq!(hash("glider.cells", "\n..O\n...O\n.OOO\n"), glider);
    assert_ne!(hash("mirrored.rle", "bo$o$3o!"), glider);
}

#[test]
fn bad_flags_and_files_get_one_line_and_status_2() {
    LIFE.has_good_manners();
    LIFE.refuses(&[], "--pattern");
    LIFE.refuses(&["--pattern", "patterns/acorn.rle", "--generations", "soon"], "soon");
    LIFE.refuses(&["--pattern", "absent.rle"], "absent.rle");
    LIFE.refuses(&["--pattern", "patterns"], "patterns");
    LIFE.refuses(&["--pattern", &file("highlife.rle", "x = 1, y = 1, rule = B36/S23\no!")], "B36/S23");
    LIFE.refuses(&["--pattern", &file("huge.rle", "99999999o!")], "2000000 live cells");
}

#[test]
fn a_pattern_without_its_end_runs_with_a_warning() {
    let output =
        std::process::Command::new(LIFE.0).args(["--pattern", &file("cut.rle", "bo$2bo$3o")]).output().unwrap();
    let warning = String::from_utf8(output.stderr).unwrap();
    assert!(warning.starts_with("warning: ") && warning.contains("cut short"), "{warning}");
    assert!(output.status.success() && output.stdout.starts_with(b"population 5\n"));
}
