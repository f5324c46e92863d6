//! What the game world's hash covers: all of it.

use crate::arena::{Heading, Point};
use crate::pieces::{Armour, Autopilot, Body, Orders, Shell, Shield, Tank, Team};
use crate::referee::Game;
use heddle_ecs::{Registry, state_hash};

state_hash!(
    enum Heading {
        Up,
        Down,
        Left,
        Right,
    }
);
state_hash!(
    enum Team {
        Player,
        Enemy,
    }
);
state_hash!(Point { x, y });
state_hash!(Armour(hits));
state_hash!(Autopilot);
state_hash!(Body { at, tile });
state_hash!(Orders { go, fire });
state_hash!(Shell { team, at, heading });
state_hash!(Shield(steps));
state_hash!(Tank { team, heading, speed, reload });

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Armour>("armour").hashed();
    registry.component::<Autopilot>("autopilot").hashed();
    registry.component::<Body>("body").hashed();
    registry.component::<Orders>("orders").hashed();
    registry.component::<Shell>("shell").hashed();
    registry.component::<Shield>("shield").hashed();
    registry.component::<Tank>("tank").hashed();
    registry.singleton::<Game>("game").hashed();
    registry
}
