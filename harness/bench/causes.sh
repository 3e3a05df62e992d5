#!/bin/bash
# Measures what profiles promise. `make bench-causes` runs all its parts:
#
#   causes.sh BUILD [PART...]
#
#   slips      a gate on each real regression: is the first function named the one that changed?
#              SLIPS, a pattern, picks some of them.
#   identical  RUNS comparisons of a kernel with itself (default 20): is any function named?
#              They take turns on 1 to MOST_THREADS threads (default 2).
#   exec       the harness's share of perf's samples, for a kernel of under a microsecond
#   roofs      each result's share of its roof, for weights in each level of cache
set -euo pipefail

build=$1
shift
here=$(dirname "$(realpath "$0")")
rnnbench=$build/bin/rnnbench
kernels=$build/bench/slipped
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# With a low threshold, a small regression is red without minutes of launches.
quick=(--checks values --no-corners --jobs 1 --threshold 1%)

kernel() {
    local file=$kernels/$1.so
    if [[ ! $file -nt $here/slipped.c ]]; then
        mkdir -p "$kernels"
        cc -O3 -g -march=native -fopenmp -shared -fPIC -I"$here/../include" -DSLIP="$1" \
            "$here/slipped.c" -o "$file" -lm
    fi
    echo "$file"
}

# Prints each line of the gate's output after the time at which it came.
stamped() {
    while IFS= read -r line; do echo "$EPOCHREALTIME $line"; done
}

# NAME EXPECTED GATE-ARGUMENTS...
gate() {
    local name=$1 expected=$2 results=$scratch/$1.jsonl
    shift 2
    [[ $name =~ ${SLIPS:-.} ]] || return 0
    : >"$results"
    tail -f -s 0.02 "$results" > >(stamped >"$scratch/stamps") &
    local tail=$! began=$EPOCHREALTIME
    "$rnnbench" gate "$@" "${quick[@]}" --out "$results" >"$scratch/log" 2>&1 || true
    local ended=$EPOCHREALTIME
    sleep 0.1
    kill "$tail"
    local judged
    judged=$(awk '/"type":"comparison"/ { print $1 }' "$scratch/stamps")
    jq -rs --arg name "$name" --arg expected "$expected" \
        --argjson seconds "$(awk "BEGIN { print $ended - ${judged:-$began} }")" '
        (map(select(.type == "comparison"))[0]) as $c
        | (map(select(.type == "causes"))[0] | (.causes // .setup_causes).functions[0].name // "none") as $first
        | [$name, $c.verdict, "\($c.ratio.value * 1000 - 1000 | round / 10)%",
           (if $first | test($expected) then "right" else "WRONG" end), $first,
           "profiling \($seconds * 10 | round / 10) s"] | @tsv' "$results"
}

slips() {
    local slip expected threads words
    while read -r slip expected threads words; do
        [[ $slip-$threads =~ ${SLIPS:-.} ]] || continue
        # shellcheck disable=SC2086 # The words of the case.
        gate "$slip-$threads" "^$expected( |\$)" "old=$(kernel NO_SLIP)" "new=$(kernel "$slip")" \
            mode=lstm $words --threads "$threads"
    done <<'END'
LIBM_TANH        tanh_ps         1 input=4 hidden=16 seq=48
DOUBLE_SIGMOID   sigmoid_ps      1 hidden=128 seq=48
ONE_SUM          multiply_state  1 input=16 hidden=128 seq=48
NO_TILES         multiply_input  1 hidden=128 seq=48
STRIDED_BIASES   load_biases     1 hidden=96 seq=48
REPACKED_BIASES  pack            1 hidden=64 seq=16
PADDED_DEPTH     multiply_state  1 input=16 hidden=128 seq=48
FRESH_SCRATCH    prepare_scratch 1 hidden=128 seq=48
LIBM_TANH        tanh_ps         2 hidden=256 seq=48
STRIDED_OUTPUT   store_output    2 input=16 hidden=256 seq=200
SHARED_COUNTER   multiply_state  2 hidden=256 seq=48
SEARCHED_PACKING pack            1 hidden=256 seq=8
END
    local threads
    for threads in 1 2; do
        gate "ONEDNN_AVX2-$threads" 'jit.*gemm' old=onednn new=onednn --threads "$threads" \
            --env new:ONEDNN_MAX_CPU_ISA=AVX2 mode=lstm hidden=128 seq=25 batch=16
    done
}

identical() {
    local run named=0 sides
    cp "$(kernel NO_SLIP)" "$scratch/copy.so"
    for ((run = 0; run < ${RUNS:-20}; run++)); do
        sides=("a=$(kernel NO_SLIP)" "b=$scratch/copy.so")
        ((run % 4 < 2)) || sides=(a=onednn b=onednn)
        "$rnnbench" compare "${sides[@]}" mode=lstm hidden=256 seq=48 --threads $((1 + run % ${MOST_THREADS:-2})) \
            --checks values --budget 0.3 --profile --out "$scratch/same$run.jsonl" >/dev/null 2>&1 || true
        jq -es 'map(select(.type == "comparison"))[0].causes.launches > 0' "$scratch/same$run.jsonl" >/dev/null
        if jq -ec 'select(.type == "comparison").causes.functions // empty' "$scratch/same$run.jsonl"; then
            named=$((named + 1))
        fi
    done
    echo "identical sides: a function was named in $named of $run runs"
}

exec_share() {
    perf record -q -e cpu-clock -o "$scratch/perf.data" \
        "$rnnbench" exec "$(kernel NO_SLIP)" mode=lstm input=4 hidden=16 seq=4
    perf report -i "$scratch/perf.data" --sort dso --stdio 2>/dev/null | grep -v '^#' | grep .
}

roofs() {
    cat >"$scratch/roofs.cases" <<'END'
mode=lstm input=16 hidden=32,128,256,512,1024 seq=24
mode=lstm input=16 hidden=2048 seq=4
mode=lstm hidden=256 seq=4 batch=16
END
    "$rnnbench" run "$scratch/roofs.cases" --impl "blas,onednn,packed=$(kernel NO_SLIP)" --checks values \
        --budget 0.1 --out "$scratch/roofs.jsonl" --details 2>/dev/null | sed -n '/^Roofs/,/^$/p'
    jq -c 'select(.type == "run").machine.roofs' "$scratch/roofs.jsonl"
}

(($#)) || set -- slips identical exec roofs
for part; do
    case $part in
    slips | identical | roofs) "$part" ;;
    exec) exec_share ;;
    *) echo "no such part: $part" >&2 && exit 2 ;;
    esac
done
