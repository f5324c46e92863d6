//! What follows a world from outside: a spectator that is fed with deltas, a mirror, and a look-only pass.

use super::types::*;
use super::{Failed, worlds};
use crate::program::PLAIN;
use heddle_ecs::prelude::*;
use heddle_ecs::rollback::Mirror;
use heddle_ecs::{Delta, Output, Pass, Snapshot};

pub struct Followers {
    sent: Snapshot,
    spectator: World,
    mirror: Mirror,
    view: World,
    pass: Pass<Vec<u64>>,
}

fn list_values(values: Query<&Value<0>>, mut list: Output<Vec<u64>>) {
    *list = values.iter().map(|value| value.0).collect();
}

impl Followers {
    pub fn new() -> Result<Self, Failed> {
        let mirror = Mirror::new(Filter::new().all_of::<Value<0>>()).component::<Value<0>>().component::<Value<3>>();
        let mut pass = Pass::new(Vec::new());
        pass.add(list_values)?;
        let (sent, mirror) = (World::new().snapshot(&REGISTRY)?, mirror.relation::<Weight<PLAIN>>());
        Ok(Self { sent, spectator: World::new(), mirror, view: World::new(), pass })
    }

    /// Brings each up to date, and panics unless it then agrees with `world`.
    pub fn follow(&mut self, world: &World) -> Result<(), Failed> {
        let bytes = self.sent.catch_up(world, &REGISTRY)?.to_bytes(&REGISTRY)?;
        self.spectator.apply_delta(&REGISTRY, &Delta::from_bytes(&REGISTRY, &bytes)?)?;
        assert!(worlds::facts(&self.spectator)? == worlds::facts(world)?, "the spectator differs");
        assert_eq!(self.spectator.state_hash(&REGISTRY)?, world.state_hash(&REGISTRY)?);

        self.pass.run(world)?;
        assert!(world.query::<&Value<0>>().iter().map(|value| &value.0).eq(self.pass.output()));

        self.mirror.sync(world, &mut self.view)?;
        self.check_view(world);
        Ok(())
    }

    fn check_view(&self, world: &World) {
        let twin_of = |entity| self.mirror.to_view(entity);
        let rows = world.query::<(Entity, &Value<0>, Option<&Value<3>>)>();
        assert_eq!(self.view.len(), rows.count());
        for (entity, value, packed) in rows {
            let twin = twin_of(entity).unwrap();
            assert!(self.view.get(twin).ok() == Some(value) && self.view.get(twin).ok() == packed);
            assert!(self.view.children(twin).eq(world.children(entity).filter_map(twin_of)));
        }
        let edges = world.related::<Weight<PLAIN>>();
        let expected = edges.iter().filter_map(|(from, to, weight)| Some((twin_of(from)?, twin_of(to)?, weight.0)));
        assert!(
            self.view.related::<Weight<PLAIN>>().iter().map(|(from, to, weight)| (from, to, weight.0)).eq(expected)
        );
    }
}
