//! Places and directions. They are whole numbers, so a game is the same on every machine.

use heddle_ecs::StateHash;

pub const COLUMNS: i32 = 25;
pub const ROWS: i32 = 13;
/// The side of a tile, in the units of a [`Point`].
pub const TILE: i32 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, StateHash)]
pub enum Heading {
    Up,
    Down,
    Left,
    Right,
}

impl Heading {
    pub const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, StateHash)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl Point {
    /// The middle of a tile.
    pub const fn tile(column: i32, row: i32) -> Self {
        Self { x: column * TILE + TILE / 2, y: row * TILE + TILE / 2 }
    }

    pub fn moved(self, heading: Heading, distance: i32) -> Self {
        match heading {
            Heading::Up => Self { y: self.y - distance, ..self },
            Heading::Down => Self { y: self.y + distance, ..self },
            Heading::Left => Self { x: self.x - distance, ..self },
            Heading::Right => Self { x: self.x + distance, ..self },
        }
    }

    /// The distance along whichever axis has more of it.
    pub fn distance(self, other: Self) -> i32 {
        (self.x - other.x).abs().max((self.y - other.y).abs())
    }

    /// The heading that closes the greater part of the gap to `other`.
    pub fn heading_to(self, other: Self) -> Heading {
        let right = other.x - self.x;
        let down = other.y - self.y;
        match (right.abs() > down.abs(), right > 0, down > 0) {
            (true, true, _) => Heading::Right,
            (true, false, _) => Heading::Left,
            (false, _, true) => Heading::Down,
            (false, _, false) => Heading::Up,
        }
    }

    pub fn is_in_arena(self) -> bool {
        (0..COLUMNS * TILE).contains(&self.x) && (0..ROWS * TILE).contains(&self.y)
    }
}
