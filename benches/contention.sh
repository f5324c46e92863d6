#!/bin/bash
# Measures what threads would queue for on many cores: shared locks, wake-ups, the ready queue and the inbox.
# `./contention.sh` measures the working tree, and `./contention.sh b8507ac` that revision. `--build` only builds.
set -euo pipefail
cd "$(dirname "$0")"
build_only=false
if [[ ${1:-} == --build ]]; then
  build_only=true
  shift
fi
revision=${1:-}
copy=$PWD/target/contention/${revision:-working-tree}
export CARGO_TARGET_DIR=$PWD/target/contention/target

# The library is copied so that its `parking_lot` can be replaced by one that counts.
library=(Cargo.toml README.md storage scheduler runtime)
rm -rf "$copy"
mkdir -p "$copy/benches"
if [[ $revision ]]; then
  git -C .. archive "$revision" "${library[@]}"
else
  tar --create --directory .. "${library[@]}"
fi | tar --extract --directory "$copy"
cp -rp contention "$copy/benches"
cp ../Cargo.lock "$copy/benches/contention"
sed -e 's|^members = .*|members = ["runtime", "scheduler", "storage"]|' \
  -e 's|^parking_lot = .*|parking_lot = { package = "counted-locks", path = "benches/contention/locks" }|' \
  "$copy/Cargo.toml" >"$copy/Cargo.toml.new"
mv "$copy/Cargo.toml.new" "$copy/Cargo.toml"

cd "$copy/benches/contention"
if ! grep -q LoopSite ../../scheduler/src/lib.rs; then
  # The first release had other names for two types.
  perl -pi -e 's/DispatchPolicy/Dispatch/g; s/LoopSite/Site/g' src/lib.rs
fi
cargo build --release --quiet --bin counts --features count
cargo build --release --quiet --bin queue --bin inbox --features runtime
cp "$CARGO_TARGET_DIR"/release/{counts,queue,inbox} "$copy"
$build_only && exit
for program in counts queue inbox; do
  "$copy/$program"
  echo
done
