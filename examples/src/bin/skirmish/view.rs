//! The world that the screen is drawn from: a mirror of the game, and sparks that the game knows nothing of.

use crate::game::{
    Aim, Armed, Armour, Explosion, Field, Gun, Heavy, MemberOf, Phase, Pos, Reload, Side, Squad, Stance, TICK, Wreck,
};
use glam::{Vec2, vec2};
use heddle_ecs::prelude::*;
use heddle_ecs::rollback::{EventId, EventStatus, Mirror, TimelineEvent};
use heddle_ecs::{Error, State};

const SPARKS_AN_EXPLOSION: usize = 10;
const SPARK_FRAMES: u8 = 8;

#[derive(Component)]
pub struct Spark {
    pub at: Vec2,
    velocity: Vec2,
    frames_left: u8,
    explosion: EventId,
}

pub struct View {
    world: World,
    mirror: Mirror,
    effects: Schedule,
    rng: Rng,
}

fn fly(entity: Entity, spark: &mut Spark, mut commands: Commands) {
    spark.at += spark.velocity;
    spark.frames_left -= 1;
    if spark.frames_left == 0 {
        commands.despawn(entity);
    }
}

impl View {
    pub fn new() -> Result<Self, Error> {
        let mirror = Mirror::new(Filter::new())
            .component::<Aim>()
            .component::<Armed>()
            .component::<Armour>()
            .component::<Gun>()
            .component::<Heavy>()
            .component::<Pos>()
            .component::<Reload>()
            .component::<Side>()
            .component::<Squad>()
            .component::<Stance>()
            .component::<Wreck>()
            .relation::<MemberOf>()
            .singleton::<Field>()
            .singleton::<State<Phase>>();
        let mut effects = Schedule::with_threads(1)?;
        effects.add(each(fly))?;
        Ok(Self { world: World::new(), mirror, effects, rng: Rng::from_seed(0) })
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// Catches up with `game`, however often that was rewound, and moves the sparks on by a frame.
    pub fn follow(&mut self, game: &World, explosions: &[TimelineEvent<Explosion>]) -> Result<(), Error> {
        self.mirror.sync(game, &mut self.world)?;
        for news in explosions {
            match news.status {
                EventStatus::Predicted => self.throw_sparks(news.id, news.event.0),
                EventStatus::Cancelled => self.put_out_sparks(news.id)?,
                EventStatus::Confirmed => {}
            }
        }
        self.effects.tick(&mut self.world, TICK.as_secs_f32())
    }

    fn throw_sparks(&mut self, explosion: EventId, at: Vec2) {
        for _ in 0..SPARKS_AN_EXPLOSION {
            let velocity = vec2(self.rng.range(-0.8..0.8), self.rng.range(-0.8..0.8));
            self.world.spawn(Spark { at, velocity, frames_left: SPARK_FRAMES, explosion });
        }
    }

    fn put_out_sparks(&mut self, explosion: EventId) -> Result<(), Error> {
        let mut mistaken = Vec::new();
        for (entity, spark) in self.world.query::<(Entity, &Spark)>() {
            if spark.explosion == explosion {
                mistaken.push(entity);
            }
        }
        for spark in mistaken {
            self.world.despawn(spark)?;
        }
        Ok(())
    }

    /// Whether a plain scan finds in the view all that it does in `game`, and nothing more.
    pub fn matches(&self, game: &World) -> bool {
        let sparks = self.world.query::<&Spark>().iter().count();
        self.world.len() == game.len() + sparks && game.entities().all(|entity| self.has_equal_twin(game, entity))
    }

    fn has_equal_twin(&self, game: &World, entity: Entity) -> bool {
        type Hull<'w> = (Option<&'w Pos>, Option<&'w Side>, Option<&'w Armour>, Option<&'w Heavy>, Option<&'w Wreck>);
        type Others<'w> = (Option<&'w Gun>, Option<&'w Aim>, Option<&'w Reload>, Option<&'w Squad>, Option<&'w Stance>);
        let view = &self.world;
        let twin_of = |entity| self.mirror.to_view(entity);
        let turret = |world: &World, tank| world.get::<Armed>(tank).ok().map(|armed| armed.turret);
        let Some(twin) = twin_of(entity) else { return false };
        game.query::<(Hull, Others)>().get(entity).ok() == view.query::<(Hull, Others)>().get(twin).ok()
            && turret(game, entity).and_then(twin_of) == turret(view, twin)
            && game.related::<MemberOf>().target(entity).and_then(twin_of) == view.related::<MemberOf>().target(twin)
    }
}
