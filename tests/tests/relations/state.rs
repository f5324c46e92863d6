//! Edges in snapshots, hashes, diffs, saves and merges.

use crate::*;
use heddle_ecs::{Format, HasTarget};

/// A holder whose sources, in three tables, are C, B and A, after A was removed and added again.
fn holder_of_three() -> (World, Entity, [Entity; 3]) {
    let mut world = World::new();
    let [a, b, c, holder] = [world.spawn(Hp(1)), world.spawn(Ammo(2)), world.spawn((Hp(3), Ammo(3))), world.spawn(())];
    world.relate_batch([(c, holder, MemberOf(3)), (a, holder, MemberOf(0)), (b, holder, MemberOf(2))]).unwrap();
    world.unrelate::<MemberOf>(a, holder).unwrap();
    world.relate(a, holder, MemberOf(1)).unwrap();
    (world, holder, [c, b, a])
}

#[track_caller]
fn assert_holds(world: &World, holder: Entity, [c, b, a]: [Entity; 3]) {
    let members = Vec::from_iter(world.related::<MemberOf>().edges_to(holder).map(|(member, data)| (member, data.0)));
    assert_eq!(members, [(c, 3), (b, 2), (a, 1)]);
    assert!(world.query::<Entity>().filter::<HasTarget<MemberOf>>().contains(b));
}

#[test]
fn the_order_of_edges_survives_restores_loads_and_merges() {
    let registry = registry();
    let (mut world, holder, members) = holder_of_three();
    let hash = world.state_hash(&registry).unwrap();
    let snapshot = world.snapshot(&registry).unwrap();
    let mut other = World::new();
    other.restore(&registry, &snapshot.clone()).unwrap();
    assert_holds(&other, holder, members);

    for format in [Format::Binary, Format::Json] {
        let mut loaded = World::new();
        let whole = world.save(&registry, format).unwrap();
        loaded.load(&registry, &whole).unwrap();
        assert_holds(&loaded, holder, members);
        assert_eq!(loaded.state_hash(&registry).unwrap(), hash);

        let part = world.save_entities(&registry, &[members[2], holder, members[0], members[1]], format).unwrap();
        for save in [whole, part] {
            let merged = loaded.merge(&registry, &save).unwrap();
            assert_holds(&loaded, merged.get(holder).unwrap(), members.map(|member| merged.get(member).unwrap()));
        }
    }

    world.despawn(members[1]).unwrap();
    world.relate(members[0], members[2], Likes(0)).unwrap();
    world.restore(&registry, &snapshot).unwrap();
    world.shrink();
    assert_holds(&world, holder, members);
    assert_eq!(world.state_hash(&registry).unwrap(), hash);
}

#[test]
fn another_order_or_value_gives_another_hash_and_the_diff_names_the_relation() {
    let registry = registry();
    let (world, holder, [c, b, _]) = holder_of_three();

    let (mut reordered, ..) = holder_of_three();
    reordered.unrelate::<MemberOf>(c, holder).unwrap();
    reordered.relate(c, holder, MemberOf(3)).unwrap();
    let difference = world.diff(&reordered, &registry).unwrap().unwrap();
    assert_eq!(difference.to_string(), "the `MemberOf` edges were made in another order");

    let (mut edited, ..) = holder_of_three();
    edited.related_mut::<MemberOf>().get_mut(b, holder).unwrap().0 += 1;
    let difference = world.diff(&edited, &registry).unwrap().unwrap();
    assert_eq!((difference.entity(), difference.type_name()), (Some(b), Some("MemberOf")));
}

#[test]
fn a_relation_with_no_edges_leaves_no_trace() {
    let mut plain_registry = Registry::new();
    plain_registry.component::<Hp>("hp").hashed().saved();
    let [mut plain, mut used] = [World::new(), World::new()];
    spawn::<2>(&mut plain);
    let [a, b] = spawn(&mut used);
    used.relate(a, b, Likes(0)).unwrap();
    used.unrelate::<Likes>(a, b).unwrap();

    for registry in [&plain_registry, &registry()] {
        assert_eq!(used.state_hash(registry).unwrap(), plain.state_hash(&plain_registry).unwrap());
        let saves = [used.save(registry, Format::Binary), plain.save(&plain_registry, Format::Binary)];
        let [used, plain] = saves.map(|save| save.unwrap().into_bytes());
        assert_eq!(used, plain);
    }
}

#[test]
fn a_relation_that_the_registry_does_not_cover_is_named() {
    let mut world = World::new();
    let [a, b] = [world.spawn(()), world.spawn(())];
    world.relate(a, b, Likes(0)).unwrap();
    let mut partial = Registry::new();
    fails_with(
        world.snapshot(&partial),
        "the relation `Likes` is not in the registry; add it with `Registry::relation`",
    );
    fails_with(world.save_entities(&partial, &[a, b], Format::Binary), "the relation `Likes`");
    fails_with(World::new().load(&partial, &world.save(&registry(), Format::Binary).unwrap()), "the relation `Likes`");

    partial.relation::<Likes>("likes");
    fails_with(world.state_hash(&partial), "cannot hash `Likes`");
    fails_with(world.save(&partial, Format::Binary), "cannot save `Likes`");
}

