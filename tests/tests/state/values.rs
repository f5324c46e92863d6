//! Values that serde makes hard to save, and types that change between a save and a load.

use crate::{FORMATS, fails_with};
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, MismatchKind, OnMismatch, OutsideReferences, Save, StateError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt::Debug;

trait Saved: Clone + Debug + Send + Sync + Serialize + DeserializeOwned + 'static {}
impl<T: Clone + Debug + Send + Sync + Serialize + DeserializeOwned + 'static> Saved for T {}

macro_rules! saved_types {
    ($($item:item)*) => { $(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)* };
}

fn registry<T: Saved>() -> Registry {
    let mut registry = Registry::new();
    registry.singleton::<T>("value").saved();
    registry
}

fn save<T: Saved>(value: T, format: Format) -> Result<Save, StateError> {
    let mut world = World::new();
    world.set_singleton(value);
    world.save(&registry::<T>(), format)
}

fn load<T: Saved>(save: &[u8]) -> Result<T, StateError> {
    let mut world = World::new();
    world.load(&registry::<T>(), save)?;
    Ok(world.singleton::<T>()?.clone())
}

/// The lines of the report on reading `save` as a `T`.
fn dropped<T: Saved>(save: &[u8]) -> Vec<String> {
    let merged = World::new().merge(&registry::<T>(), save).unwrap();
    assert!(merged.report().mismatches().all(|line| (line.kind(), line.name()) == (MismatchKind::Field, "value")));
    merged.report().mismatches().map(|line| line.to_string().split('`').nth(3).unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_loads_as<Old: Saved, New: Saved + PartialEq>(old: Old, new: New) {
    for format in FORMATS {
        assert_eq!(load::<New>(&save(old.clone(), format).unwrap()).unwrap(), new, "{format:?}");
    }
}

#[track_caller]
fn assert_refused<T: Saved>(value: T, words: &str) {
    for format in FORMATS {
        fails_with(save(value.clone(), format), "cannot save `value`");
        fails_with(save(value.clone(), format), words);
    }
}

/// A binary save whose value is `payload`, with a right checksum.
fn binary_with(payload: &[u8]) -> Vec<u8> {
    // A string of 64 KiB or more takes five bytes besides its text.
    let mut file = save("x".repeat(payload.len() - 5), Format::Binary).unwrap().into_bytes();
    file[36..][..payload.len()].copy_from_slice(payload);
    let checksum = xxhash_rust::xxh3::xxh3_64(&file[24..]);
    file[16..24].copy_from_slice(&checksum.to_le_bytes());
    file
}

fn json_with(payload: &str) -> Vec<u8> {
    let json = String::from_utf8(save("?".to_owned(), Format::Json).unwrap().into_bytes()).unwrap();
    json.replace("\"?\"", payload).into_bytes()
}

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

saved_types! {
    #[serde(tag = "kind")]
    enum Order { Attack { target: Entity, layers: Mask }, Wait { until: Option<u32> } }

    #[serde(untagged)]
    enum Aim { Unit(Entity), Number(u64) }

    struct Node { children: Vec<Node> }

    enum Expression { Zero, Negated(Box<Expression>) }
}

fn nested_nodes(depth: usize) -> Node {
    (0..depth).fold(Node { children: Vec::new() }, |child, _| Node { children: vec![child] })
}

/// Release 0.1 wrote the fixture, and could not load it.
#[test]
fn entities_in_tagged_and_untagged_enums_load_from_a_version_1_file() {
    let unit = World::new().spawn(());
    let value = (Order::Attack { target: unit, layers: Mask::new(6) }, Aim::Unit(unit), Aim::Number(5));
    let fixture = include_bytes!("../../fixtures/enums-v1.bin");
    assert_eq!(load::<(Order, Aim, Aim)>(fixture).unwrap(), value);
    assert_eq!(*save(value, Format::Binary).unwrap(), *fixture);
}

#[test]
fn the_version_2_fixtures_load() {
    type Hard = (Aim, Aim, Option<Option<u8>>, Option<()>);
    let value: Hard = (Aim::Unit(World::new().spawn(())), Aim::Number(1 << 32), Some(None), Some(()));
    let binary = include_bytes!("../../fixtures/explicit-v2.bin");
    let json = include_str!("../../fixtures/explicit-v2.json");
    assert_eq!(load::<Hard>(binary).unwrap(), value);
    assert_eq!(load::<Hard>(json.as_bytes()).unwrap(), value);
    assert!(binary[24] == 2 && json.contains("\"version\": 2"));
    assert_eq!(*save(value, Format::Binary).unwrap(), *binary);
}

#[test]
fn a_number_in_json_is_never_taken_for_an_entity() {
    assert_eq!(load::<Aim>(&json_with("4294967296")).unwrap(), Aim::Number(1 << 32));
    assert_eq!(serde_json::from_str::<Aim>("4294967296").unwrap(), Aim::Number(1 << 32));
}

#[test]
fn a_value_that_would_not_come_back_is_refused_with_the_cause() {
    saved_types! {
        #[serde(untagged)]
        enum Length { Metres(u32), Feet(u32) }

        #[serde(untagged)]
        enum Count { Small(u8), Large(u64) }
        struct Stock { items: Count }

        struct Forgetful { #[serde(skip_serializing_if = "Vec::is_empty")] path: Vec<u8> }

        enum Mode { Kept, #[serde(skip_deserializing)] Passing }

        #[serde(try_from = "u8")]
        struct Percent(u8);
        struct Load(Option<Percent>);
    }
    impl TryFrom<u8> for Percent {
        type Error = &'static str;
        fn try_from(value: u8) -> Result<Self, &'static str> {
            if value <= 100 { Ok(Self(value)) } else { Err("more than all") }
        }
    }
    assert_refused(Length::Feet(3), "would load as something else");
    assert_refused(Stock { items: Count::Large(3) }, "the field `items` would load as something else");
    assert_refused(vec![Forgetful { path: vec![1] }, Forgetful { path: vec![] }], "missing field `path`");
    assert_refused(vec![Mode::Kept, Mode::Passing], "unknown variant `Passing`");

    // The second save reaches no part of the type that the first did not.
    for format in FORMATS {
        let mut world = World::new();
        let registry = registry::<Load>();
        world.set_singleton(Load(Some(Percent(50))));
        world.save(&registry, format).unwrap();
        world.set_singleton(Load(Some(Percent(150))));
        fails_with(world.save(&registry, format), "more than all");
    }
}

#[test]
fn a_map_that_looks_like_the_mark_of_the_explicit_spelling_comes_back() {
    type Scores = std::collections::BTreeMap<String, u8>;
    for format in FORMATS {
        let mut world = World::new();
        let registry = registry::<Scores>();
        for key in ["plain", "$explicit"] {
            let scores = Scores::from([(key.to_owned(), 1)]);
            world.set_singleton(scores.clone());
            assert_eq!(load::<Scores>(&world.save(&registry, format).unwrap()).unwrap(), scores);
        }
    }
}

/// Reading every value back would make saving several times slower.
#[test]
fn plain_data_is_read_back_only_where_its_layout_is_new() {
    thread_local!(static READ: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    fn count_a_read() -> u8 {
        READ.set(READ.get() + 1);
        0
    }
    saved_types! {
        struct Hp(u32);
        struct Plain {
            hp: Option<Box<Hp>>,
            name: Box<str>,
            path: Vec<(Entity, [f32; 2])>,
            #[serde(skip, default = "count_a_read")]
            counted: u8,
        }
    }
    crate::components!(Plain);
    let mut registry = Registry::new();
    registry.component::<Plain>("plain").saved();
    let mut world = World::new();
    let path = vec![(Entity::NULL, [0.0; 2])];
    let plain = |n| Plain { hp: (n > 500).then(|| Hp(n).into()), name: "a".into(), path: path.clone(), counted: 0 };
    world.spawn_batch((0..1000).map(plain));
    for format in FORMATS {
        let reads = [(); 2].map(|()| world.save(&registry, format).map(|_| READ.take()).unwrap());
        assert_eq!(reads, [2, 0]);
    }
}

#[test]
fn a_none_is_not_mistaken_for_a_nan() {
    saved_types! {
        struct Link { next: Option<Box<Link>> }
        struct Cached { best: Option<u8>, #[serde(skip_deserializing)] cache: u32 }
    }
    let list = (1..200).fold(Link { next: None }, |next, _| Link { next: Some(Box::new(next)) });
    assert_loads_as(list.clone(), list);
    assert_loads_as(Cached { best: None, cache: 1000 }, Cached { best: None, cache: 0 });
    assert_eq!(dropped::<Cached>(&save(Cached { best: None, cache: 1000 }, Format::Json).unwrap()), ["cache"]);
}

#[test]
fn values_load_up_to_the_limit_of_depth_and_are_refused_beyond_it() {
    on_a_small_stack(|| {
        // Each node is a struct and a list.
        for depth in [23, 24, 64, 1023] {
            assert_loads_as(nested_nodes(depth), nested_nodes(depth));
        }
        assert_refused(nested_nodes(1024), "more than 2048 levels");
    });
}

#[test]
fn a_file_that_nests_without_end_is_an_error() {
    saved_types! { struct Chain(Option<Box<Chain>>); }
    on_a_small_stack(|| {
        let variants = binary_with(&[b"\x81\xa7Negated".repeat(120_000), b"\xa4Zero".to_vec()].concat());
        fails_with(load::<Expression>(&variants), "more than 2048 levels");
        let lists = binary_with(&[vec![0x91; 1 << 20], vec![0]].concat());
        fails_with(load::<Aim>(&lists), "more than 2048 levels");
        let json = json_with(&format!("{}\"Zero\"{}", "{\"Negated\":".repeat(100_000), "}".repeat(100_000)));
        fails_with(load::<Expression>(&json), "more than 2048 levels");
        fails_with(load::<Chain>(&json_with("1")), "more than 2048 levels");
    });
}

#[test]
fn structs_and_variants_load_after_gaining_a_first_or_second_field() {
    saved_types! {
        struct Tag;
        struct Hp(u32);
        struct Path(Vec<u32>);
        struct Armour(Hp);
        enum Stance { Idle, Guarding, Moving(u32) }

        struct NamedTag { #[serde(default)] level: u8, note: Option<String> }
        struct NewtypeTag(#[serde(default)] u8);
        struct TupleTag(#[serde(default)] u8, #[serde(default)] u8);
        struct NewHp(u32, #[serde(default)] u32);
        struct NewPath(Vec<u32>, #[serde(default)] u32);
        struct NewArmour(NewHp, #[serde(default)] u32);
        enum NewStance { Idle, Guarding { #[serde(default)] post: u8 }, Moving(u32, #[serde(default)] u32) }
        struct Demanding(u32, u32);
    }
    assert_loads_as(Tag, NamedTag { level: 0, note: None });
    assert_loads_as(Tag, NewtypeTag(0));
    assert_loads_as(Tag, TupleTag(0, 0));
    assert_loads_as(NamedTag { level: 1, note: None }, Tag);
    assert_loads_as(vec![Hp(7), Hp(8)], vec![NewHp(7, 0), NewHp(8, 0)]);
    assert_loads_as(vec![Path(vec![]), Path(vec![1, 2])], vec![NewPath(vec![], 0), NewPath(vec![1, 2], 0)]);
    assert_loads_as(Armour(Hp(7)), NewArmour(NewHp(7, 0), 0));
    assert_loads_as(
        [Stance::Idle, Stance::Guarding, Stance::Moving(3)],
        [NewStance::Idle, NewStance::Guarding { post: 0 }, NewStance::Moving(3, 0)],
    );
    for format in FORMATS {
        fails_with(load::<Demanding>(&save(Hp(7), format).unwrap()), "cannot load `value`");
        assert_eq!(dropped::<Tag>(&save(NamedTag { level: 1, note: None }, format).unwrap()), ["level", "note"]);
    }
}

#[test]
fn a_change_of_shape_that_reads_in_two_ways_is_an_error() {
    saved_types! {
        struct Pair(u32, #[serde(default)] u32);
        struct Outer(Pair, #[serde(default)] u32);
    }
    // It is either the two fields of `Pair`, or a `Pair` of one field and then the second field of `Outer`.
    fails_with(load::<Outer>(&json_with("[5, 7]")), "several ways");
}

#[test]
fn a_misspelt_field_is_reported_wherever_it_is() {
    saved_types! {
        struct Limits { #[serde(alias = "top")] max: Option<u32> }
        struct Unit { #[serde(flatten)] limits: Limits, order: Order }
    }
    assert_eq!(dropped::<Vec<Limits>>(&json_with(r#"[{"max": 1}, {"mxa": 2}, {"top": 3}]"#)), ["mxa"]);
    let misspelt = json_with(r#"{"mxa": 1, "order": {"kind": "Wait", "untli": 3}}"#);
    assert_eq!(dropped::<Unit>(&misspelt), ["mxa", "untli"]);
    assert!(dropped::<Unit>(&json_with(r#"{"top": 1, "order": {"kind": "Wait"}}"#)).is_empty());

    let mut world = World::new();
    fails_with(world.merge_checked(&registry::<Unit>(), &misspelt, OutsideReferences::Null, OnMismatch::Refuse), "mxa");
    assert!(world.singleton::<Unit>().is_err());
}

#[test]
fn a_comment_before_a_save_is_named_as_the_cause() {
    let file = [b"// the last level\n".to_vec(), json_with("1")].concat();
    fails_with(load::<u8>(&file), "remove the text before its first `{`");
}

#[test]
fn control_characters_from_a_file_are_escaped_in_errors() {
    let good = String::from_utf8(save(Expression::Zero, Format::Json).unwrap().into_bytes()).unwrap();
    for word in ["\"Zero\"", "\"value\",", "\"tables\"", "\"seed\""] {
        let file = good.replacen(word, &word.replacen('"', "\"\\u001b[2J\\n\\u202e", 1), 1);
        let message = load::<Expression>(file.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(r"\u{1b}[2J\n\u{202e}") && !message.contains(char::is_control), "{message:?}");
    }
    fails_with(Save::read("no\nsuch"), r"no\nsuch");
}
