//! The scripted side. It remembers nothing: each order follows from the game as it stands, so a save needs nothing of it.

use crate::game::{self, MemberOf, Order, Orders, Phase, Pos, SQUADS, Side, Spot, Squad, Stance};
use heddle_ecs::prelude::*;

/// The script thinks about one squad in this many ticks.
const TICKS_A_THOUGHT: u64 = 15;

/// Whether the game waits for a player to start or resume the battle.
pub fn must_start(world: &World) -> bool {
    matches!(game::phase(world), Phase::Menu | Phase::Pause)
}

/// The orders of a game that the script plays against itself.
pub fn both_orders(world: &World) -> Orders {
    let blue = if must_start(world) { Order::Play } else { order(world, Side::Blue) };
    Orders { blue, red: order(world, Side::Red) }
}

pub fn order(world: &World, side: Side) -> Order {
    let tick = world.tick_count();
    if game::phase(world) != Phase::Play || !tick.is_multiple_of(TICKS_A_THOUGHT) {
        return Order::Wait;
    }
    let squad = (tick / TICKS_A_THOUGHT % u64::from(SQUADS)) as u8;
    let mut rng = Rng::from_seed(world.seed()).for_key(tick).for_key(side as u64);
    let stance = match weakest_squad(world, side.enemy()) {
        Some(spot) if rng.chance(0.4) => Stance::March(spot.moved(rng.range(-6..=6), rng.range(-2..=2))),
        _ => Stance::Hunt,
    };
    Order::Command { squad, stance }
}

/// The order for `tick` of a player who never looks at the field. What a network player sees is a guess that depends on
/// timing, so only such a player makes the same game on any network.
pub fn blind_order(seed: u64, tick: u64, side: Side) -> Order {
    let mut rng = Rng::from_seed(seed).for_key(tick).for_key(side as u64);
    if tick == game::FIRST_TICK {
        return Order::Play;
    }
    if !rng.chance(0.2) {
        return Order::Wait;
    }
    let spot = Spot::MIDDLE.moved(rng.range(-12..=12), rng.range(-6..=6));
    let stance = if rng.chance(0.3) { Stance::March(spot) } else { Stance::Hunt };
    Order::Command { squad: rng.range(0..SQUADS), stance }
}

/// Where the first tank of the smallest squad that `side` still has is.
fn weakest_squad(world: &World, side: Side) -> Option<Spot> {
    let members = world.related::<MemberOf>();
    let squads = world.query::<(Entity, &Squad)>();
    let weakest = squads
        .iter()
        .filter(|(_, squad)| squad.side == side)
        .map(|(entity, _)| members.sources(entity))
        .filter(|tanks| tanks.len() > 0)
        .min_by_key(|tanks| tanks.len());
    let leader = weakest?.next()?;
    Some(game::field(world).spot(world.get::<Pos>(leader).ok()?.0))
}
