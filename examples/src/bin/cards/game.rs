//! The rules. One tick is one turn, and each phase is a group, so that it sees the moves of the phase before.
//!
//! A player draws a creature, lays their best on the table, and attacks with all they have there. Badly hurt
//! creatures may go back to the hand, where they heal. Attacks that no creature blocks score, and enough points win
//! the round and clear the table.

use heddle_ecs::StateHash;
use heddle_ecs::prelude::*;

const HAND_SIZE: usize = 4;
const TABLE_SIZE: usize = 5;
const POINTS_TO_WIN: u32 = 20;

#[derive(Clone, Copy, PartialEq, Eq, StateHash)]
pub enum Player {
    North,
    South,
}

/// What is printed on a card.
#[derive(Component, Clone, Copy, PartialEq, Eq, StateHash)]
#[heddle(name = "card", hashed)]
pub struct Card {
    owner: Player,
    attack: u32,
    toughness: u32,
}

#[derive(Component, Clone, Copy, PartialEq, Eq, StateHash)]
#[heddle(name = "health", hashed)]
pub struct Health(u32);

/// A card without it is in its owner's hand.
#[derive(Component, Clone, StateHash)]
#[heddle(name = "on table", hashed)]
pub struct OnTable;

#[derive(Clone, Default, StateHash)]
pub struct Score {
    points: [u32; 2],
    pub rounds: u64,
}

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Card>();
    registry.add::<Health>();
    registry.add::<OnTable>();
    registry.singleton::<Score>("score").hashed();
    registry
}

pub fn install(world: &mut World, schedule: &mut Schedule) -> Result<(), heddle_ecs::Error> {
    world.set_singleton(Score::default());
    schedule.add_all((
        Group::new("draw phase").add(draw).add(each(heal).filter::<Without<OnTable>>()),
        Group::new("play phase").add(play),
        Group::new("attack phase").add(attack).add(each(fall_back).filter::<With<OnTable>>()),
        end_round,
    ))?;
    Ok(())
}

fn whose_turn(time: Time) -> Player {
    if time.tick().is_multiple_of(2) { Player::North } else { Player::South }
}

fn draw(hands: Query<&Card, Without<OnTable>>, time: Time, mut rng: Rng, mut commands: Commands) {
    let owner = whose_turn(time);
    if hands.iter().filter(|card| card.owner == owner).count() < HAND_SIZE {
        let card = Card { owner, attack: rng.range(1..5), toughness: rng.range(2..12) };
        commands.spawn((card, Health(card.toughness)));
    }
}

fn heal(health: &mut Health, card: &Card) {
    health.0 = card.toughness.min(health.0 + 2);
}

fn play(
    hands: Query<(Entity, &Card, &Health), Without<OnTable>>,
    table: Query<&Card, With<OnTable>>,
    time: Time,
    mut commands: Commands,
) {
    let player = whose_turn(time);
    let has_room = table.iter().filter(|card| card.owner == player).count() < TABLE_SIZE;
    let hand = hands.iter().filter(|(_, card, _)| card.owner == player);
    if has_room && let Some((best, ..)) = hand.max_by_key(|(_, card, health)| card.attack * health.0) {
        commands.insert(best, OnTable);
    }
}

fn attack(
    table: Query<(Entity, &Card), With<OnTable>>,
    mut healths: Query<&mut Health>,
    mut score: ResMut<Score>,
    time: Time,
    mut rng: Rng,
) -> SystemResult {
    let player = whose_turn(time);
    let (attackers, mut blockers): (Vec<_>, Vec<_>) = table.iter().partition(|(_, card)| card.owner == player);
    rng.shuffle(&mut blockers);
    for (_, attacker) in attackers {
        match blockers.pop() {
            // Only the cards that are borrowed mutably count as changed, so look up just those that are hit.
            Some((blocker, _)) => {
                let health = healths.get_mut(blocker)?;
                health.0 = health.0.saturating_sub(attacker.attack);
            }
            None => score.points[player as usize] += attacker.attack,
        }
    }
    Ok(())
}

fn fall_back(card: Entity, health: &Health, mut rng: Rng, mut commands: Commands) {
    match health.0 {
        0 => commands.despawn(card),
        1 | 2 if rng.chance(0.5) => commands.remove::<OnTable>(card),
        _ => {}
    }
}

fn end_round(table: Query<Entity, With<OnTable>>, mut score: ResMut<Score>, mut commands: Commands) {
    if score.points.iter().any(|&points| points >= POINTS_TO_WIN) {
        *score = Score { points: [0; 2], rounds: score.rounds + 1 };
        for card in &table {
            commands.despawn(card);
        }
    }
}
