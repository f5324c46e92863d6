//! Parent and child links, against a plain model.

use crate::support::*;
use heddle_ecs::Error;
use heddle_ecs::prelude::*;
use heddle_tests::eager_schedule;

/// Each link as (child, parent), oldest first.
#[derive(Default)]
struct Model {
    alive: Vec<Entity>,
    links: Vec<(Entity, Entity)>,
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    SetParent(Entity, Entity),
    Detach(Entity),
    Despawn(Entity),
    DespawnTree(Entity),
}

impl Model {
    fn children(&self, entity: Entity) -> Vec<Entity> {
        self.links.iter().filter(|link| link.1 == entity).map(|link| link.0).collect()
    }

    fn ancestors(&self, entity: Entity) -> Vec<Entity> {
        let parent = self.links.iter().find(|link| link.0 == entity);
        parent.map_or(Vec::new(), |&(_, parent)| [vec![parent], self.ancestors(parent)].concat())
    }

    fn subtree(&self, entity: Entity) -> Vec<Entity> {
        [entity].into_iter().chain(self.children(entity).into_iter().flat_map(|child| self.subtree(child))).collect()
    }

    fn despawn(&mut self, doomed: &[Entity]) {
        self.alive.retain(|entity| !doomed.contains(entity));
        self.links.retain(|(child, parent)| !doomed.contains(child) && !doomed.contains(parent));
    }

    /// False if the edit must be refused.
    fn apply(&mut self, edit: Edit) -> bool {
        let (Edit::SetParent(entity, _) | Edit::Detach(entity) | Edit::Despawn(entity) | Edit::DespawnTree(entity)) =
            edit;
        match edit {
            _ if !self.alive.contains(&entity) => return false,
            Edit::SetParent(_, parent) if !self.alive.contains(&parent) || self.subtree(entity).contains(&parent) => {
                return false;
            }
            Edit::SetParent(_, parent) => {
                self.apply(Edit::Detach(entity));
                self.links.push((entity, parent));
            }
            Edit::Detach(_) => self.links.retain(|link| link.0 != entity),
            Edit::Despawn(_) => self.despawn(&[entity]),
            Edit::DespawnTree(_) => self.despawn(&self.subtree(entity)),
        }
        true
    }

    fn assert_describes(&self, world: &World, handles: &[Entity]) {
        for &entity in handles {
            assert_eq!(world.is_alive(entity), self.alive.contains(&entity));
            assert_eq!(world.parent(entity), self.ancestors(entity).first().copied());
            assert_eq!(Vec::from_iter(world.children(entity)), self.children(entity));
            assert_eq!(Vec::from_iter(world.ancestors(entity)), self.ancestors(entity));
            assert_eq!(Vec::from_iter(world.descendants(entity)), self.subtree(entity)[1..]);
        }
    }
}

/// Makes batches of random edits through `apply`, which tells how many it refused, reusing slots as it goes.
fn follows_the_model(mut apply: impl FnMut(&mut World, Vec<Edit>) -> usize) {
    let (mut world, mut model, mut handles, mut rng) = (World::new(), Model::default(), Vec::new(), Rng::from_seed(9));
    for _ in 0..300 {
        let newcomers = world.spawn_batch([(); 2]);
        model.alive.extend(&newcomers);
        handles.extend(newcomers);
        let recent = &handles[handles.len().saturating_sub(30)..];
        let edits = Vec::from_iter((0..12).map(|_| {
            let [entity, other] = [(); 2].map(|()| recent[rng.range(0..recent.len())]);
            match rng.range(0..30) {
                0 => Edit::DespawnTree(entity),
                1 => Edit::Despawn(entity),
                2 | 3 => Edit::Detach(entity),
                _ => Edit::SetParent(entity, other),
            }
        }));
        let refused = edits.iter().filter(|&&edit| !model.apply(edit)).count();
        assert_eq!(apply(&mut world, edits), refused);
        model.assert_describes(&world, recent);
    }
    model.assert_describes(&world, &handles);
}

macro_rules! perform {
    ($on:ident, $edit:expr) => {
        match $edit {
            Edit::SetParent(child, parent) => $on.set_parent(child, parent),
            Edit::Detach(entity) => $on.remove_parent(entity),
            Edit::Despawn(entity) => $on.despawn(entity),
            Edit::DespawnTree(entity) => $on.despawn_tree(entity),
        }
    };
}

#[test]
fn direct_edits_follow_the_model() {
    follows_the_model(|world, edits| edits.into_iter().filter(|&edit| perform!(world, edit).is_err()).count());
}

