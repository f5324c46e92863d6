//! The changes to a world that a system can ask for, and how it chooses among them.

use super::*;

/// What a system asks for, on entities of type `E`.
#[derive(Clone, Copy)]
pub enum Order<E> {
    Spawn {
        bundle: usize,
        value: u64,
    },
    /// Spawns an entity, then a second that holds the first's id, and then inserts on the first.
    SpawnPair(u64),
    Insert(E, Kind, u64),
    Edit(E, Kind, u64),
    Remove(E, Kind),
    Despawn(E),
    Enable(E, bool),
    Mask(E, u64),
    Send {
        event: u64,
        delay: u64,
    },
    SpawnChild {
        parent: E,
        value: u64,
    },
    SetParent {
        child: E,
        parent: Option<E>,
    },
    DespawnTree(E),
    Relate {
        tie: Tie,
        source: E,
        target: E,
        weight: f32,
    },
    Unrelate {
        tie: Tie,
        source: E,
        target: E,
    },
    UnrelateSources {
        tie: Tie,
        target: E,
    },
    /// Copies the prefab, with this value of kind 0 on its root.
    Instantiate(u64),
    ChangePhase(PhaseChange),
}

#[derive(Clone, Copy)]
pub enum PhaseChange {
    Set(u64),
    Push(u64),
    Pop,
}

/// How many numbers a script's menu chooses from.
pub const MENU_ITEMS: u8 = 20;

/// Many links and edges go to the first few founders, so that they form chains and cycles.
const HUBS: usize = 8;

impl Script {
    /// What the row of `own` records, if anything. `founders` are the first entities, some of which will be dead.
    pub fn order<E: Copy>(&self, value: u64, own: E, founders: &[E]) -> Option<Order<E>> {
        value.is_multiple_of(self.records_one_in).then(|| self.any_order(value, own, founders))
    }

    fn any_order<E: Copy>(&self, value: u64, own: E, founders: &[E]) -> Order<E> {
        let draw = |stream: u64| mix(value, stream);
        let hubs = &founders[..founders.len().min(HUBS)];
        let entity = pick(&[own, own, pick(founders, draw(0)), pick(hubs, draw(0))], draw(1));
        let other = pick(&[pick(founders, draw(4)), pick(hubs, draw(4))], draw(5));
        let detail = draw(3);
        let tie = detail as usize % TIES;
        match pick(&self.menu, draw(2)) {
            // One bundle a system, so that its spawns form runs.
            0 => Order::Spawn { bundle: (self.salt % BUNDLES.len() as u64) as usize, value },
            1 => Order::SpawnPair(value),
            2 => Order::Insert(entity, detail as usize % REFERENCE, value),
            3 => Order::Edit(entity, detail as usize % VALUE_KINDS, value),
            4 => Order::Remove(entity, detail as usize % KINDS),
            5 => Order::Despawn(entity),
            6 => Order::Enable(entity, detail.is_multiple_of(2)),
            7 => Order::Mask(entity, pick(&[1, 2, u64::MAX], detail)),
            8 => Order::Send { event: value, delay: pick(&[0, 0, 1, 2], detail) },
            9 => Order::SpawnChild { parent: entity, value },
            10 => Order::SetParent { child: entity, parent: Some(other) },
            11 => Order::SetParent { child: entity, parent: None },
            12 => Order::DespawnTree(entity),
            13 => Order::Unrelate { tie, source: entity, target: other },
            14 => Order::UnrelateSources { tie, target: other },
            15 => Order::Instantiate(value),
            16 => {
                let phase = draw(6) % PHASES;
                Order::ChangePhase(pick(&[PhaseChange::Set(phase), PhaseChange::Push(phase), PhaseChange::Pop], detail))
            }
            _ => Order::Relate { tie, source: entity, target: other, weight: float(value) },
        }
    }

    /// What a whole-world system does when `len` entities are alive.
    pub fn direct_orders<E: Copy>(&self, len: usize, founders: &[E]) -> [Order<E>; 3] {
        [0, 1, 2].map(|turn| self.value(turn, len as u64, 0)).map(|value| self.any_order(value, founders[0], founders))
    }
}

/// Gives a third of the founders the packed tag, so that it splits every table, and some of them links and edges.
pub fn decorations<E: Copy>(founders: &[E]) -> Vec<Order<E>> {
    let mut orders = Vec::new();
    for (number, &founder) in founders.iter().enumerate() {
        let earlier = founders[number / 3];
        if number % 3 == 0 {
            orders.push(Order::Insert(founder, HOOKED, 0));
        }
        if number % 4 == 1 {
            orders.push(Order::SetParent { child: founder, parent: Some(earlier) });
        }
        if number % 5 == 2 {
            let weight = float(number as u64);
            orders.push(Order::Relate { tie: number / 5 % TIES, source: founder, target: earlier, weight });
        }
    }
    orders
}