#[test]
fn a_restore_keeps_left_out_edges_between_those_still_alive() {
    let mut registry = Registry::new();
    registry.leave_out::<Likes>();
    let mut world = World::new();
    let [a, b] = [world.spawn(()), world.spawn(())];
    let snapshot = world.snapshot(&registry).unwrap();
    let later = world.spawn(());
    world.relate_batch([(later, a, Likes(1)), (a, b, Likes(2)), (b, later, Likes(3))]).unwrap();

    world.restore(&registry, &snapshot).unwrap();

    assert_eq!(edges::<Likes>(&world), [(a, b, 2)]);
    assert!(world.query::<Entity>().filter::<HasTarget<Likes>>().iter().eq([a]));
}

#[test]
fn a_merge_remaps_entities_in_the_data_and_leaves_out_edges_to_outsiders() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Owes {
        witness: Entity,
    }
    impl Relation for Owes {}
    let mut registry = registry();
    registry.relation::<Owes>("owes").saved();
    let mut world = World::new();
    let [a, b, witness, outsider] = spawn(&mut world);
    world.relate_batch([(a, outsider), (a, b), (outsider, b)].map(|(from, to)| (from, to, Owes { witness }))).unwrap();
    world.relate(b, a, Knows(5)).unwrap();

    let save = world.save_entities(&registry, &[a, b, witness], Format::Binary).unwrap();
    let merged = world.merge(&registry, &save).unwrap();

    let [new_a, new_b, new_witness] = [a, b, witness].map(|saved| merged.get(saved).unwrap());
    let owes = world.related::<Owes>();
    assert_eq!(Vec::from_iter(owes.edges_from(new_a).map(|(to, debt)| (to, debt.witness))), [(new_b, new_witness)]);
    assert_eq!(owes.len(), 4);
    assert_eq!(edges::<Knows>(&world), [(b, a, 5), (new_b, new_a, 5)]);
}

#[test]
fn a_file_whose_edges_break_the_rules_is_refused() {
    use serde_json::{Value, json};
    let registry = registry();
    let mut world = World::new();
    let [a, b, c] = spawn(&mut world);
    world.relate_batch([(a, b, Likes(0)), (b, c, Likes(0)), (a, c, Likes(0))]).unwrap();
    let good: Value = serde_json::from_slice(&world.save(&registry, Format::Json).unwrap()).unwrap();
    let list = |name: &str, edges: &[(Entity, Entity)]| json!({ "type": name, "edges": edges, "values": vec![0; edges.len()] });
    let stale = serde_json::from_str("\"1v2\"").unwrap();
    let cases = [
        (json!([list("Likes", &[(a, b), (a, b)])]), "listed twice"),
        (json!([list("Knows", &[(a, b), (b, a)])]), "listed twice"),
        (json!([list("Likes", &[(a, b)]), list("Likes", &[(b, a)])]), "listed twice"),
        (json!([list("Likes", &[(a, stale)])]), "not alive"),
        (json!([list("Likes", &[(Entity::NULL, a)])]), "not alive"),
        (json!([list("MemberOf", &[(a, b), (a, c)])]), "allows one"),
        (json!([list("Married", &[(a, b), (c, b)])]), "allows one"),
        (json!([list("After", &[(a, b), (b, c), (c, b)])]), "acyclic"),
        (json!([list("After", &[(a, a)])]), "acyclic"),
        (json!([list("Wired", &[(a, b), (b, c), (a, c)])]), "acyclic"),
        (json!([list("Wired", &[(a, b), (b, b)])]), "acyclic"),
        (json!([{ "type": "Likes", "edges": [(a, b)], "values": [] }]), "1 edges but 0 values"),
    ];
    let hash = world.state_hash(&registry).unwrap();
    for (relations, words) in cases {
        let mut bad = good.clone();
        bad["relations"] = relations;
        let bytes = serde_json::to_vec(&bad).unwrap();
        fails_with(world.load(&registry, &bytes), words);
        fails_with(world.merge(&registry, &bytes), words);
        assert_eq!(world.state_hash(&registry).unwrap(), hash);
    }
}

/// The fixtures hold `holder_of_three`, with a symmetric edge between its first two members, as version 2 wrote it.
#[test]
fn the_version_2_fixtures_load() {
    let registry = registry();
    let (mut world, holder, members) = holder_of_three();
    world.relate(members[0], members[1], Knows(9)).unwrap();
    for file in
        [&include_bytes!("../../fixtures/relations-v2.bin")[..], include_bytes!("../../fixtures/relations-v2.json")]
    {
        let mut loaded = World::new();
        loaded.load(&registry, file).unwrap();
        assert_holds(&loaded, holder, members);
        assert_eq!(loaded.related::<Knows>().get(members[1], members[0]), Some(&Knows(9)));
        assert_eq!(loaded.diff(&world, &registry).unwrap(), None);
        // This pins how edges are hashed, which peers of different releases must agree on.
        assert_eq!(loaded.state_hash(&registry).unwrap(), 0xd6b0_23f0_bc21_7871);
    }
}
