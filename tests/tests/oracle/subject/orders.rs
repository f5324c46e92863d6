//! Records orders as commands.

use super::types::*;
use crate::program::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{DeferredEntity, Prefab, PrefabBuilder, State};
use std::sync::LazyLock;

static PREFAB: LazyLock<Prefab> = LazyLock::new(|| {
    let mut prefab = PrefabBuilder::new(&REGISTRY, (Value::<0>(DEFAULT_BITS), Value::<1>(DEFAULT_BITS))).unwrap();
    let root = prefab.root();
    let limb = prefab.add_child(root, "limb", Tag::<DEMANDING>).unwrap();
    let tip = prefab.add_child(limb, "tip", (Tag::<HOOKED>, Reference(limb))).unwrap();
    prefab.relate(root, tip, Weight::<PLAIN>(0.5)).unwrap();
    prefab.relate(tip, root, Weight::<CASCADING>(1.5)).unwrap();
    prefab.build().unwrap()
});

pub fn spawn(commands: &mut Commands, bundle: usize, bits: u64) -> DeferredEntity {
    match bundle {
        0 => commands.spawn((Value::<0>(bits), Value::<1>(bits))),
        1 => commands.spawn((Value::<3>(bits), Value::<2>(bits), Value::<1>(bits), Value::<0>(bits))),
        2 => commands.spawn((Value::<0>(bits), Value::<1>(bits), Value::<2>(bits), Tag::<TAG>)),
        3 => commands.spawn((Value::<2>(bits), Value::<3>(bits), Tag::<HOOKED>)),
        4 => commands.spawn(()),
        _ => commands.spawn((Value::<1>(bits), Value::<2>(bits), Tag::<DEMANDING>)),
    }
}

pub fn record(commands: &mut Commands, order: Order<Entity>) {
    match order {
        Order::Spawn { bundle, value } => _ = spawn(commands, bundle, value),
        Order::SpawnPair(value) => {
            let first = spawn(commands, 0, value);
            commands.spawn_with(first, |first| Value::<2>(first.to_raw()));
            commands.insert(first, Value::<3>(value));
        }
        Order::Insert(entity, kind, bits) => with_kind!(kind, T => commands.insert(entity, T::new(bits))),
        Order::Edit(entity, kind, bits) => {
            with_value!(kind, T => commands.edit(entity, move |value: &mut T| value.0 = mix(value.0, bits)))
        }
        Order::Remove(entity, kind) => with_kind!(kind, T => commands.remove::<T>(entity)),
        Order::Despawn(entity) => commands.despawn(entity),
        Order::Enable(entity, enabled) => commands.set_enabled(entity, enabled),
        Order::Mask(entity, mask) => commands.set_mask(entity, Mask::new(mask)),
        Order::Send { event, delay: 0 } => commands.send(Event(event)),
        Order::Send { event, delay } => commands.send_after(delay, Event(event)),
        Order::SpawnChild { parent, value } => _ = commands.spawn_child(parent, (Value::<0>(value), Value::<1>(value))),
        Order::SetParent { child, parent: Some(parent) } => commands.set_parent(child, parent),
        Order::SetParent { child, parent: None } => commands.remove_parent(child),
        Order::DespawnTree(entity) => commands.despawn_tree(entity),
        Order::Relate { tie, source, target, weight } => {
            with_tie!(tie, T => commands.relate(source, target, T { 0: weight }))
        }
        Order::Unrelate { tie, source, target } => with_tie!(tie, T => commands.unrelate::<T>(source, target)),
        Order::UnrelateSources { tie, target } => with_tie!(tie, T => commands.unrelate_sources::<T>(target)),
        Order::Instantiate(value) => _ = commands.instantiate(&PREFAB, Value::<0>(value)),
        Order::ChangePhase(PhaseChange::Set(next)) => commands.set_state(Phase(next)),
        Order::ChangePhase(PhaseChange::Push(next)) => commands.run(move |world| phases(world).push(Phase(next))),
        Order::ChangePhase(PhaseChange::Pop) => commands.run(|world| phases(world).pop()),
    }
}

fn phases(world: &mut World) -> &mut State<Phase> {
    world.singleton_mut().unwrap()
}
