#!/usr/bin/env bash
# Shows how far the gate can be trusted on this machine: how often it goes red on identical sides
# and on known regressions, idle and beside a busy process. Run it through `make calibrate`.
set -euo pipefail
export LC_ALL=C

build=$1
: "${GATES:=20}" "${PARTS:=same blas slower real busy commits}" "${SLOWDOWN:=5}" "${GATE_FLAGS:=}"
: "${REAL_GATES:=5}" "${LOGS:=}"
rnnbench=$build/bin/rnnbench
plugin=onednn
[ -e "$build/lib/rnnbench/onednn.so" ] || plugin=blas
export INNER_PLUGIN=$build/lib/rnnbench/$plugin.so
burdened=("a=$build/bench/burdened.so" "b=$build/bench/burdened.so")
mapfile -t smoke < <("$rnnbench" cases smoke)

scratch=$(mktemp -d)
neighbour=
trap '[ -z "$neighbour" ] || kill "$neighbour"; rm -rf "$scratch"' EXIT

# Streams through memory for 0.1 to 0.9 s, rests as long, and so on.
be_busy_on_and_off() {
    while :; do
        timeout "0.$((RANDOM % 9 + 1))" dd if=/dev/zero of=/dev/null bs=64M 2>/dev/null || true
        sleep "0.$((RANDOM % 9 + 1))"
    done
}

# Prints the gate's exit code, start and end.
gate() {
    local status=0 start=$EPOCHREALTIME
    # shellcheck disable=SC2086 # GATE_FLAGS is a list of words.
    "$rnnbench" gate "$@" $GATE_FLAGS >"$scratch/log" 2>&1 || status=$?
    [ -z "$LOGS" ] || cp "$scratch/log" "$LOGS/$start-exit-$status.txt"
    case $status in
    0 | 3 | 4) echo "$status $start $EPOCHREALTIME" ;;
    *) cat "$scratch/log" >&2 && return 1 ;;
    esac
}

same() {
    gate "a=$1" "b=$1" smoke
}

# Each of smoke's cases in turn. The others matter to its verdict only by their number, which
# divides the chance of a false alarm, so cases that a red gate never reaches stand in for them.
slower() {
    printf '%s\n' "${smoke[$1 % ${#smoke[@]}]}" \
        "mode=gru hidden=1 seq=2..${#smoke[@]} threshold=1000%" >"$scratch/slower.cases"
    gate "${burdened[@]}" --env "b:EXTRA_WORK=${SLOWDOWN}e-2" --checks values --fail-fast \
        "$scratch/slower.cases"
}

# Takes a regression of regressed.c, the threads, and the sizes of the case.
real() {
    local status=0 figures=() reds=0 number
    local words=(mode=rnn_tanh "${@:3}")
    for ((number = 0; number < REAL_GATES; number++)); do
        read -r status _ < <(gate "a=$build/bench/regressed.so" "b=$build/bench/regressed.so" \
            --env "b:REGRESSION=$1" --threads "$2" --no-corners --checks values "${words[@]}")
        reds=$((reds + (status == 3)))
        figures+=("$(grep -m 1 -oE '(time|mean|worst|setup) [+-][0-9.]+%|memory grew by [0-9.]+ \w+' \
            "$scratch/log" | head -n 1 || true)")
    done
    printf '%-16s %d of %d red; bare median %s; %s\n' "$1" "$reds" "$REAL_GATES" \
        "$(REGRESSION=$1 THREADS=$2 "$build/bench/kernels" "$build" regression "${words[@]}")" \
        "$(IFS=, && echo "${figures[*]}")"
}

# Takes a title, and a command that gets the gate's number as its last word.
row() {
    local number
    for ((number = 0; number < GATES; number++)); do
        "${@:2}" "$number"
    done >"$scratch/gates"
    awk '{ print $3 - $2, $1 }' "$scratch/gates" | sort -g | awk -v title="$1" '
        { seconds[NR] = $1; count[$2]++ }
        END { printf "%-42s %6d %6d %13d %9.1f %10.1f\n", title, count[0], count[3], count[4],
            seconds[int((NR + 1) / 2)], seconds[NR] }'
}

torch_against_itself() {
    gate a=torch b=torch --checks values mode=lstm hidden=256 seq=25
}

in_repository() {
    (cd "$scratch/repository" && RNNBENCH_CACHE=$(mktemp -d -p "$scratch") "$@" \
        --build make --plugin my.so mode=rnn_tanh hidden=128 seq=25 batch=4)
}

gate_commit() {
    git -C "$scratch/repository" checkout --quiet "$1"
    in_repository gate --base HEAD~
}

# Takes a pattern for the answer, then the command. Green stands for that answer, red for another.
tracks() {
    local start=$EPOCHREALTIME status=0
    in_repository "$rnnbench" "${@:2:$#-2}" 2>"$scratch/log" | sed -n 1,2p | tr '\n' ' ' |
        grep -E "$1" >/dev/null || status=3
    echo "$status $start $EPOCHREALTIME"
}

echo "$GATES gates a row on $plugin"
printf '%-42s %6s %6s %13s %9s %10s\n' candidate green red inconclusive 'median s' 'longest s'
for part in $PARTS; do
    case $part in
    same) row 'the same, on smoke' same $plugin ;;
    blas) row 'blas against itself, on smoke' same blas ;;
    slower) row "$SLOWDOWN% slower on one of smoke's cases" slower ;;
    real)
        real blocking 1 input=3072 hidden=1024 seq=1 batch=8
        real tlb 1 input=4096 hidden=1024 seq=1
        real traffic 1 input=1024 hidden=512 seq=4 batch=4
        real allocation 1 input=16 hidden=64 seq=100 batch=24
        real barriers 2 hidden=512 seq=25
        real false_sharing 2 hidden=512 seq=25
        real backward 1 hidden=128 seq=10 batch=4 pass=train
        real periodic_stall 1 input=2048 hidden=1024 seq=1 batch=2
        real random_stall 1 input=2048 hidden=1024 seq=1 batch=2
        real spike 1 hidden=256 seq=4
        real ageing 1 hidden=128 seq=8
        real tuning 1 hidden=256 seq=16
        real static_table 1 hidden=256 seq=16
        ;;
    busy)
        be_busy_on_and_off &
        neighbour=$!
        row 'the same, on smoke, beside a busy process' same $plugin
        kill "$neighbour"
        neighbour=
        ;;
    torch)
        row 'torch against itself' torch_against_itself
        ;;
    commits)
        "$(dirname "$0")/../tests/ten_commits.sh" "$scratch/repository" "$build/include"
        row '--base across a README commit' gate_commit main~4
        row '--base across a commit 12% slower' gate_commit main~3
        row 'bisect names that commit' tracks '^FOUND: \w+ "Waste' bisect v1.0 main
        row 'history marks it alone' tracks ': 1 change point .* "Waste' history v1.0..main
        ;;
    *) echo "PARTS takes same, blas, slower, real, busy, commits and torch" >&2 && exit 2 ;;
    esac
done
