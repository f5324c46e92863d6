fn two_mutable_lookups(world: &mut World, entity: Entity) {
    let first = world.get_mut::<Pos>(entity);
    drop((world.get_mut::<Pos>(entity), first)); //~ E0499
}

fn spawn_in_a_loop(world: &mut World) {
    for _ in world.query::<&Pos>() {
        world.spawn(Pos(0.0)); //~ E0502
    }
}

fn despawn_under_a_reference(world: &mut World, entity: Entity) {
    let pos = world.get::<Pos>(entity);
    drop((world.despawn(entity), pos)); //~ E0502
}

fn two_items_of_one_query(mut query: Query<&mut Pos>, entity: Entity) {
    let first = query.get_mut(entity);
    drop((query.get_mut(entity), first)); //~ E0499
}

fn read_inside_a_writing_loop(mut query: Query<&mut Pos>, entity: Entity) {
    query.par_for_each(|pos| pos.0 = query.get(entity).unwrap().0); //~ E0502
}

fn write_under_a_read_only_view(mut query: Query<&mut Pos>) {
    let view = query.read_only();
    drop((query.slices_mut(), view)); //~ E0502
}

fn use_beside_a_reborrow(mut query: Query<&mut Pos>) {
    let again = query.reborrow();
    drop((query.iter(), again)); //~ E0502
}

fn two_turns_at_once(mut turns: InTurn<(Query<&mut Pos>, Query<&Pos>)>) {
    let first = turns.first();
    drop((turns.second(), first)); //~ E0499
}

fn keep_a_packed_view(mut view: PackedMut<Dense>) {
    let shared = view.reborrow();
    drop((view.values_mut(), shared)); //~ E0502
}

fn write_through_a_shared_query(query: &Query<&mut Pos>) {
    query.iter().for_each(|pos| pos.0 = 1.0); //~ E0594
}

fn write_to_a_parent(mut query: Query<&mut Pos>) {
    query.par_propagate(|parent, _| parent.unwrap().0 = 1.0); //~ E0594
}

fn captured_write_in_a_parallel_loop(mut query: Query<&Pos>, mut all: Vec<f32>) {
    query.par_for_each(|pos| all.push(pos.0)); //~ E0596
}

fn tick_under_a_query(world: &mut World, schedule: &mut Schedule) {
    let query = world.query::<&Pos>();
    drop((schedule.tick(world, 1.0), query)); //~ E0502
}
