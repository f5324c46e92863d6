#!/bin/bash
# Times clean builds of one small program on Heddle, bevy_ecs and hecs, each with its default features, and counts
# the crates that each brings. It needs bash 5 and an idle machine. docs/performance.md has the figures.
set -euo pipefail
export LC_ALL=C CARGO_INCREMENTAL=0
unset CARGO_TARGET_DIR RUSTC_WRAPPER
cd "$(dirname "$0")"
benches=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The least time of REPEATS clean builds with these flags, in seconds.
fastest() {
    for _ in $(seq "${REPEATS:-2}"); do
        rm -rf target
        began=$EPOCHREALTIME
        cargo build --quiet --offline "$@" || exit
        awk "BEGIN { printf \"%.1f\n\", $EPOCHREALTIME - $began }"
    done | sort -n | sed -n 1p
}

# measure NAME REQUIREMENT, with the program on standard input.
measure() {
    mkdir -p "$scratch/$1/src"
    cd "$scratch/$1"
    cat >src/main.rs
    printf '[package]\nname = "hello"\nedition = "2024"\n\n[dependencies]\n%s = %s\n' "$1" "$2" >Cargo.toml
    # For the benchmark's versions.
    cp "$benches/Cargo.lock" .
    cargo fetch --quiet
    crates=$(cargo tree --edges normal,build --prefix none | awk '$1 != "hello" { print $1, $2 }' | sort -u | wc -l)
    debug=$(fastest)
    release=$(fastest --release)
    [[ $(target/release/hello) == 1 ]]
    printf '%s\t%s\t%s\t%s\n' "$1" "$crates" "$debug" "$release"
}

printf 'library\tcrates\tdebug_s\trelease_s\n'

measure heddle-ecs "{ path = '$benches/../runtime' }" <<'EOF'
use heddle_ecs::prelude::*;
struct Pos(f32);
impl Component for Pos {}
fn main() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let entity = world.spawn(Pos(0.0));
    schedule.add(each(|pos: &mut Pos| pos.0 += 1.0)).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    println!("{}", world.get::<Pos>(entity).unwrap().0);
}
EOF

measure bevy_ecs '"0.20"' <<'EOF'
use bevy_ecs::prelude::*;
#[derive(Component)]
struct Pos(f32);
fn main() {
    let (mut world, mut schedule) = (World::new(), Schedule::default());
    let entity = world.spawn(Pos(0.0)).id();
    schedule.add_systems(|mut all: Query<&mut Pos>| all.iter_mut().for_each(|mut pos| pos.0 += 1.0));
    schedule.run(&mut world);
    println!("{}", world.get::<Pos>(entity).unwrap().0);
}
EOF

measure hecs '"0.11"' <<'EOF'
struct Pos(f32);
fn main() {
    let mut world = hecs::World::new();
    let entity = world.spawn((Pos(0.0),));
    world.query_mut::<&mut Pos>().into_iter().for_each(|pos| pos.0 += 1.0);
    println!("{}", world.get::<&Pos>(entity).unwrap().0);
}
EOF
