//! A small world and schedule with one of everything that a save can hold.

use heddle_ecs::prelude::*;
use heddle_ecs::{Appeared, Collector, EdgeEvent, Format, OnTargetGone, Relation, Requirement, Scatter, ScopedTo};
use heddle_ecs::{Targets, state_hash};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::sync::LazyLock;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pos(pub i32, pub i32);
#[derive(Clone, Serialize, Deserialize)]
struct Label(String);
/// It holds itself, and takes serde's buffer and the explicit spelling.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Plan {
    Guard(Entity),
    Wait(u64),
    Steps(Vec<Plan>),
}
#[derive(Clone, Serialize, Deserialize)]
struct Parked;
#[derive(Clone, heddle_ecs::MapEntities, Serialize, Deserialize)]
struct Follows(Entity);
#[derive(Clone, Serialize, Deserialize)]
struct Score(u64);
#[derive(Clone, Serialize, Deserialize)]
pub struct Ping(pub Entity);
#[derive(Clone, Serialize, Deserialize)]
struct Spawner {
    next: i32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Input(pub u8);
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Level(u8);
#[derive(Clone, Serialize, Deserialize)]
struct Carries(u8);
#[derive(Clone, Serialize, Deserialize)]
struct Partner;

impl Relation for Carries {
    const ON_TARGET_GONE: OnTargetGone = OnTargetGone::Despawn;
    const ACYCLIC: bool = true;
}
impl Relation for Partner {
    const TARGETS: Targets = Targets::One;
    const SYMMETRIC: bool = true;
}
impl Component for Pos {}
impl Component for Label {}
impl Component for Parked {
    const REQUIRES: &[Requirement] = &[Requirement::with(|| Label(String::new()))];
}
impl Component for Follows {
    const STORAGE: Storage = Storage::Packed;
}

state_hash!(Pos(x, y));
state_hash!(Label(text));
state_hash!(Parked);
state_hash!(Level(number));
state_hash!(Carries(load));
state_hash!(Partner);
state_hash!(Follows(leader));
state_hash!(Score(points));
state_hash!(Ping(from));
state_hash!(Spawner { next });

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::new();
    registry.component::<Pos>("pos").hashed().saved();
    registry.component::<Label>("label").hashed().saved();
    registry.component::<Parked>("parked").hashed().saved();
    registry.component::<Follows>("follows").hashed().saved().mapped();
    registry.singleton::<Score>("score").hashed().saved();
    registry.singleton::<(Plan, Option<Option<u8>>)>("plan").unhashed().saved();
    registry.event::<Ping>("ping").hashed().saved();
    registry.singleton::<Scatter<u32>>("hits").hashed().saved();
    registry.singleton::<Rng>("dice").hashed().saved();
    registry.state::<Level>("level").hashed().saved();
    registry.relation::<Carries>("carries").hashed().saved();
    registry.relation::<Partner>("partner").hashed().saved();
    registry.system::<Spawner>("spawner").hashed().saved();
    registry
});

// A file chooses every value, so these systems wrap rather than overflow, and take nothing for granted.
impl System for Spawner {
    type Params<'w> = Commands<'w>;

    fn update(&mut self, mut commands: Commands<'_>) -> SystemResult {
        self.next = self.next.wrapping_add(1);
        commands.spawn(Pos(self.next, 0));
        Ok(())
    }
}

fn wander(entity: Entity, pos: &mut Pos, mut rng: Rng, mut commands: Commands) {
    pos.0 = pos.0.wrapping_add(rng.range(-1..2));
    if pos.0 % 4 == 0 {
        commands.send(Ping(entity));
    }
}

fn tally(
    moved: Query<&Pos, Changed<Pos>>,
    (added, appeared): (Query<&Follows, Added<Follows>>, Query<&Label, Appeared<Label>>),
    mut partnered: Events<EdgeEvent<Partner>>,
    mut parked: Collected<With<Parked>>,
    mut pings: Events<Ping>,
    mut removed: Removed<Pos>,
    score: Option<ResMut<Score>>,
) {
    let parked = parked.flush();
    let lists = parked.members().len() + parked.entered().len() + parked.left().len() + parked.changed().len();
    let seen = moved.count() + added.count() + lists + pings.read().count() + removed.read().count();
    let seen = seen + appeared.count() + partnered.read().count();
    if let Some(mut score) = score {
        score.0 = score.0.wrapping_mul(31).wrapping_add(seen as u64);
    }
}

/// What it emits waits in the world until the next tick.
fn strike(mut all: Query<(Entity, &mut Pos)>, hits: Option<ResMut<Scatter<u32>>>) {
    if let Some(mut hits) = hits {
        all.par_absorb(&mut hits, |(_, pos), hit| pos.1 = pos.1.wrapping_add_unsigned(hit));
        all.par_emit(&mut hits, |(entity, _), hits| hits.emit(entity, 1));
    }
}

pub struct Scene {
    pub world: World,
    pub schedule: Schedule,
    pub registry: &'static Registry,
    placed: Collector,
}

