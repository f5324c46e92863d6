#!/bin/bash
# Measures what sharding costs, with `sharded_life` on loopback, and prints `key value` lines.
# It needs bash 5 and two idle cores. docs/sharding.md gives the method.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")/.."

cargo build --quiet --release --bin sharded_life
program=${CARGO_TARGET_DIR:-target}/release/sharded_life
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

REPEATS=9
SOUP_TICKS=200
EMPTY_TICKS=10000
BLOCKS=5000
BLOCK_TICKS=200

# Two ports that are free now.
free_hosts() {
    perl -MIO::Socket::INET -e 'print join ",", map { "127.0.0.1:" . $_->sockport }
        my @held = map { IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1) or die $! } 1, 2'
}

# fastest PROCESSES FLAGS...: the least wall time of a whole run on two shards, in microseconds.
fastest() {
    local processes=$1 best=0 hosts began took
    shift
    local run=("$program" --shards 2 --threads 1 --timeout 10 "$@")
    for _ in $(seq $REPEATS); do
        hosts=$(free_hosts)
        began=${EPOCHREALTIME/./}
        if ((processes == 1)); then
            "${run[@]}" >"$scratch/result-1" || exit
        else
            "${run[@]}" --hosts "$hosts" --process 0 >"$scratch/result-2" &
            "${run[@]}" --hosts "$hosts" --process 1 || exit
            wait $! || exit
        fi
        took=$((${EPOCHREALTIME/./} - began))
        if ((best == 0 || took < best)); then best=$took; fi
    done
    echo "$best"
}

# report KEY EXPRESSION
report() { awk "BEGIN { printf \"$1 %.3f\n\", $2 }"; }

# blocks TOP: a row of still blocks on each of two bands' rows TOP and TOP + 1, and one block that fixes the origin.
blocks() {
    local row
    row=$(printf '2o2b%.0s' $(seq $BLOCKS))
    echo "2o\$2o$(($1 - 1))\$$row\$$row$((64 - 1))\$$row\$$row!"
}

soup=(--soup 1000 --seed 1 --generations "$SOUP_TICKS")
one=$(fastest 1 "${soup[@]}")
two=$(fastest 2 "${soup[@]}")
cmp "$scratch/result-1" "$scratch/result-2"
report soup_one_process_seconds "$one / 1e6"
report soup_two_processes_seconds "$two / 1e6"
report soup_speedup "$one / $two"

# A lone cell dies at once, so these ticks have nothing to do.
echo 'o!' >"$scratch/empty.rle"
for processes in 1 2; do
    start=$(fastest $processes --pattern "$scratch/empty.rle" --generations 0)
    whole=$(fastest $processes --pattern "$scratch/empty.rle" --generations $EMPTY_TICKS)
    report "start_ms_${processes}p" "$start / 1e3"
    report "fixed_tick_us_${processes}p" "($whole - $start) / $EMPTY_TICKS"
done

# Bands are 64 rows high. The same blocks lie inside them, and then across their borders, where each process sends
# and receives 4 * BLOCKS cells a tick.
blocks 30 >"$scratch/inside.rle"
blocks 63 >"$scratch/across.rle"
inside=$(fastest 2 --pattern "$scratch/inside.rle" --generations $BLOCK_TICKS)
across=$(fastest 2 --pattern "$scratch/across.rle" --generations $BLOCK_TICKS)
grep -qx "population $((8 * BLOCKS + 4))" "$scratch/result-2"
report entity_moved_ns "($across - $inside) * 1e3 / ($BLOCK_TICKS * 4 * $BLOCKS)"
report entity_resident_ns "$inside * 1e3 / ($BLOCK_TICKS * 4 * $BLOCKS)"
