use heddle_ecs::{Bundle, QueryData, StateHash, SystemParam};

struct Plain;

#[derive(Component)]
#[heddle(sparse)] //~ unknown option `sparse` | `packed`
struct Misspelt;

#[derive(Component)]
#[heddle(name = "a")]
#[heddle(name = "b")] //~ `name` is given twice
struct Twice;

#[derive(Component, Clone)]
#[heddle(hashed, unhashed)] //~ both `hashed` and `unhashed`
struct Undecided;

#[derive(Component)]
struct OnAField(
    #[heddle(packed)] u32, //~ other options go above the type
);

#[derive(Component)]
struct Borrows<'a>(&'a str); //~ a component cannot borrow

#[derive(Component)]
struct Shared(Rc<u32>); //~ cannot be sent between threads

#[derive(Component, Clone)]
#[heddle(hashed)] //~ cannot be part of a state hash
struct NotHashable;

#[derive(Component, Clone)]
#[heddle(saved)] //~ cannot be `saved` | `#[derive(Serialize, Deserialize)]`
struct NotSavable;

#[derive(Component)]
#[heddle(name = "unique")]
struct NotClone; //~ Clone

#[derive(Component)]
#[heddle(requires(
    Plain, //~ `Plain` is not a component
    Pos, //~ Default
    Vel = 1.0, //~ E0308
    Score(1), //~ `Score` is not a component
))]
struct Needy;

#[derive(Component)]
#[heddle(on_create = || {})] //~ E0593
struct Hooked;

#[derive(Bundle)]
struct Tank {
    pos: Pos,
    armour: Plain, //~ `Plain` is neither a component nor a bundle
}

#[derive(Bundle)]
enum Either { //~ only for a struct
    Left(Pos),
}

#[derive(Bundle)]
#[heddle(packed)] //~ an option of `Component`, not of `Bundle`
struct PackedBundle(Pos);

#[derive(StateHash)]
struct Record {
    id: u32,
    cache: Plain, //~ `Plain` cannot be part of a state hash
}

// The struct that the derive adds for reading repeats the errors.
#[derive(QueryData)] //~ `Plain` | `Vel`
struct Mover<'w> {
    pos: &'w mut Pos,
    armour: &'w Plain, //~ `Plain` is not a component
    vel: Vel, //~ `Vel` is not something a query can fetch
}

#[derive(SystemParam)]
struct Arena<'w> {
    time: Time,
    score: &'w Score, //~ is not a system parameter
}

fn adds_what_is_not_clone(registry: &mut Registry) {
    #[derive(Component)]
    struct Unique;
    registry.add::<Unique>(); //~ Clone
    registry.add::<Pos>(); //~ does not say how it enters a registry
}

// A struct that writes cannot claim to only read.
#[derive(heddle_ecs::QueryData)]
struct Writes<'w>(&'w mut Pos);
impl heddle_ecs::ReadOnlyData for Writes<'_> {} //~ E0119

#[derive(heddle_ecs::SystemParam)]
struct Changes<'w>(ResMut<'w, Score>);
impl heddle_ecs::ReadOnlyParam for Changes<'_> {} //~ E0119
