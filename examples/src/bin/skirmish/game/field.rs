//! The ground that the battle is fought on. It grows with the armies, so tanks are as far apart at any number.

use super::SQUADS;
use glam::{Vec2, vec2};
use heddle_ecs::StateHash;
use serde::{Deserialize, Serialize};

/// The distance between neighbours in a formation.
pub const SPACING: f32 = 3.0;

/// A place as an order names it: a square of a grid that lies over the whole field, whatever its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, StateHash, Serialize, Deserialize)]
pub struct Spot {
    pub column: u8,
    pub row: u8,
}

impl Spot {
    pub const COLUMNS: u8 = 78;
    pub const ROWS: u8 = 20;
    pub const MIDDLE: Self = Self { column: Self::COLUMNS / 2, row: Self::ROWS / 2 };

    /// The spot that many squares away, or the nearest to it on the grid.
    pub fn moved(self, right: i8, down: i8) -> Self {
        Self {
            column: self.column.saturating_add_signed(right).min(Self::COLUMNS - 1),
            row: self.row.saturating_add_signed(down).min(Self::ROWS - 1),
        }
    }
}

#[derive(Clone, Copy, StateHash, Serialize, Deserialize)]
pub struct Field {
    units: u32,
    /// How many tanks of a squad stand side by side.
    abreast: u32,
}

impl Field {
    pub fn new(units: u32) -> Self {
        let largest_squad = units.div_ceil(2 * u32::from(SQUADS));
        Self { units, abreast: (largest_squad * 3 / 2).isqrt().max(3) }
    }

    /// How many tanks a battle starts with.
    pub fn units(self) -> u32 {
        self.units
    }

    pub fn abreast(self) -> u32 {
        self.abreast
    }

    /// The height of the strip that each squad starts in.
    pub fn lane_height(self) -> f32 {
        self.abreast as f32 * SPACING + 1.0
    }

    /// A spot is twice as tall as it is wide, like a character on a terminal.
    pub fn spot_size(self) -> Vec2 {
        vec2(0.5, 1.0) * self.lane_height() * f32::from(SQUADS) / f32::from(Spot::ROWS)
    }

    pub fn size(self) -> Vec2 {
        self.spot_size() * vec2(Spot::COLUMNS.into(), Spot::ROWS.into())
    }

    /// The middle of `spot`.
    pub fn point(self, spot: Spot) -> Vec2 {
        (vec2(spot.column.into(), spot.row.into()) + 0.5) * self.spot_size()
    }

    /// The spot that is nearest to `point`.
    pub fn spot(self, point: Vec2) -> Spot {
        let square = point / self.spot_size();
        Spot { column: (square.x as u8).min(Spot::COLUMNS - 1), row: (square.y as u8).min(Spot::ROWS - 1) }
    }
}
