//! The components and relations. A tank is a hull with a turret or two as its children.

use super::{Phase, Spot};
use glam::Vec2;
use heddle_ecs::prelude::*;
use heddle_ecs::{Keyed, Located, Relation, ScopedTo, StateHash, Targets};
use serde::{Deserialize, Serialize};

/// How many squads a side has.
pub const SQUADS: u8 = 4;

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, StateHash, Serialize, Deserialize)]
#[heddle(name = "side", hashed, saved)]
pub enum Side {
    Blue,
    Red,
}

impl Side {
    pub fn enemy(self) -> Self {
        match self {
            Self::Blue => Self::Red,
            Self::Red => Self::Blue,
        }
    }
}

impl Keyed for Side {
    type Key = Self;

    fn key(&self) -> Self {
        *self
    }
}

/// The sides are tags as well, so that each has a spatial index, and a search for an enemy never meets a friend.
#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "blue", hashed, saved, requires(Side = Side::Blue))]
pub struct Blue;

#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "red", hashed, saved, requires(Side = Side::Red))]
pub struct Red;

#[derive(Component, Clone, Default, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "pos", hashed, saved)]
pub struct Pos(pub Vec2);

impl Located for Pos {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        self.0.into()
    }
}

/// How far a tank moves in this tick.
#[derive(Component, Clone, Default, StateHash, Serialize, Deserialize)]
#[heddle(name = "vel", hashed, saved)]
pub struct Vel(pub Vec2);

#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "tank", hashed, saved, requires(Pos, Vel, ScopedTo(Phase::Play)))]
pub struct Tank {
    pub speed: f32,
}

#[derive(Component, Clone, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "heavy", hashed, saved)]
pub struct Heavy;

/// The damage that a tank can still take.
#[derive(Component, Clone, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "armour", hashed, saved)]
pub struct Armour(pub u16);

/// A tank's main turret, whose target it follows when it hunts.
#[derive(Component, Clone, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "armed", hashed, saved)]
pub struct Armed {
    pub turret: Entity,
}

#[derive(Component, Clone, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "gun", hashed, saved, requires(Aim, Reload))]
pub struct Gun {
    pub range: f32,
    pub damage: u16,
    pub reload_ticks: u16,
}

/// The way from a turret to its target, if it has one.
#[derive(Component, Clone, Default, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "aim", hashed, saved)]
pub struct Aim(pub Option<Vec2>);

/// The ticks until a gun can fire.
#[derive(Component, Clone, Default, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "reload", hashed, saved)]
pub struct Reload(pub u16);

/// What a destroyed tank leaves for a while.
#[derive(Component, Clone, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "wreck", hashed, saved, requires(ScopedTo(Phase::Play)))]
pub struct Wreck {
    pub age: u16,
}

impl Wreck {
    pub fn is_burning(&self) -> bool {
        self.age < 15
    }
}

#[derive(Component, Clone, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "squad", hashed, saved, requires(Stance, ScopedTo(Phase::Play)))]
pub struct Squad {
    pub side: Side,
    pub number: u8,
}

impl Keyed for Squad {
    type Key = (Side, u8);

    fn key(&self) -> (Side, u8) {
        (self.side, self.number)
    }
}

/// What a squad was last told to do. Its guns fire in any stance.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, StateHash, Serialize, Deserialize)]
#[heddle(name = "stance", hashed, saved)]
pub enum Stance {
    #[default]
    Hold,
    /// Go there in formation.
    March(Spot),
    /// Each tank closes in on its own target.
    Hunt,
}

/// From a tank to its squad.
#[derive(Clone, PartialEq, StateHash, Serialize, Deserialize)]
pub struct MemberOf {
    /// The tank's place in the formation, from the middle of the front rank.
    pub place: Vec2,
}

impl Relation for MemberOf {
    const TARGETS: Targets = Targets::One;
}

/// From a turret to an enemy tank. The edge goes when either dies.
#[derive(Clone, StateHash, Serialize, Deserialize)]
pub struct AimsAt;

impl Relation for AimsAt {
    const TARGETS: Targets = Targets::One;
}

pub fn register(registry: &mut Registry) {
    registry.add::<Aim>();
    registry.add::<Armed>();
    registry.add::<Armour>();
    registry.add::<Blue>();
    registry.add::<Gun>();
    registry.add::<Heavy>();
    registry.add::<Pos>();
    registry.add::<Red>();
    registry.add::<Reload>();
    registry.add::<Side>();
    registry.add::<Squad>();
    registry.add::<Stance>();
    registry.add::<Tank>();
    registry.add::<Vel>();
    registry.add::<Wreck>();
    registry.relation::<AimsAt>("aims_at").hashed().saved();
    registry.relation::<MemberOf>("member_of").hashed().saved();
}
