//! Schelling's segregation model: an agent with too few neighbours like itself moves to a random empty cell.

use heddle_ecs::sim::{Cell, Grid, Neighbourhood::Moore};
use heddle_ecs::{StateHash, prelude::*};

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Rules {
    pub side: u16,
    pub agents: u32,
    pub radius: u32,
    pub wanted_alike: usize,
    pub steps: u32,
}

pub const SMALL: Rules = Rules { side: 40, agents: 1000, radius: 1, wanted_alike: 3, steps: 20 };
pub const LARGE: Rules = Rules { side: 100, agents: 8000, radius: 2, wanted_alike: 8, steps: 20 };
pub const HUGE: Rules = Rules { side: 1000, agents: 800_000, ..LARGE };

#[derive(Component, Clone, Copy, Debug, PartialEq, StateHash)]
enum Kind {
    Red,
    Blue,
}

type Town = Grid<Option<Kind>>;

#[derive(Clone, Debug, StateHash)]
struct Moves(usize);

pub fn build(rules: Rules, world: &mut World, schedule: &mut Schedule) -> SystemResult {
    let mut rng = Rng::from_seed(world.seed());
    let mut town = Town::walled(rules.side.into(), rules.side.into(), None);
    for kind in [Kind::Red, Kind::Blue].into_iter().cycle().take(rules.agents as usize) {
        let home = town.random_empty_cell(&mut rng).ok_or("there are more agents than cells")?;
        town[home] = Some(kind);
        world.spawn((kind, home));
    }
    world.set_singleton(town);
    world.set_singleton(rules);
    world.set_singleton(Moves(0));
    schedule.add(relocate)?;
    Ok(())
}

fn relocate(
    mut agents: Query<(&Kind, &mut Cell)>,
    (mut town, mut moves): (ResMut<Town>, ResMut<Moves>),
    rules: Res<Rules>,
    mut rng: Rng,
) {
    moves.0 = 0;
    for (&kind, home) in agents.in_random_order(&mut rng) {
        let alike = town.count_around(*home, Moore(rules.radius), |&other| other == Some(kind));
        if alike < rules.wanted_alike
            && let Some(empty) = town.random_empty_cell(&mut rng)
        {
            town[empty] = town[*home].take();
            *home = empty;
            moves.0 += 1;
        }
    }
}

pub fn census(world: &World) -> [(&'static str, usize); 1] {
    [("moves", world.singleton::<Moves>().map_or(0, |moves| moves.0))]
}

pub fn register(registry: &mut Registry) {
    registry.component::<Kind>("kind").hashed().shown();
    registry.component::<Cell>("cell").hashed().saved();
    registry.singleton::<Town>("town").hashed();
    registry.singleton::<Moves>("moves").hashed().shown();
    registry.singleton::<Rules>("rules").unhashed().saved();
}
