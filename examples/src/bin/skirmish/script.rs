//! The scripted side. It remembers nothing: each order follows from the game as it stands, so a save needs nothing of it.

use crate::game::{Game, MemberOf, Order, Phase, Pos, SQUADS, Side, Spot, Squad, Stance};
use heddle_ecs::prelude::*;

/// The script thinks about one squad in this many ticks.
const TICKS_A_THOUGHT: u64 = 15;

pub fn order(game: &Game, side: Side) -> Order {
    let world = game.world();
    let tick = world.tick_count();
    if game.phase() != Phase::Play || !tick.is_multiple_of(TICKS_A_THOUGHT) {
        return Order::Wait;
    }
    let squad = (tick / TICKS_A_THOUGHT % u64::from(SQUADS)) as u8;
    let mut rng = Rng::from_seed(world.seed()).for_key(tick).for_key(side as u64);
    let stance = match weakest_squad(game, side.enemy()) {
        Some(spot) if rng.chance(0.4) => Stance::March(spot.moved(rng.range(-6..=6), rng.range(-2..=2))),
        _ => Stance::Hunt,
    };
    Order::Command { squad, stance }
}

/// Where the first tank of the smallest squad that `side` still has is.
fn weakest_squad(game: &Game, side: Side) -> Option<Spot> {
    let members = game.world().related::<MemberOf>();
    let squads = game.world().query::<(Entity, &Squad)>();
    let weakest = squads
        .iter()
        .filter(|(_, squad)| squad.side == side)
        .map(|(entity, _)| members.sources(entity))
        .filter(|tanks| tanks.len() > 0)
        .min_by_key(|tanks| tanks.len());
    let leader = weakest?.next()?;
    Some(game.field().spot(game.world().get::<Pos>(leader).ok()?.0))
}
