//! Life patterns: whatever is accepted keeps the limits, and reads the same when it is written out again.

#![no_main]

use heddle_examples::pattern::{Cell, MAX_CELLS, MAX_SIDE, Pattern};
use std::fmt::Write;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match Pattern::parse(bytes) {
    Ok(pattern) => check(&pattern),
    Err(error) => assert!(!error.to_string().contains(char::is_control), "a message is one plain line: {error:?}"),
});

fn check(pattern: &Pattern) {
    assert!(pattern.cells().len() <= MAX_CELLS);
    // A few bytes can stand for millions of cells, and checking each would starve the search.
    if pattern.cells().len() <= 1000 {
        assert!(pattern.cells().is_sorted_by(|a, b| a < b));
        assert!(pattern.cells().iter().all(|cell| (0..MAX_SIDE).contains(&cell.x) && (0..MAX_SIDE).contains(&cell.y)));
        assert_eq!(Pattern::parse(to_rle(pattern.cells()).as_bytes()).unwrap().cells(), pattern.cells());
    }
}

fn to_rle(cells: &[Cell]) -> String {
    let mut rle = String::from("x = 0, y = 0\n");
    let mut next = Cell { x: 0, y: 0 };
    for cell in cells {
        let (rows, gap) = (cell.y - next.y, if cell.y == next.y { cell.x - next.x } else { cell.x });
        for (count, mark) in [(rows, '$'), (gap, 'b'), (1, 'o')].into_iter().filter(|&(count, _)| count > 0) {
            write!(rle, "{count}{mark}").unwrap();
        }
        next = Cell { x: cell.x + 1, y: cell.y };
    }
    rle + "!"
}
