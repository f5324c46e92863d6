//! A collector that is read on the bare world and, on every route but the direct one, by a system as well.

use super::{Log, Route, Way, sorted, tick};
use heddle_ecs::prelude::*;
use heddle_ecs::{Collected, Collection, Collector, CollectorOptions};

/// A copy of what a collector holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lists {
    pub members: Vec<Entity>,
    pub entered: Vec<Entity>,
    pub left: Vec<Entity>,
    pub changed: Vec<Entity>,
}

impl Lists {
    pub fn of(collection: &Collection) -> Self {
        assert!(collection.members().iter().all(|&member| collection.contains(member)));
        Self {
            members: collection.members().to_vec(),
            entered: collection.entered().to_vec(),
            left: collection.left().to_vec(),
            changed: collection.changed().to_vec(),
        }
    }

    /// These members, and three empty lists.
    pub fn quiet(members: &[Entity]) -> Self {
        Self { members: members.to_vec(), ..Self::default() }
    }

    pub fn sorted(self) -> Self {
        let Self { members, entered, left, changed } = self;
        Self { members: sorted(members), entered: sorted(entered), left: sorted(left), changed: sorted(changed) }
    }
}

/// The singleton that tells a [`reporter`] whether to flush.
pub struct Flush(pub bool);

/// A system that logs what its collector holds.
pub fn reporter(options: CollectorOptions, reports: Log<Lists>) -> heddle_ecs::SystemConfig {
    let report = move |mut collected: Collected, flush: Res<Flush>| {
        if flush.0 {
            collected.flush();
        }
        reports.push(Lists::of(&collected));
    };
    report.collecting(options)
}

pub struct Watch {
    bare: Collector,
    system: Option<(Schedule, Log<Lists>)>,
}

impl Watch {
    pub fn new(route: &Route, world: &mut World, options: impl Into<CollectorOptions>) -> Self {
        let options = options.into();
        let system = (route.way != Way::Direct).then(|| {
            let (mut schedule, reports) = (route.schedule(), Log::new());
            schedule.add(reporter(options.clone(), reports.clone())).unwrap();
            schedule.prepare(world).unwrap();
            (schedule, reports)
        });
        Self { bare: world.collector(options), system }
    }

    /// A collector whose first flush is behind it.
    pub fn settled(route: &Route, world: &mut World, options: impl Into<CollectorOptions>) -> Self {
        let mut watch = Self::new(route, world, options);
        watch.flush(world);
        watch
    }

    pub fn peek(&mut self, world: &mut World) -> Lists {
        let lists = Lists::of(self.bare.get(world).unwrap());
        self.confirm(world, lists, Flush(false))
    }

    pub fn flush(&mut self, world: &mut World) -> Lists {
        let lists = Lists::of(self.bare.flush(world).unwrap());
        self.confirm(world, lists, Flush(true))
    }

    fn confirm(&mut self, world: &mut World, lists: Lists, flush: Flush) -> Lists {
        if let Some((schedule, reports)) = &mut self.system {
            world.set_singleton(flush);
            tick(schedule, world);
            assert_eq!(
                reports.take(),
                std::slice::from_ref(&lists),
                "the system's collector differs from the bare one"
            );
        }
        lists.sorted()
    }
}
