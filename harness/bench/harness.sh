#!/usr/bin/env bash
# What checking and reporting cost. Run it through `make bench`.
set -euo pipefail
export LC_ALL=C

rnnbench=$1/bin/rnnbench
fastest=blas
[ ! -e "$1/lib/rnnbench/onednn.so" ] || fastest=onednn
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

seconds() {
    local start=$EPOCHREALTIME
    "$@" >/dev/null 2>"$scratch/log" || { cat "$scratch/log" >&2 && return 1; }
    awk "BEGIN { print $EPOCHREALTIME - $start }"
}

# The median of five ratios, each from two reports in a row, so that drift cancels.
report_growth() {
    local few many
    for _ in {1..5}; do
        few=$(seconds "$rnnbench" report "$scratch/1.jsonl" --format "$1") &&
            many=$(seconds "$rnnbench" report "$scratch/10.jsonl" --format "$1") || return
        awk "BEGIN { print $many / $few }"
    done | sort -g | sed -n 3p
}

# Takes a title, a figure as an awk expression, and the most that it may be.
show() {
    awk -v title="$1" "BEGIN { figure = $2; printf \"%-62s %7.2f  at most %-3s %s\n\",
        title, figure, $3, figure <= $3 ? \"met\" : \"MISSED\" }"
}

field() {
    grep -o "\"$1\": *[0-9.e+-]*" "$2" | head -n 1 | cut -d: -f2
}

thousand=$(seconds "$rnnbench" check --checks values --random 1000 --out "$scratch/1.jsonl")
show 'seconds for the values of 1,000 random cases, all plugins' "$thousand" 10
more=$(seconds "$rnnbench" check --checks values --random 10000 --out "$scratch/10.jsonl")
show 'time for 10,000 cases over that' "$more / $thousand" 12
for format in html md csv junit; do
    growth=$(report_growth $format)
    show "time for a report on ten times the records, $format" "$growth" 12
done
for impl in naive blas onednn; do
    [ ! -e "$1/lib/rnnbench/$impl.so" ] ||
        show "seconds for the battery on $impl" "$(seconds "$rnnbench" check --impl $impl)" 60
done

large=(--impl "$fastest" mode=lstm hidden=1024 seq=50 batch=128)
"$rnnbench" run --threads 2 --checks values --out "$scratch/large.jsonl" "${large[@]}" >/dev/null 2>&1
call=$(field median_s "$scratch/large.jsonl")
show 'values check of a large case over one call, 2 threads' \
    "$(seconds "$rnnbench" check --threads 2 --checks values "${large[@]}") / $call" 2
show 'all its default checks over one call' \
    "$(seconds "$rnnbench" check --threads 2 "${large[@]}") / $call" 8

# The harness's own process, the oracle included; a plugin's memory is in its worker.
"$rnnbench" check --checks values "${large[@]}" >/dev/null 2>&1 &
while peak=$(awk '/^VmHWM/ { print $2 }' "/proc/$!/status" 2>/dev/null) && [ -n "$peak" ]; do
    kilobytes=$peak
    sleep 0.01
done
wait
show "the harness's peak memory over that case's tensors" \
    "1024 * $kilobytes / $(field tensor_bytes "$scratch/large.jsonl")" 2
