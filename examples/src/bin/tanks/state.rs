//! What the game world's hash covers: all of it.

use crate::pieces::{Armour, Autopilot, Body, Orders, Shell, Shield, Tank};
use crate::referee::Game;
use heddle_ecs::Registry;

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Armour>();
    registry.add::<Autopilot>();
    registry.add::<Body>();
    registry.add::<Orders>();
    registry.add::<Shell>();
    registry.add::<Shield>();
    registry.add::<Tank>();
    registry.singleton::<Game>("game").hashed();
    registry
}
