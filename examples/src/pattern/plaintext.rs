//! The plaintext format: one line a row, `.` for a dead cell and `O` or `*` for a live one.

use super::text::Line;
use super::{Cell, Fault, Pattern, PatternError, rule};

pub(super) fn parse<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<Pattern, PatternError> {
    let mut pattern = Pattern::default();
    let mut margin = None;
    let mut y = 0;
    for line in lines {
        if line.is_comment() {
            rule::check_comment(line.text).map_err(|fault| line.error(fault))?;
            continue;
        }
        // An uneven margin could be dead cells or a slip of the hand.
        if !line.text.is_empty() && *margin.get_or_insert(line.indent) != line.indent {
            return Err(line.error(Fault::Indented));
        }
        add_row(&mut pattern, line.text, Cell { x: 0, y }).map_err(|fault| line.error(fault))?;
        y += 1;
    }
    Ok(pattern)
}

/// Adds the live cells of `row`, whose first character stands for the cell `start`.
pub(super) fn add_row(pattern: &mut Pattern, row: &str, start: Cell) -> Result<(), Fault> {
    for (mark, x) in row.chars().zip(start.x..) {
        match mark {
            '.' => {}
            'O' | 'o' | '*' => pattern.add_run(x..x + 1, start.y)?,
            _ => return Err(Fault::NotPlaintext(mark)),
        }
    }
    Ok(())
}
