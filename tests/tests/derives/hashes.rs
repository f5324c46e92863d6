//! `#[derive(StateHash)]`, against the bytes that it should write.

use heddle_ecs::{StateHash, StateHasher, state_hash};
use xxhash_rust::xxh3::xxh3_64;

fn hash(value: &impl StateHash) -> u64 {
    let mut hasher = StateHasher::new();
    hasher.write(value);
    hasher.finish()
}

struct Cache;

#[derive(StateHash)]
struct Record<T, Unhashed> {
    id: u16,
    #[heddle(skip)]
    _cache: Unhashed,
    value: T,
}

#[derive(StateHash)]
enum Tree<T> {
    Empty,
    Leaf(T),
    Fork { left: Box<Tree<T>>, right: Box<Tree<T>> },
}

#[derive(StateHash)]
enum Never {}

#[test]
fn a_struct_writes_its_fields_in_order_except_the_skipped() {
    let record = Record { id: 0x0102, _cache: Cache, value: 9u8 };

    assert_eq!(hash(&record), xxh3_64(&[2, 1, 9]));
}

#[test]
fn an_enum_writes_the_place_of_its_variant_and_then_its_fields() {
    let tree = Tree::Fork { left: Box::new(Tree::Leaf(7u8)), right: Box::new(Tree::Empty) };

    assert_eq!(hash(&tree), xxh3_64(&[2, 0, 0, 0, 1, 0, 0, 0, 7, 0, 0, 0, 0]));
    assert_eq!(hash(&None::<Never>), xxh3_64(&[0]));
}

#[test]
fn moving_from_the_macro_to_the_derive_keeps_the_hash() {
    #[derive(StateHash)]
    enum Derived {
        Idle = 5,
        Busy = 9,
    }
    enum Listed {
        Idle = 5,
        Busy = 9,
    }
    state_hash!(
        enum Listed {
            Idle,
            Busy,
        }
    );

    assert_eq!(hash(&[Derived::Busy, Derived::Idle]), hash(&[Listed::Busy, Listed::Idle]));
}
