//! Value and spatial indexes, each against a plain scan of the world.

mod freshness;
mod spatial;
mod systems;
mod value;

use heddle_ecs::prelude::*;
use heddle_ecs::{Keyed, Located, PresenceFilter, Space, SpatialIndex, ValueIndex};
use serde::{Deserialize, Serialize};

/// Both kinds of index find it: by its number, and at a place that follows from its number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Spot<const PACKED: bool = false>(u32);

impl<const PACKED: bool> Component for Spot<PACKED> {
    const STORAGE: Storage = if PACKED { Storage::Packed } else { Storage::Table };
}

impl<const PACKED: bool> Keyed for Spot<PACKED> {
    type Key = u32;

    fn key(&self) -> u32 {
        self.0
    }
}

impl<const PACKED: bool> Located for Spot<PACKED> {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        [(self.0 % 10) as f32, (self.0 / 10) as f32]
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Red;
impl Component for Red {}

#[derive(Clone, Serialize, Deserialize)]
struct Hidden;
impl Component for Hidden {
    const STORAGE: Storage = Storage::Packed;
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Spot>("spot").hashed_by(|spot| spot.0).saved();
    registry.component::<Spot<true>>("packed spot").hashed_by(|spot| spot.0).saved();
    registry.component::<Red>("red").hashed_by(|_| ()).saved();
    registry.component::<Hidden>("hidden").hashed_by(|_| ()).saved();
    registry.singleton::<Space<Spot>>("space").hashed().saved();
    registry
}

/// Numbers with their holders, by number and then by handle.
type Listing = Vec<(u32, Entity)>;

fn listing<'a, const PACKED: bool>(rows: impl Iterator<Item = (Entity, &'a Spot<PACKED>)>) -> Listing {
    let mut listing: Vec<_> = rows.map(|(entity, spot)| (spot.0, entity)).collect();
    listing.sort();
    listing
}

/// Numbers stay below this.
const NUMBERS: u32 = 100;

fn by_key<const PACKED: bool, F>(index: &ValueIndex<Spot<PACKED>, F>) -> Listing {
    let listing: Listing = (0..NUMBERS).flat_map(|key| index.get(&key).map(move |entity| (key, entity))).collect();
    assert!(index.range(..).eq(listing.iter().map(|&(_, entity)| entity)));
    listing
}

fn by_place<const PACKED: bool, F>(index: &SpatialIndex<Spot<PACKED>, F>) -> Listing {
    let mut listing = Vec::new();
    for number in 0..NUMBERS {
        let here = Spot::<PACKED>(number).point();
        let found: Vec<_> = index.around(here).within(0.5).map(|found| found.entity).collect();
        assert_eq!(index.around(here).nearest_within(0.5).map(|found| found.entity), found.first().copied());
        listing.extend(found.into_iter().map(|entity| (number, entity)));
    }
    listing
}

/// Compares both of the world's indexes with a scan.
#[track_caller]
fn assert_fresh<const PACKED: bool, F: PresenceFilter>(world: &mut World, after: &str) {
    let scanned = listing(world.query::<(Entity, &Spot<PACKED>)>().filter::<F>().iter());
    assert_eq!(by_key(&world.value_index::<Spot<PACKED>, F>()), scanned, "by key, after {after}");
    assert_eq!(by_place(&world.spatial_index::<Spot<PACKED>, F>()), scanned, "by place, after {after}");
}
