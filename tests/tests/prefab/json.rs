//! Prefabs that a person typed.

use crate::{Feeds, Hp, Label, Refs, Tank, fails_with, label, one, registry, turret};
use heddle_ecs::prelude::*;
use heddle_ecs::{Prefab, StateError};

const TANK: &str = include_str!("../../fixtures/prefab-v1.json");

fn read(json: impl AsRef<[u8]>) -> Result<Prefab, StateError> {
    let registry = registry();
    Prefab::from_json(&registry, json, &[("turret", &turret(&registry))])
}

#[test]
fn the_version_1_fixture_is_read_as_any_editor_saves_it() {
    let windows = format!("\u{feff}{}", TANK.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [TANK.into(), TANK.replace("null", "{}").into_bytes(), windows.into_bytes(), utf16] {
        let prefab = read(file).unwrap();
        let mut world = World::new();
        let tank = world.instantiate(&prefab, ()).unwrap();
        let [hull, turret, barrel, radar] =
            ["hull", "turret", "turret/barrel", "radar"].map(|name| tank.part(name).unwrap());

        assert!(hull == tank.root() && world.has::<Tank>(hull) && world.descendants(hull).eq([turret, barrel, radar]));
        assert_eq!(world.get::<Refs>(hull).unwrap(), &Refs { one: Some(turret), many: vec![hull, barrel] });
        assert_eq!((world.get(turret).unwrap(), world.get(turret).unwrap()), (&Hp(40), &one(barrel)));
        let feeds = world.related::<Feeds>();
        assert!(feeds.edges_from(turret).map(|(target, data)| (target, data.rate)).eq([(barrel, 1), (hull, 3)]));
        assert_eq!((world.mask(radar).unwrap(), world.is_enabled(radar)), (Mask::new(2), false));
        assert_eq!(world.get::<Label>(radar).unwrap(), &label("Радар"));
    }
}

#[test]
fn a_root_that_names_a_prefab_is_a_variant_of_it() {
    let prefab = read(r#"{"prefab": "turret", "components": {"hp": 1}, "children": [{"name": "sight"}]}"#).unwrap();
    let mut world = World::new();
    let turret = world.instantiate(&prefab, ()).unwrap();
    assert!(world.children(turret.root()).eq(["barrel", "sight"].map(|name| turret.part(name).unwrap())));
    assert_eq!(world.get::<Hp>(turret.root()).unwrap(), &Hp(1));
}

#[test]
fn each_mistake_is_an_error_that_gives_its_line() {
    let second_edge = "3 } },\n{ \"type\": \"feeds\", \"target\": \"turret\", \"value\": { \"rate\": 3 } }]";
    for (right, wrong, line, words) in [
        ("heddle-prefab", "heddle-world", 2, "`format`"),
        ("\"name\": \"hull\"", "\"name\": 'hull'", 4, "double quotes"),
        ("\"name\": \"hull\"", "\"nmae\": \"hull\"", 4, "unknown field `nmae`"),
        ("\"hp\": 100", "\"hp\": \"100\"", 6, "in `hp`: invalid type: string"),
        ("\"hp\": 100", "\"hp\": -1", 6, "in `hp`"),
        ("100,", "NaN,", 6, "no NaN"),
        ("100,", "100, // full health", 6, "no comments"),
        ("\"tank\"", "\"hp\": 1, \"tank\"", 7, "`hp` twice"),
        ("\"tank\"", "\"tnak\\u001b\"", 7, "no component `tnak\\u{1b}`; it can use `hp`, `label`, `refs`, `tank`"),
        ("\"one\"", "\n\"oen\"", 9, "`refs` has no field `oen`"),
        ("\"turret/barrel\"", "\n\"barrel\"", 9, "no part is named `barrel`"),
        ("\"one\": \"turret\"", "\"one\": \"0v1\"", 8, "no part is named `0v1`"),
        ("\"prefab\": \"turret\"", "\"prefab\": \"gun\"", 13, "no prefab `gun`; it can use `turret`"),
        ("\"target\": \"hull\"", "\"target\": \"hul\"", 15, "no part is named `hul`"),
        (", \"value\": { \"rate\": 3 }", "", 15, "in `feeds`"),
        ("3 } }]", second_edge, 16, "acyclic"),
        ("3 } }]", "3 } }],", 16, "no comma after the last"),
        ("\"radar\"", "\"hull\"", 17, "two parts are named `hull`"),
        ("\"0x2\"", "2", 17, "a mask such as"),
        ("{ \"name\": \"radar\"", "[], { \"name\": \"radar\"", 17, "expected an entity"),
    ] {
        assert!(TANK.contains(right), "{right}");
        let file = TANK.replacen(right, wrong, 1);
        fails_with(read(&file), &format!("line {line}: "));
        fails_with(read(&file), words);
    }
    fails_with(read(TANK.replace("\"version\": 1", "\"version\": 2, \"new\": 1")), "format version 2");
    fails_with(read(b"{\n\"name\": \"caf\xe9\"}"), "line 2: it is not text; save it as UTF-8");
}

#[test]
fn a_file_that_is_cut_anywhere_is_an_error() {
    for end in 0..TANK.trim_end().len() {
        fails_with(read(&TANK.as_bytes()[..end]), "line ");
    }
}

#[test]
fn the_limits_of_depth_and_size_hold() {
    let nested = |levels: usize| format!("{}{{}}{}", "{\"children\": [".repeat(levels), "]}".repeat(levels));
    assert_eq!(read(nested(32)).unwrap().part_count(), 33);
    fails_with(read(nested(33)), "more than 32 levels");
    fails_with(read(nested(10_000)), "more than 32 levels");
    fails_with(read(" ".repeat((16 << 20) + 1)), "longer than 16 MiB");
    fails_with(read(format!("{{\"name\": \"{}\"}}", "n".repeat(257))), "longer than 256 bytes");

    // Each file nests the one before it 255 times.
    let registry = registry();
    let file = format!("{{\"children\": [{}]}}", ["{\"prefab\": \"inner\"}"; 255].join(","));
    let nest = |inner: &Prefab| Prefab::from_json(&registry, &file, &[("inner", inner)]);
    let twice = nest(&nest(&read("{}").unwrap()).unwrap()).unwrap();
    assert_eq!(twice.part_count(), 1 + 255 * 256);
    fails_with(nest(&twice), "more than 65536 entities");
}
