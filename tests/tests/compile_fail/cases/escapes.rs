static KEPT: Mutex<Vec<&'static Pos>> = Mutex::new(Vec::new());

fn out_of_a_row() {
    each(|pos: &Pos| KEPT.lock().unwrap().push(pos)); //~ E0521
}

fn out_of_a_system(query: Query<&Pos>) {
    KEPT.lock().unwrap().extend(query); //~ E0521
}

fn into_a_local(query: Query<&Pos>, mut kept: Local<Vec<&'static Pos>>) {
    kept.extend(query); //~ E0521
}

fn into_a_command(pos: &Pos, mut commands: Commands) {
    commands.run(move |_| println!("{}", pos.0)); //~ E0521
}

fn a_system_that_asks_for_static(schedule: &mut Schedule) {
    fn borrow(query: Query<'_, &'static Pos>) {}
    fn keep(query: Query<'static, &'static Pos>) {}
    schedule.add(borrow);
    schedule.add(keep); //~ 'static
}

fn a_row_that_asks_for_static() {
    fn borrow(pos: &mut Pos) {}
    fn keep(pos: &'static mut Pos) {}
    each(borrow);
    each(keep); //~ 'static
}

fn out_of_a_fold(mut query: Query<&mut Pos>, scatter: &mut Scatter<()>) {
    let kept = Mutex::new(Vec::new());
    query.par_absorb(scatter, |pos, ()| kept.lock().unwrap().push(pos)); //~ E0521
}

fn out_of_a_level(mut query: Query<&mut Pos>) {
    let kept = Mutex::new(Vec::new());
    query.par_propagate(|_, pos| kept.lock().unwrap().push(pos)); //~ E0521
}

fn out_of_a_sort(world: &mut World) {
    world.sort_rows_by_key(|pos: &Pos| KEPT.lock().unwrap().push(pos)); //~ E0521
}

const OUT_OF_A_HOOK: ComponentHook<Pos> = |pos, _| KEPT.lock().unwrap().push(pos); //~ E0521

fn out_of_a_handler(world: &mut World) {
    world.subscribe(|_, pos: &Pos| KEPT.lock().unwrap().push(pos)); //~ E0521
}

fn past_the_world(world: World) {
    let items: Vec<_> = world.query::<&Pos>().into_iter().collect();
    drop(world); //~ E0505
    drop(items);
}

// Were a writer covariant, it could store a function that takes only `&'static u8` where any `&u8` is promised.
struct Callback<F>(F);
impl<F: Send + Sync + 'static> Component for Callback<F> {}
type General = Callback<for<'a> fn(&'a u8)>;
type Narrow = Callback<fn(&'static u8)>;

fn widen_a_query<'w>(query: Query<'w, &'static mut General>) -> Query<'w, &'static mut Narrow> {
    query //~ E0308
}

fn widen_a_view(view: PackedMut<General>) -> PackedMut<Narrow> {
    view //~ E0308
}
