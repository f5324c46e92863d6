//! Seeded random operations on a world and on the model, compared in ids, order, values and drops.

use crate::kinds::{AllPlain, Dense, Eventful, Kind, Mixed, Owning, Parts, for_kinds};
use crate::ledger;
use crate::model::{Id, Model, put};
use crate::survey::Survey;
use heddle_ecs::prelude::*;
use heddle_ecs::{Collector, CollectorOptions, Error, Subscription};

struct Trial {
    world: World,
    model: Model,
    rng: Rng,
    /// While there is one, operations are recorded in it.
    buffer: Option<CommandBuffer>,
    /// Handles that were alive lately.
    handles: Vec<Entity>,
    observers: Option<(Collector, Subscription)>,
}

/// Few keys, so that a sort must keep ties in order.
fn key(value: u32) -> u32 {
    value % 5
}

/// Calls a method that worlds and buffers share, given whether the model took it. What it refused is not recorded,
/// since that would end the flush.
macro_rules! perform {
    ($trial:ident, $accepted:expr, $method:ident($($argument:expr),*)) => {
        match (&mut $trial.buffer, $accepted) {
            (None, accepted) => assert_eq!($trial.world.$method($($argument),*).is_ok(), accepted),
            (Some(buffer), true) => buffer.$method($($argument),*).unwrap(),
            (Some(_), false) => {}
        }
    };
}

impl Trial {
    fn value(&mut self) -> u32 {
        self.rng.range(0..1 << 16)
    }

    fn target(&mut self) -> (Entity, Id) {
        let entity = self.handles[self.rng.range(0..self.handles.len())];
        (entity, (entity.slot(), entity.version()))
    }

    fn pick(&mut self, operations: &[fn(&mut Self)]) {
        operations[self.rng.range(0..operations.len())](self);
    }

    fn run(&mut self, operation: impl FnOnce(&mut World) + Send + 'static) {
        match &mut self.buffer {
            Some(buffer) => buffer.run(operation),
            None => operation(&mut self.world),
        }
    }

    fn operate(&mut self) {
        match self.rng.range(0..200) {
            0..10 => self.pick(&for_kinds!(spawn)),
            10..26 => self.pick(&[spawn::<AllPlain>, spawn::<Owning>, spawn::<Mixed>, spawn::<Eventful>]),
            26..60 => self.pick(&for_kinds!(insert)),
            60..75 => self.pick(&[insert::<AllPlain>, insert::<Owning>, insert::<Mixed>, insert::<Eventful>]),
            75..120 => self.pick(&for_kinds!(remove)),
            120..130 => self.pick(&for_kinds!(assign)),
            130..138 => self.pick(&for_kinds!(sort)),
            138..154 => self.pick(&[set_mask, set_enabled]),
            154..162 => self.pick(&[sort_dense, |trial| trial.run(World::shrink)]),
            162..198 => despawn(self),
            198 => self.toggle_observers(),
            _ => {
                self.model.clear();
                self.run(|world| world.clear().unwrap());
            }
        }
    }

    /// Observers take operations off their fast paths, and give columns marks.
    fn toggle_observers(&mut self) {
        let everything = CollectorOptions::new(Filter::new()).watch_all();
        self.observers = match self.observers {
            None => Some((self.world.collector(everything), self.world.subscribe_component::<Dense>(|_, _| {}))),
            Some(_) => None,
        };
    }

    fn round(&mut self) -> Result<(), Error> {
        self.buffer = self.rng.chance(0.5).then(CommandBuffer::new);
        (0..self.rng.range(1..12)).for_each(|_| self.operate());
        self.buffer.take().map_or(Ok(()), |mut buffer| buffer.flush(&mut self.world))?;

        let survey = Survey::of(&self.world);
        assert_eq!(survey, self.model.survey());
        assert_eq!(ledger::live(), survey.booked());
        if let Some((collector, _)) = &self.observers {
            let enabled = survey.rows.iter().filter(|row| row.enabled).count();
            assert_eq!(collector.flush(&mut self.world)?.members().len(), enabled);
        }
        self.handles.retain(|&entity| !self.world.is_alive(entity));
        self.handles.drain(..self.handles.len().saturating_sub(3));
        self.handles.extend(self.world.entities());
        Ok(())
    }
}

