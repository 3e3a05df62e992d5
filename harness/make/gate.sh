#!/bin/bash
# gate.sh RNNBENCH BASE_PLUGINS NEW_PLUGINS NAMES OUT [CASES and FLAGS...]
# Gates each plugin of one folder against its namesake in the other. NAMES is a,b or empty.
set -euo pipefail
rnnbench=$1 base=$2 new=$3 wanted=$4 out=$5
shift 5

readonly WRONG=1 USAGE=2 REGRESSION=3 NO_VERDICT=4 HARNESS=5
readonly MEANINGS=(pass 'wrong, crashed or hung' 'bad usage or input' regression 'no verdict'
    'the harness failed')

mapfile -t names < <(find "$base" "$new" -name '*.so' -printf '%f\n' | sed 's/\.so$//' | sort -u)
known=${names[*]}
# naive is written to be read: timing it on real shapes takes many minutes and guards nothing.
[[ -n $wanted ]] || wanted=$(printf '%s\n' "${names[@]}" | sed '/^naive$/d' | paste -sd ,)
IFS=', ' read -ra names <<<"$wanted"
for name in "${names[@]}"; do
    if [[ ! -e $base/$name.so && ! -e $new/$name.so ]]; then
        echo "IMPL: no plugin is called '$name'; there are: $known" >&2
        exit $USAGE
    fi
done

mkdir -p "$out"
codes=() verdicts=() reports=()
for name in "${names[@]}"; do
    if [[ ! -e $base/$name.so ]]; then
        verdicts+=("$name: new, so there is nothing to gate it against")
    elif [[ ! -e $new/$name.so ]]; then
        codes+=("$REGRESSION")
        verdicts+=("$name: regression, the working tree no longer builds it (exit $REGRESSION)")
    else
        echo "== $name" >&2
        code=0
        rm -f "$out/$name.md"
        "$rnnbench" gate "$name-base=$base/$name.so" "$name=$new/$name.so" \
            --out "$out/$name.jsonl" --markdown "$out/$name.md" "$@" || code=$?
        ((code <= HARNESS)) || code=$HARNESS
        codes+=("$code")
        verdicts+=("$name: ${MEANINGS[code]} (exit $code)")
        [[ ! -e $out/$name.md ]] || reports+=("$out/$name.md")
    fi
done

# A gate never passes on nothing.
((${#codes[@]} > 0)) || codes=("$NO_VERDICT")
for worst in $WRONG $REGRESSION $HARNESS $USAGE $NO_VERDICT 0; do
    [[ " ${codes[*]} " != *" $worst "* ]] || break
done

{
    printf '# Gate: %s\n\n' "${MEANINGS[worst]}"
    printf -- '- %s\n' "${verdicts[@]}"
    for report in "${reports[@]}"; do
        echo
        cat "$report"
    done
} >"$out/summary.md"

printf '%s\n' '' "${verdicts[@]}" "results are in $out" \
    "worst exit code: $worst (${MEANINGS[worst]})"
exit "$worst"