impl Scene {
    fn empty() -> Self {
        let (mut world, mut schedule) = (World::with_seed(7), Schedule::with_threads(1).unwrap());
        schedule.add_state(Level(0)).unwrap();
        schedule.add_all((tally, strike)).unwrap();
        schedule.add(Group::new("steps").fixed_step(0.75).add(each(wander).filter::<Without<Parked>>())).unwrap();
        schedule.add(Spawner { next: 0 }).unwrap();
        let placed = world.collector(Filter::new().all_of::<Pos>());
        Self { world, schedule, registry: &REGISTRY, placed }
    }

    /// A scene that has run a little.
    pub fn in_progress() -> Self {
        let mut scene = Self::empty();
        scene.world.set_singleton(Score(0));
        scene.world.set_singleton(Scatter::<u32>::default());
        scene.world.set_singleton(Rng::from_seed(1));
        let leader = scene.world.spawn_named("leader", (Pos(3, 4), Label("first".to_owned()))).unwrap();
        scene.world.set_singleton((Plan::Steps(vec![Plan::Guard(leader), Plan::Wait(3)]), Some(None::<u8>)));
        let [follower, sleeper, cargo] = [0, 1, 2].map(|x| scene.world.spawn((Pos(x, 1), Follows(leader))));
        scene.schedule.tick(&mut scene.world, 1.0).unwrap();
        scene.placed.flush(&mut scene.world).unwrap();
        let doomed = scene.world.spawn(Pos(9, 9));
        scene.world.despawn(doomed).unwrap();
        scene.world.entity_mut(follower).unwrap().insert(Parked).unwrap().set_parent(leader).unwrap();
        scene.world.entity_mut(sleeper).unwrap().set_enabled(false).unwrap().set_mask(Mask::new(5)).unwrap();
        scene.world.insert(cargo, ScopedTo(Level(0))).unwrap();
        scene.world.relate(cargo, follower, Carries(2)).unwrap();
        scene.world.relate(follower, leader, Carries(3)).unwrap();
        scene.world.relate(sleeper, leader, Partner).unwrap();
        scene.world.set_state(Level(1));
        scene.world.send_after(1, Ping(cargo)).unwrap();
        scene.world.send(Ping(leader)).unwrap();
        scene
    }

    pub fn save(&self, format: Format) -> Vec<u8> {
        self.schedule.save(&self.world, self.registry, format).unwrap().into_bytes()
    }

    pub fn hash(&self) -> u64 {
        self.schedule.state_hash(&self.world, self.registry).unwrap()
    }

    /// A copy made by saving and loading, which must have the same hash.
    pub fn reloaded(&self) -> Self {
        let mut copy = Self::empty();
        copy.schedule.load(&mut copy.world, self.registry, &self.save(Format::Binary)).unwrap();
        assert_eq!(copy.hash(), self.hash(), "a save lost something");
        copy
    }

    /// Spawns, despawns, moves entities between tables, and ticks.
    pub fn play(&mut self) {
        for round in 0..2 {
            let entities: Vec<_> = self.world.entities().collect();
            let newcomer = self.world.spawn((Pos(0, 0), Label("new".to_owned())));
            for (index, entity) in entities.into_iter().enumerate() {
                // A cascade may have taken it.
                if !self.world.is_alive(entity) || !self.world.is_alive(newcomer) {
                    continue;
                }
                self.world.relate(entity, newcomer, Partner).unwrap();
                match (index + round) % 4 {
                    0 => self.world.despawn(entity).unwrap(),
                    1 => self.world.insert(entity, (Parked, Follows(newcomer))).unwrap(),
                    2 => self.world.set_parent(entity, newcomer).unwrap(),
                    _ => _ = self.world.remove::<Pos>(entity),
                }
            }
            self.schedule.tick(&mut self.world, 1.0).unwrap();
            self.placed.flush(&mut self.world).unwrap();
            self.world.shrink();
        }
    }
}

/// Every way of reaching an entity agrees with every other.
pub fn check_consistency(world: &World) {
    let all = Filter::new().include_disabled();
    let slots: HashSet<_> = world.entities().map(Entity::slot).collect();
    assert_eq!((slots.len(), world.entities().count()), (world.len(), world.len()));
    let rows = world.query::<(Entity, Option<&Pos>, Option<&Label>, Option<&Follows>)>().matching(&all);
    assert_eq!(rows.count(), world.len());
    for (entity, pos, label, follows) in rows {
        assert!(world.is_alive(entity));
        assert_eq!(pos.map(|pos| pos.0), world.get::<Pos>(entity).ok().map(|pos| pos.0));
        assert_eq!(label.map(|label| &label.0), world.get::<Label>(entity).ok().map(|label| &label.0));
        assert_eq!(follows.is_some(), world.has::<Follows>(entity));
        assert!(world.name(entity).is_none_or(|name| world.find(name).unwrap() == entity));
        assert!(world.children(entity).all(|child| world.is_alive(child) && world.parent(child) == Some(entity)));
        assert!(world.ancestors(entity).nth(world.len()).is_none(), "a cycle");
        assert!(label.is_some() || !world.has::<Parked>(entity), "a required component is missing");
        assert!(world.related::<Partner>().targets(entity).len() <= 1);
    }
    let carries = world.related::<Carries>();
    for (source, target, _) in carries.iter() {
        assert!(world.is_alive(source) && world.is_alive(target));
        assert!(carries.sources(target).any(|other| other == source) && !carries.reaches(target, source));
    }
}
