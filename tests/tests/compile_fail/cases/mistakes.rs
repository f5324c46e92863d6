struct Plain(f32);

fn forgot_each(schedule: &mut Schedule) {
    fn travel(pos: &mut Pos, vel: &Vel) {}
    schedule.add(travel); //~ is not a system | wrap it in `each(..)`
}

fn forgot_component(world: &mut World, schedule: &mut Schedule) {
    world.spawn(Plain(0.0)); //~ `Plain` | impl Component for
    world.spawn((Pos(0.0), Plain(0.0))); //~ impl Component for
    schedule.add(each(|_: &mut Plain| {})); //~ impl Component for
}

fn forgot_component_in_a_query(_: Query<&Plain>) {} //~ add `impl Component for Plain {}`

fn forgot_the_reference(_: Query<Pos>) {} //~ a query takes `&T`, `&mut T`

fn forgot_the_reference_on_a_world(world: &World) {
    world.query::<Pos>(); //~ read as `&T`
}

fn forgot_the_tuple(_: Query<&Pos, &Vel>) {} //~ put them in one tuple

fn filter_among_the_data(_: Query<(&Pos, With<Vel>)>) {} //~ go in the second place

fn writes_a_singleton_in_a_row() {
    each(|_: &Pos, _: ResMut<Score>| {}); //~ cannot take `ResMut` | leave out `each`
}

fn takes_a_row_by_value() {
    each(|_: Pos| {}); //~ each argument must be `&T`, `&mut T`
}

fn writes_through_query(world: &mut World) {
    world.query::<&mut Pos>(); //~ use `query_mut`
    world.query::<(&Vel, &mut Pos)>(); //~ use `query_mut`
}

fn singleton_without_res(schedule: &mut Schedule) {
    schedule.add(|_: Query<&Pos>, _: &mut Score| {}); //~ singletons come in `Res<T>` or `ResMut<T>`
}

fn commands_by_reference(schedule: &mut Schedule) {
    schedule.add(|_: &mut Commands| {}); //~ by value
}

fn world_by_shared_reference(schedule: &mut Schedule) {
    schedule.add(|_: &World| {}); //~ `&mut World`
}

fn returns_a_value(schedule: &mut Schedule) {
    schedule.add(|query: Query<&Pos>| query.count()); //~ a system returns `()` or a `Result<(), E>`
}

fn condition_that_writes() {
    (|| {}).run_if(|_: ResMut<Score>| true); //~ returns `bool` and only reads
}

fn change_filter_outside_a_system(world: &World) {
    world.query::<&Pos>().filter::<Changed<Pos>>(); //~ use a collector
}

fn orders_against_a_bare_row_function() {
    fn travel(pos: &mut Pos) {}
    (|| {}).after(travel); //~ `each(function)`
}

fn tuple_of_systems(schedule: &mut Schedule) {
    schedule.add((|| {}, || {})); //~ `add_all`
}

fn thirteen(world: &mut World, schedule: &mut Schedule) {
    world.spawn(((), (), (), (), (), (), (), (), (), (), (), (), ())); //~ at most 12
    world.query::<((), (), (), (), (), (), (), (), (), (), (), (), ())>(); //~ at most 12
    schedule.add(|(), (), (), (), (), (), (), (), (), (), (), (), ()| {}); //~ at most 12
    each(|(), (), (), (), (), (), (), (), (), (), (), (), ()| {}); //~ at most 12
}

fn struct_as_a_bundle(world: &mut World) {
    struct Tank(Pos, Vel);
    world.spawn(Tank(Pos(0.0), Vel(0.0))); //~ add `#[derive(Bundle)]`
}

fn filter_after_a_condition() {
    each(|_: &mut Pos| {}).run_if(|| true).filter::<With<Vel>>(); //~ must come directly after `each(..)`
    each(|_: &mut Pos| {}).label("move").matching(Filter::new()); //~ must come directly after `each(..)`
}

fn settings_on_a_bare_row_function() {
    fn travel(pos: &mut Pos, vel: &Vel) {}
    travel.run_if(|| true); //~ wrap the function in `each(..)`
    (|_: Commands, _: Entity, _: &Pos| {}).after("input"); //~ wrap the function in `each(..)`
}

fn deferred_entity_in_a_component(mut commands: Commands) {
    #[derive(Component)]
    struct Follows(Entity);
    let leader = commands.spawn(Pos(0.0));
    commands.spawn(Follows(leader)); //~ expected `Entity` | use_spawn_with_or_insert_with
}

#[derive(Component)]
struct FollowsDeferred(Option<heddle_ecs::DeferredEntity>); //~ should hold an `Entity` | `commands.spawn_with`
