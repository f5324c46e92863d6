#!/bin/bash
# Times the `melt` program beside LAMMPS with its OPT package, on one core and on two, and prints steps a second.
# Both run the standard Lennard-Jones benchmark: 32,000 atoms for 100 steps, with lists rebuilt every 20.
# It needs `lmp` and `mpirun`, which Debian's package `lammps` installs. ROUNDS says how many runs each gets.
set -euo pipefail
cd "$(dirname "$0")/.."
rounds=${ROUNDS:-5}

for program in lmp mpirun; do
  command -v "$program" >/dev/null || { echo "error: $program is missing; install LAMMPS" >&2; exit 2; }
done
cargo build --release --quiet --bin melt
melt=${CARGO_TARGET_DIR:-target}/release/melt

input=$(mktemp)
trap 'rm -f "$input"' EXIT
cat >"$input" <<'END'
units lj
atom_style atomic
lattice fcc 0.8442
region box block 0 20 0 20 0 20
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neighbor 0.3 bin
neigh_modify delay 0 every 20 check no
fix 1 all nve
run 100
END

heddle() {
  "$melt" --threads "$1" | awk '$1 == "steps_per_second" { print $2 }'
}

lammps() {
  OMP_NUM_THREADS=1 mpirun --allow-run-as-root --oversubscribe -np "$1" lmp -sf opt -log none -in "$input" |
    awk '/^Loop time of/ { print 100 / $4 }'
}

median() {
  printf '%s\n' "$@" | sort -g | awk '{ figures[NR] = $1 } END { print figures[int((NR + 1) / 2)] }'
}

printf 'cores\theddle\tlammps\tspeed-up\n'
for cores in 1 2; do
  ours=()
  theirs=()
  for _ in $(seq "$rounds"); do
    ours+=("$(heddle "$cores")")
    theirs+=("$(lammps "$cores")")
  done
  awk -v cores="$cores" -v ours="$(median "${ours[@]}")" -v theirs="$(median "${theirs[@]}")" \
    'BEGIN { printf "%d\t%.1f\t%.1f\t%.2f\n", cores, ours, theirs, ours / theirs }'
done