#[test]
fn recorded_edits_follow_the_model() -> Outcome {
    let mut schedule = eager_schedule(2);
    schedule
        .add(|edits: Res<Vec<Edit>>, mut commands: Commands| edits.iter().for_each(|&edit| perform!(commands, edit)))?;
    follows_the_model(|world, edits| {
        world.set_singleton(edits);
        schedule.tick(world, 1.0).unwrap();
        schedule.skipped_commands()
    });
    Ok(())
}

/// An entity cannot be its own parent, nor close a loop of three; a chain a million deep is despawned from its root.
#[test]
fn cycles_are_refused_and_depth_is_no_limit() -> Outcome {
    let mut world = World::new();
    let chain = world.spawn_batch((0..1_000_000).map(|_| ()));
    chain.windows(2).try_for_each(|pair| world.set_parent(pair[1], pair[0]))?;
    let links = |world: &World| [0, 1, 2].map(|n| (world.parent(chain[n]), Vec::from_iter(world.children(chain[n]))));
    let before = links(&world);
    for (child, parent) in [(1, 1), (0, 2)] {
        assert!(matches!(world.set_parent(chain[child], chain[parent]), Err(Error::HierarchyCycle { .. })));
        assert_eq!(links(&world), before);
    }
    world.despawn_tree(chain[0])?;
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn a_tree_is_despawned_children_first() -> Outcome {
    let (log, mut world) = (Log::default(), World::new());
    let nodes = world.spawn_batch((0..5).map(Hp));
    [(1, 0), (2, 0), (3, 1)]
        .into_iter()
        .try_for_each(|(child, parent)| world.set_parent(nodes[child], nodes[parent]))?;
    let inner = log.clone();
    let _watching = world.subscribe_component::<Hp>(move |_, event| inner.note(event.entity.slot().to_string()));
    world.despawn_tree(nodes[0])?;
    assert_eq!((log.take().as_str(), all(&world)), ("2 3 1 0", vec![Hp(4)]));
    Ok(())
}

#[test]
fn a_parallel_loop_links_deferred_children_in_row_order() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        let root = world.spawn(());
        world.spawn_batch((0..1000).map(Source));
        schedule.add(each(move |source: &Source, mut commands: Commands| {
            let child = commands.spawn(Echo(source.0));
            commands.set_parent(child, root);
        }))?;
        schedule.add(each(|entity: Entity, _: &Echo, entities: Entities, mut commands: Commands| {
            commands.insert(entity, Hp(entities.ancestors(entity).count() as u32));
        }))?;
        schedule.tick(&mut world, 1.0)?;
        assert!(world.children(root).map(|child| world.get::<Echo>(child).unwrap().0).eq(0..1000));
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(all::<Hp>(&world), [Hp(1); 1000]);
        Ok(())
    })
}

#[test]
fn propagation_hands_each_entity_its_parents_finished_item() -> Outcome {
    fn inherit(parent: Option<u32>, own: u32, old: u32) -> u32 {
        parent.unwrap_or(7).wrapping_mul(31).wrapping_add(own + old)
    }
    fn propagate(mut nodes: Query<(&Source, &mut Hp), Without<Sel>>) {
        nodes.par_propagate(|parent, (source, hp)| hp.0 = inherit(parent.map(|(_, hp)| hp.0), source.0, hp.0));
    }

    at_each_thread_count(|mut schedule| {
        let (mut world, mut rng) = (World::new(), Rng::from_seed(4));
        let mut nodes = world.spawn_batch((0..3000).map(|row| (Source(row), Hp(1))));
        // So that rows do not already come after their parents.
        rng.shuffle(&mut nodes);
        let mut model: Vec<Option<u32>> = Vec::new();
        for (index, &node) in nodes.iter().enumerate() {
            let parent = (index > 4).then(|| rng.range(0..index));
            parent.map_or(Ok(()), |parent| world.set_parent(node, nodes[parent]))?;
            let value = inherit(parent.and_then(|parent| model[parent]), world.get::<Source>(node)?.0, 1);
            let fate = rng.range(0..40);
            match fate {
                0 => world.insert(node, Sel)?,
                1 => world.set_enabled(node, false)?,
                2..10 => world.insert(node, Fly)?,
                _ => {}
            }
            model.push((fate > 1).then_some(value));
        }
        schedule.add(propagate)?;
        schedule.tick(&mut world, 1.0)?;
        for (&node, expected) in nodes.iter().zip(model) {
            assert_eq!(world.get::<Hp>(node)?.0, expected.unwrap_or(1));
        }
        Ok(())
    })
}
