//! What the sides tell the game, and the systems that obey.

use super::{Phase, Side, Squad, Stance};
use heddle_ecs::prelude::*;
use heddle_ecs::{State, ValueIndex};
use serde::{Deserialize, Serialize};

/// All that one side says in one tick. It names no entity, and one that does not fit the moment is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    #[default]
    Wait,
    /// Starts a battle from the menu, or ends a pause.
    Play,
    Pause,
    /// Goes back to the menu.
    Leave,
    Command {
        squad: u8,
        stance: Stance,
    },
}

/// Both sides' orders in the current tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Orders {
    pub blue: Order,
    pub red: Order,
}

impl Orders {
    /// These orders, with `order` as that of `side`.
    pub fn with(self, side: Side, order: Order) -> Self {
        match side {
            Side::Blue => Self { blue: order, ..self },
            Side::Red => Self { red: order, ..self },
        }
    }
}

/// From the players' orders as ggrs lists them: blue is player 0.
impl FromIterator<Order> for Orders {
    fn from_iter<I: IntoIterator<Item = Order>>(orders: I) -> Self {
        let mut orders = orders.into_iter();
        Self { blue: orders.next().unwrap_or_default(), red: orders.next().unwrap_or_default() }
    }
}

pub fn change_phase(orders: Res<Orders>, mut phase: ResMut<State<Phase>>) {
    for order in [orders.blue, orders.red] {
        match (phase.get(), order) {
            (Phase::Menu, Order::Play) => phase.set(Phase::Play),
            (Phase::Play, Order::Pause) => phase.push(Phase::Pause),
            (Phase::Pause, Order::Play) => phase.pop(),
            (_, Order::Leave) => phase.set(Phase::Menu),
            _ => {}
        }
    }
}

pub fn command_squads(orders: Res<Orders>, squads: ValueIndex<Squad>, mut stances: Query<&mut Stance>) -> SystemResult {
    for (side, order) in [(Side::Blue, orders.blue), (Side::Red, orders.red)] {
        if let Order::Command { squad, stance } = order
            && let Some(squad) = squads.first(&(side, squad))
        {
            *stances.get_mut(squad)? = stance;
        }
    }
    Ok(())
}
