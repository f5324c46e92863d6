struct Shared(Rc<u8>);
impl Component for Shared {} //~ E0277 | Rc<u8> | Send

struct Unsynced(Cell<u8>);
impl Component for Unsynced {} //~ E0277 | Cell<u8> | Sync

fn values(world: &mut World, commands: &mut Commands, rc: Rc<u8>) {
    world.set_singleton(rc.clone()); //~ E0277 | Rc<u8>
    world.set_singleton(Cell::new(0)); //~ E0277 | Sync
    world.send(rc.clone()); //~ E0277 | Rc<u8>
    commands.send(Cell::new(0)); //~ E0277 | Sync
}

fn command(mut commands: Commands, rc: Rc<u8>) {
    commands.run(move |_| drop(rc)); //~ E0277 | Rc<u8>
}

fn handler(world: &mut World, rc: Rc<u8>) {
    world.subscribe(move |_, _: &u8| drop(rc.clone())); //~ E0277 | Rc<u8>
}

fn system(schedule: &mut Schedule, rc: Rc<u8>) {
    schedule.add(move || drop(rc.clone())); //~ E0277 | Send
}

fn row_system(cell: Cell<u8>) {
    each(move |_: &Pos| cell.set(1)); //~ E0277 | Sync
}

fn singleton_parameter(schedule: &mut Schedule) {
    schedule.add(|_: Res<Rc<u8>>| {}); //~ E0277 | NonSend
}

fn local_parameter(schedule: &mut Schedule) {
    schedule.add(|_: Local<Rc<u8>>| {}); //~ E0277 | Send
}

fn row_parameter() {
    each(|_: &Pos, _: NonSend<Rc<u8>>| {}); //~ E0277 | not a row system
}

fn loop_body(mut query: Query<&Pos>, cell: Cell<u8>) {
    query.par_for_each(|_| cell.set(1)); //~ E0277 | Cell<u8>
}

fn bound_singleton_in_a_loop(mut query: Query<&Pos>, rc: NonSend<Rc<u8>>) {
    query.par_for_each(|_| drop(rc.clone())); //~ E0277 | Rc<u8>
}

fn outer_commands_in_a_loop(mut query: Query<Entity>, mut commands: Commands) {
    query.par_for_each(|entity| commands.despawn(entity)); //~ E0596 | `commands`
}

fn collected(mut query: Query<&Pos>) {
    query.par_collect(&mut Vec::new(), |_| Some(Rc::new(0u8))); //~ E0277 | Rc<u8>
}

fn reduced(mut query: Query<&Pos>) {
    query.par_reduce(|_| Rc::new(0u8), |first, _| first); //~ E0277 | Rc<u8>
}

fn emitted(mut query: Query<&Pos>) {
    query.par_emit(&mut Scatter::<Rc<u8>>::new(), |_, _| {}); //~ E0277 | Rc<u8>
}

fn slice(threads: Parallel) {
    threads.for_each(&mut [Rc::new(0u8)], |_, _| {}); //~ E0277 | Rc<u8>
}
