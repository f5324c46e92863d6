//! A small simulation that uses every kind of state, and a description of it that uses no hash or snapshot.
//!
//! The fixtures and golden hashes depend on all of this file.

use heddle_ecs::prelude::*;
use heddle_ecs::{Collected, Collector, state_hash};
use serde::{Deserialize, Serialize};
use std::fmt::Write;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pos {
    pub x: f32,
    pub y: f32,
}
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hp(pub u32);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label(pub String);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target(pub Entity);
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Burning(pub u8);
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit(pub u32);
/// What the systems saw in the latest tick.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Seen(pub String);
#[derive(Clone, Serialize, Deserialize)]
pub struct Spawner {
    pub spawned: u32,
}

crate::components!(Pos, Hp, Label, Target);
impl Component for Burning {
    const STORAGE: Storage = Storage::Packed;
}
state_hash!(Pos { x, y });
state_hash!(Hp(hp));
state_hash!(Label(text));
state_hash!(Target(entity));
state_hash!(Burning(heat));

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Pos>("pos").hashed().saved();
    registry.component::<Hp>("hp").hashed().saved();
    registry.component::<Label>("label").hashed().saved();
    registry.component::<Target>("target").hashed().saved();
    registry.component::<Burning>("burning").hashed().saved();
    registry.singleton::<Seen>("seen").hashed_by(|seen| seen.0.clone()).saved();
    registry.event::<Hit>("hit").hashed_by(|hit| hit.0).saved();
    registry.system::<Spawner>("spawner").hashed_by(|spawner| spawner.spawned).saved();
    registry
}

impl System for Spawner {
    type Params<'w> = Commands<'w>;

    const ON_AWAKE: Option<heddle_ecs::SetupHook<Self>> = Some(|spawner, mut commands| {
        spawner.spawned += 100;
        commands.spawn(Label("founder".to_owned()));
        Ok(())
    });

    fn update(&mut self, mut commands: Commands<'_>) -> SystemResult {
        self.spawned += 1;
        commands.spawn((Pos { x: self.spawned as f32, y: 0.1 }, Hp(self.spawned % 4 + 1)));
        Ok(())
    }
}

fn drift(pos: &mut Pos, mut rng: Rng, time: Time) {
    pos.x += rng.range(-1.0..1.0) * time.delta() + time.elapsed() as f32;
}

fn burn(entity: Entity, hp: &mut Hp, _: &Burning, mut commands: Commands) {
    hp.0 = hp.0.saturating_sub(1);
    commands.send(Hit(hp.0));
    if hp.0 == 0 {
        commands.despawn(entity);
    }
}

fn begin(mut seen: ResMut<Seen>) {
    seen.0.clear();
}

fn hear(mut hits: Events<Hit>, mut lost: Removed<Hp>, mut seen: ResMut<Seen>) {
    write!(seen.0, "hits {:?} lost {:?};", Vec::from_iter(hits.read()), Vec::from_iter(lost.read())).unwrap();
}

fn watch(changed: Query<Entity, Changed<Hp>>, added: Query<Entity, Added<Burning>>, mut seen: ResMut<Seen>) {
    write!(seen.0, "changed {:?} added {:?};", Vec::from_iter(changed.iter()), Vec::from_iter(added.iter())).unwrap();
}

fn collect(mut living: Collected<With<Hp>>, mut seen: ResMut<Seen>) {
    write!(seen.0, "{:?};", living.flush()).unwrap();
}

pub struct Sim {
    pub world: World,
    pub schedule: Schedule,
    pub collector: Collector,
}

impl Sim {
    pub fn new(threads: usize) -> Self {
        let (mut world, mut schedule) = (World::with_seed(7), heddle_tests::eager_schedule(threads));
        world.set_singleton(Seen::default());
        let every = |ticks| move |time: Time| time.tick().is_multiple_of(ticks);
        schedule.add(begin).unwrap();
        schedule.add(Spawner { spawned: 0 }).unwrap();
        schedule.add(Group::new("physics").fixed_step(0.25).add(each(drift)).add(each(burn))).unwrap();
        schedule.add(hear.run_if(every(3))).unwrap();
        schedule.add(hear.named("hear_rarely").run_if(every(5))).unwrap();
        schedule.add(watch.run_if(every(2))).unwrap();
        schedule.add(collect.run_if(every(4))).unwrap();
        Self { collector: world.collector(Filter::new().all_of::<Hp>()), world, schedule }
    }

    /// The simulation after `steps` steps of a fixed story.
    pub fn after(steps: u32) -> Self {
        let mut sim = Self::new(1);
        (0..steps).for_each(|step| sim.act((step * 7 % 20) as u8, step * 5 + step / 20));
        sim
    }

    pub fn tick(&mut self) {
        self.schedule.tick(&mut self.world, 0.375).unwrap();
    }

    /// One of 20 actions. Those that the world refuses do nothing.
    pub fn act(&mut self, action: u8, number: u32) {
        let world = &mut self.world;
        let pick = |number: u32| world.entities().nth(number as usize % world.len().max(1)).unwrap_or_default();
        let (a, b) = (pick(number), pick(number / 3 + 1));
        match action {
            0 => _ = world.spawn((Hp(number % 9 + 1), Label(format!("n°{number}")), Burning(number as u8))),
            1 => _ = world.spawn((Pos { x: 1.0 / (number + 3) as f32, y: -0.0 }, Target(a))),
            2 => _ = world.despawn(a),
            3 => _ = world.insert(a, Burning(number as u8)),
            4 => _ = world.remove::<Hp>(a),
            5 => _ = world.get_mut::<Hp>(a).map(|hp| hp.0 += 2),
            6 => _ = world.set_name(a, &format!("name {}", number % 7)),
            7 | 8 => _ = world.set_parent(a, b),
            9 => _ = world.set_mask(a, Mask::new(1 << (number % 2))),
            10 => _ = world.set_enabled(a, !world.is_enabled(a)),
            11 => world.send(Hit(number)).unwrap(),
            12 => _ = self.collector.flush(world),
            13 => world.sort_packed_by_key(|burning: &Burning| burning.0),
            14 => world.shrink(),
            15 => {
                let id = self.schedule.id_by_name(["physics", "hear", "watch"][number as usize % 3]).unwrap();
                self.schedule.set_enabled(id, !self.schedule.is_enabled(id)).unwrap();
            }
            _ => self.tick(),
        }
    }

    pub fn describe(&self) -> String {
        let (world, collection) = (describe(&self.world), self.collector.get(&self.world).unwrap());
        format!("{world}{collection:?} {}", self.schedule.system::<Spawner>().unwrap().spawned)
    }
}

pub fn describe(world: &World) -> String {
    let mut text = format!("{} {:?} {}\n", world.tick_count(), world.singleton::<Seen>().ok(), world.len());
    for e in world.entities() {
        let values = (world.get::<Pos>(e).ok(), world.get::<Hp>(e).ok(), world.get::<Label>(e).ok());
        let more = (world.get::<Target>(e).ok(), world.get::<Burning>(e).ok(), world.mask(e).ok(), world.is_enabled(e));
        let relations = (world.name(e), world.parent(e), Vec::from_iter(world.children(e)));
        writeln!(text, "{e} {values:?} {more:?} {relations:?}").unwrap();
    }
    text + &format!("{:?}\n", world.packed::<Burning>().values())
}
