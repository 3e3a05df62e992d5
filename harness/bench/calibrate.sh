#!/usr/bin/env bash
# Shows how far the gate can be trusted on this machine: how often it goes red on identical sides
# and on a known slow-down, idle and beside a busy process. Run it through `make calibrate`.
set -euo pipefail

build=$1
: "${GATES:=100}" "${THREADS:=1}" "${THRESHOLD:=3}" "${SLOWDOWNS:=0 5}" "${LOADS:=idle busy}"
: "${GATE_FLAGS:=}"
inner=$build/lib/rnnbench/onednn.so
[ -e "$inner" ] || inner=$build/lib/rnnbench/blas.so

# About 0.1, 0.3, 1, 3 and 10 ms on one AVX2 core.
cases=(
    'mode=lstm hidden=96 seq=20'
    'mode=gru hidden=128 seq=16 batch=4'
    'mode=lstm hidden=256 seq=32'
    'mode=lstm hidden=256 seq=16 batch=8'
    'mode=lstm hidden=384 seq=16 batch=16'
)

scratch=$(mktemp -d)
neighbour=
stop_neighbour() {
    [ -z "$neighbour" ] || { kill "$neighbour" && wait "$neighbour"; } 2>/dev/null || true
    neighbour=
}
trap 'stop_neighbour; rm -rf "$scratch"' EXIT

# Streams through memory for 0.1 to 0.9 s, rests as long, and so on.
be_busy_on_and_off() {
    while :; do
        timeout "0.$((RANDOM % 9 + 1))" dd if=/dev/zero of=/dev/null bs=64M 2>/dev/null || true
        sleep "0.$((RANDOM % 9 + 1))"
    done
}

# Prints the gate's exit code and its seconds.
gate_once() {
    local number=$1 percent=$2 status=0 start=$EPOCHREALTIME
    # shellcheck disable=SC2086 # GATE_FLAGS is a list of words.
    INNER_PLUGIN=$inner "$build/bin/rnnbench" gate {a,b}="$build/bench/burdened.so" \
        --env "b:EXTRA_WORK=${percent}e-2" --threads "$THREADS" --threshold "$THRESHOLD" \
        --checks values $GATE_FLAGS "${cases[number % ${#cases[@]}]}" >"$scratch/log" 2>&1 ||
        status=$?
    case $status in
    0 | 3 | 4) echo "$status $start $EPOCHREALTIME" ;;
    *) cat "$scratch/log" >&2 && return 1 ;;
    esac
}

export LC_ALL=C
echo "$GATES gates a row on $(basename "$inner" .so), $THREADS thread(s), threshold $THRESHOLD%"
printf '%-8s %9s %6s %6s %13s %9s %10s\n' machine slow-down green red inconclusive 'median s' 'longest s'
for load in $LOADS; do
    if [ "$load" = busy ]; then
        be_busy_on_and_off &
        neighbour=$!
    fi
    for percent in $SLOWDOWNS; do
        for ((number = 0; number < GATES; number++)); do
            gate_once "$number" "$percent"
        done >"$scratch/gates"
        awk '{ print $3 - $2, $1 }' "$scratch/gates" | sort -g |
            awk -v machine="$load" -v percent="$percent" '
                { seconds[NR] = $1; count[$2]++ }
                END { printf "%-8s %8s%% %6d %6d %13d %9.2f %10.2f\n", machine, percent,
                    count[0], count[3], count[4], seconds[int((NR + 1) / 2)], seconds[NR] }'
    done
    stop_neighbour
done
