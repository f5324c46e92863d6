//! The components of the game world.

use crate::arena::{Heading, Point};
use heddle_ecs::prelude::*;

/// Something that fills a tile: a tank, or else a wall.
#[derive(Clone)]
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
#[derive(Clone)]
pub struct Armour(pub u8);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Team {
    Player,
    Enemy,
}

#[derive(Clone)]
pub struct Tank {
    pub team: Team,
    pub heading: Heading,
    /// Units a step.
    pub speed: i32,
    /// Steps until it can fire.
    pub reload: u32,
}

/// What a tank is to do as soon as it can.
#[derive(Clone, Default)]
pub struct Orders {
    /// Turn this way, or advance a tile if it already faces this way.
    pub go: Option<Heading>,
    pub fire: bool,
}

/// The computer gives this tank its orders.
#[derive(Clone)]
pub struct Autopilot;

/// Steps for which a new tank cannot be hit.
#[derive(Clone)]
pub struct Shield(pub u32);

#[derive(Clone)]
pub struct Shell {
    pub team: Team,
    pub at: Point,
    pub heading: Heading,
}

impl Component for Body {}
impl Component for Armour {}
impl Component for Tank {}
impl Component for Orders {}
impl Component for Autopilot {}
impl Component for Shield {}
impl Component for Shell {}

/// An event of the game world, for the referee and the UI.
#[derive(Clone, Copy)]
pub enum News {
    Wave(u32),
    Hit(Point),
    Wreck(Point, Team),
}
