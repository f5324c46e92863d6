//! The components of the game world.

use crate::arena::{Heading, Point};
use heddle_ecs::StateHash;
use heddle_ecs::prelude::*;

/// Something that fills a tile: a tank, or else a wall.
#[derive(Component, Clone, StateHash)]
#[heddle(name = "body", hashed)]
pub struct Body {
    pub at: Point,
    /// The middle of the tile that it holds. A tank takes a tile as it sets out, so no two head for the same one.
    pub tile: Point,
}

impl Body {
    pub fn on(tile: Point) -> Self {
        Self { at: tile, tile }
    }
}

/// How many hits it takes to destroy a body. One without armour is steel, and takes any number.
#[derive(Component, Clone, StateHash)]
#[heddle(name = "armour", hashed)]
pub struct Armour(pub u8);

#[derive(Clone, Copy, PartialEq, Eq, StateHash)]
pub enum Team {
    Player,
    Enemy,
}

#[derive(Component, Clone, StateHash)]
#[heddle(name = "tank", hashed)]
pub struct Tank {
    pub team: Team,
    pub heading: Heading,
    /// Units a step.
    pub speed: i32,
    /// Steps until it can fire.
    pub reload: u32,
}

/// What a tank is to do as soon as it can.
#[derive(Component, Clone, Default, StateHash)]
#[heddle(name = "orders", hashed)]
pub struct Orders {
    /// Turn this way, or advance a tile if it already faces this way.
    pub go: Option<Heading>,
    pub fire: bool,
}

/// The computer gives this tank its orders.
#[derive(Component, Clone, StateHash)]
#[heddle(name = "autopilot", hashed)]
pub struct Autopilot;

/// Steps for which a new tank cannot be hit.
#[derive(Component, Clone, StateHash)]
#[heddle(name = "shield", hashed)]
pub struct Shield(pub u32);

#[derive(Component, Clone, StateHash)]
#[heddle(name = "shell", hashed)]
pub struct Shell {
    pub team: Team,
    pub at: Point,
    pub heading: Heading,
}

/// An event of the game world, for the referee and the UI.
#[derive(Clone, Copy)]
pub enum News {
    Wave(u32),
    Hit(Point),
    Wreck(Point, Team),
}
