//! Two players and a spectator in one process, over a simulated network, and the checks that all three agree.
//!
//! It corrects its timelines itself, since the timers of ggrs follow the real clock and would make each run another.

use super::link::Link;
pub use super::link::Weather;
use crate::game::{self, Explosion, FIRST_TICK, Game, Order, Orders, Side};
use crate::script::blind_order;
use crate::view::View;
use heddle_ecs::rollback::{EventFeed, EventStatus, ReplayOptions, Timeline};
use heddle_ecs::{Delta, Rng, World};
use heddle_examples::cli::{self, Outcome};
use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

/// How many ticks a player may guess beyond the network's delay, before it waits.
const SLACK: u64 = 16;

struct Player {
    side: Side,
    timeline: Timeline<Orders>,
    /// The orders that have come from the other side, from the first tick on.
    heard: Vec<Order>,
    view: View,
    view_mismatches: u64,
    explosions: EventFeed<Explosion>,
    /// Each explosion's tick and place, with whether the news was a verdict.
    news_so_far: HashSet<(u64, [u32; 2], bool)>,
    repeated_events: u64,
}

impl Player {
    fn new(game: Game, side: Side, max_prediction: u64) -> Outcome<Self> {
        let mut timeline = game.into_timeline()?;
        timeline.set_max_prediction(max_prediction as usize);
        Ok(Self {
            side,
            explosions: timeline.watch(),
            timeline,
            heard: Vec::new(),
            view: View::new()?,
            view_mismatches: 0,
            news_so_far: HashSet::new(),
            repeated_events: 0,
        })
    }

    /// The first tick whose order from the other side has yet to come.
    fn first_unheard(&self) -> u64 {
        FIRST_TICK + self.heard.len() as u64
    }

    fn hear(&mut self, order: Order) -> Outcome {
        let tick = self.first_unheard();
        self.heard.push(order);
        if let Some(&guess) = self.timeline.input(tick) {
            self.timeline.correct(tick, guess.with(self.side.enemy(), order))?;
        }
        Ok(())
    }

    /// Runs the next tick. If the other side's order has yet to come, the guess is that it waits.
    fn advance(&mut self, order: Order) -> Outcome {
        let theirs = self.heard.get((self.timeline.next_tick() - FIRST_TICK) as usize).copied().unwrap_or_default();
        Ok(self.timeline.advance(Orders::default().with(self.side, order).with(self.side.enemy(), theirs))?)
    }

    /// Confirms the oldest unconfirmed tick, if both its orders are known.
    fn confirm_one(&mut self) -> Outcome<bool> {
        let unconfirmed = self.timeline.unconfirmed();
        let is_known = !unconfirmed.is_empty() && unconfirmed.start < self.first_unheard();
        if is_known {
            self.timeline.confirm(unconfirmed.start + 1)?;
        }
        Ok(is_known)
    }

    /// Does what drawing a frame would, and checks it.
    fn look(&mut self) -> Outcome {
        let explosions = self.explosions.take();
        for news in &explosions {
            let key = (news.tick, news.event.0.to_array().map(f32::to_bits), news.status != EventStatus::Predicted);
            self.repeated_events += u64::from(!self.news_so_far.insert(key));
        }
        self.view.follow(self.timeline.world(), &explosions)?;
        self.view_mismatches += u64::from(!self.view.matches(self.timeline.world()));
        Ok(())
    }
}

/// Plays `ticks` ticks on three equal games, of which the last is never rewound, and prints the report.
pub fn run([blue, red, mut reference]: [Game; 3], ticks: u64, weather: Weather, record: Option<&Path>) -> Outcome {
    let seed = reference.world().seed();
    let end = FIRST_TICK.saturating_add(ticks);
    let max_prediction = weather.delay + SLACK;
    let mut players = [Player::new(blue, Side::Blue, max_prediction)?, Player::new(red, Side::Red, max_prediction)?];
    if record.is_some() {
        players[0].timeline.record(ReplayOptions::new())?;
    }
    let luck = Rng::from_seed(seed);
    let mut order_links = [0, 1].map(|key| Link::new(weather, &luck.for_key(key)));

    // The spectator has an empty world, and gets blue's confirmed ticks.
    let registry = game::registry();
    let mut spectator = World::new();
    let mut delta_link: Link<Rc<[u8]>> = Link::new(weather, &luck.for_key(2));
    let mut sent = players[0].timeline.confirmed().clone();
    delta_link.send(Delta::between(&spectator.snapshot(&registry)?, &sent, &registry)?.to_bytes(&registry)?.into());
    let mut delta_bytes = 0;

    let progress = cli::progress(ticks, "ticks");
    for frame in 0.. {
        for (own, player) in players.iter_mut().enumerate() {
            for order in order_links[1 - own].carry(frame) {
                player.hear(order)?;
            }
            while player.confirm_one()? {
                if player.side == Side::Blue {
                    let bytes = Delta::between(&sent, player.timeline.confirmed(), &registry)?.to_bytes(&registry)?;
                    sent.clone_from(player.timeline.confirmed());
                    delta_bytes += bytes.len() as u64;
                    delta_link.send(bytes.into());
                    progress.inc(1);
                }
            }
            let unconfirmed = player.timeline.unconfirmed();
            if unconfirmed.end < end && unconfirmed.end - unconfirmed.start < max_prediction {
                let order = blind_order(seed, unconfirmed.end, player.side);
                order_links[own].send(order);
                player.advance(order)?;
            }
            player.look()?;
        }
        for bytes in delta_link.carry(frame) {
            spectator.apply_delta(&registry, &Delta::from_bytes(&registry, &bytes)?)?;
        }
        if spectator.tick_count() == end && players.iter().all(|player| player.timeline.unconfirmed().start == end) {
            break;
        }
    }
    drop(progress);

    for tick in FIRST_TICK..end {
        reference
            .tick(Orders { blue: blind_order(seed, tick, Side::Blue), red: blind_order(seed, tick, Side::Red) })?;
    }
    let [a, b] = &players;
    if let (Some(path), Some(replay)) = (record, a.timeline.replay()) {
        replay.write(path)?;
    }
    cli::report_hash("hash_a", a.timeline.world().state_hash(&registry)?);
    cli::report_hash("hash_b", b.timeline.world().state_hash(&registry)?);
    cli::report_hash("hash_spectator", spectator.state_hash(&registry)?);
    cli::report_hash("hash_reference", reference.hash()?);
    cli::report("rollbacks", a.timeline.rollbacks() + b.timeline.rollbacks());
    cli::report("view_mismatches", a.view_mismatches + b.view_mismatches);
    cli::report("repeated_events", a.repeated_events + b.repeated_events);
    cli::report("delta_bytes", delta_bytes / ticks.max(1));
    cli::report("save_bytes", reference.save()?.len());
    Ok(())
}