fn spawn<B: Parts>(trial: &mut Trial) {
    // Long runs take the bulk paths.
    let count = if trial.rng.chance(0.1) { trial.rng.range(0..20) } else { 1 };
    let values: Vec<_> = (0..count).map(|_| trial.value()).collect();
    values.iter().for_each(|&value| trial.model.spawn(B::TRAITS, value));
    match (&mut trial.buffer, &values[..]) {
        (Some(buffer), _) => buffer.spawn_batch(values.into_iter().map(B::new)),
        (None, &[value]) => trial.handles.push(trial.world.spawn(B::new(value))),
        (None, _) => trial.handles.extend(trial.world.spawn_batch(values.into_iter().map(B::new))),
    }
}

fn insert<B: Parts>(trial: &mut Trial) {
    let ((entity, id), value) = (trial.target(), trial.value());
    perform!(trial, trial.model.edit(id, |row| put(row, B::TRAITS, value)), insert(entity, B::new(value)));
}

fn remove<K: Kind>(trial: &mut Trial) {
    let ((entity, id), mut expected) = (trial.target(), None);
    trial.model.edit(id, |row| expected = row.values.remove(&K::TRAITS[0]));
    match &mut trial.buffer {
        Some(buffer) if expected.is_some() => buffer.remove::<K>(entity).unwrap(),
        Some(_) => {}
        None => assert_eq!(trial.world.remove::<K>(entity).ok().map(|kind| kind.value()), expected),
    }
}

fn assign<K: Kind>(trial: &mut Trial) {
    let ((entity, id), value) = (trial.target(), trial.value());
    if trial.model.has(id, K::TRAITS[0]) {
        trial.model.edit(id, |row| put(row, K::TRAITS, value));
        trial.run(move |world| *world.get_mut(entity).unwrap() = K::new(value));
    }
}

fn despawn(trial: &mut Trial) {
    let (entity, id) = trial.target();
    perform!(trial, trial.model.despawn(id), despawn(entity));
}

fn set_mask(trial: &mut Trial) {
    let ((entity, id), mask) = (trial.target(), [Mask::ALL, Mask::NONE, Mask::new(1)][trial.rng.range(0..3)]);
    perform!(trial, trial.model.edit(id, |row| row.mask = mask), set_mask(entity, mask));
}

fn set_enabled(trial: &mut Trial) {
    let ((entity, id), enabled) = (trial.target(), trial.rng.chance(0.5));
    perform!(trial, trial.model.edit(id, |row| row.enabled = enabled), set_enabled(entity, enabled));
}

fn sort<K: Kind>(trial: &mut Trial) {
    trial.model.sort_rows(K::TRAITS[0], key);
    trial.run(|world| world.sort_rows_by_key(|kind: &K| key(kind.value())));
}

fn sort_dense(trial: &mut Trial) {
    trial.model.sort_dense(key);
    trial.run(|world| world.sort_packed_by_key(|dense: &Dense| key(dense.value())));
}

/// After every few random operations, direct or recorded, the world is what the model says.
#[test]
fn storage_follows_the_model() {
    let (seeds, rounds) = if cfg!(miri) { (2, 10) } else { (12, 100) };
    for seed in 0..crate::setting("HEDDLE_STORAGE_SEEDS").unwrap_or(seeds) as u64 {
        println!("seed {seed}");
        let (world, model, rng) = (World::new(), Model::default(), Rng::from_seed(seed));
        let mut trial = Trial { world, model, rng, buffer: None, handles: vec![Entity::NULL], observers: None };
        if seed % 2 == 1 {
            trial.toggle_observers();
        }
        (0..rounds).for_each(|_| trial.round().unwrap());
        drop(trial);
        assert_eq!(ledger::live(), 0);
    }
}
