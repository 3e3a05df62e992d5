#!/usr/bin/env bash
# Shows how far the gate can be trusted on this machine: how often it goes red on identical sides
# and on known regressions, idle and beside a busy process. Run it through `make calibrate`.
set -euo pipefail
export LC_ALL=C

build=$1
: "${GATES:=20}" "${PARTS:=same slower other busy commits}" "${SLOWDOWN:=5}" "${GATE_FLAGS:=}"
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
    case $status in
    0 | 3 | 4) echo "$status $start $EPOCHREALTIME" ;;
    *) cat "$scratch/log" >&2 && return 1 ;;
    esac
}

same() {
    gate a=$plugin b=$plugin smoke
}

# Each of smoke's cases in turn. The others matter to its verdict only by their number, which
# divides the chance of a false alarm, so cases that end at once stand in for them.
slower() {
    printf '%s\n' "${smoke[$1 % ${#smoke[@]}]}" \
        "mode=gru hidden=1 seq=2..${#smoke[@]} threshold=1000%" >"$scratch/slower.cases"
    REHEARSE=1 gate "${burdened[@]}" --env "b:EXTRA_WORK=${SLOWDOWN}e-2" --checks values \
        "$scratch/slower.cases"
}

# Takes the burden as VAR=VALUE, and further words of the case.
other() {
    gate "${burdened[@]}" --env "b:$1" --checks values mode=lstm hidden=128 seq=20 batch=4 \
        "${@:2:$#-2}"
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
    same) row 'the same, on smoke' same ;;
    slower) row "$SLOWDOWN% slower on one of smoke's cases" slower ;;
    other)
        row '20 ms more in plan' other EXTRA_PLAN_MS=20
        row '20 ms more in weights' other EXTRA_WEIGHTS_MS=20
        row '50 ms more in the first call' other EXTRA_FIRST_MS=50
        row 'a tenfold stall in 1 call of 4' other STALL=4:10
        row 'a 200-fold stall in 1 call of 500' other STALL=500:200
        row '10 ms whenever the lengths change' other EXTRA_LENGTHS_MS=10 lengths=varying
        ;;
    busy)
        be_busy_on_and_off &
        neighbour=$!
        row 'the same, on smoke, beside a busy process' same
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
    *) echo "PARTS takes same, slower, other, busy, commits and torch" >&2 && exit 2 ;;
    esac
done
