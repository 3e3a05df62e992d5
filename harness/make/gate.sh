#!/bin/bash
# gate.sh RNNBENCH REVISION BUILD NAMES OUT LEFT_OUT [CASES and FLAGS...]
# Gates each plugin against that revision's. NAMES is a,b; if it is empty, all but those that match
# LEFT_OUT. naive is among those: timing it on real shapes takes many minutes and guards nothing.
set -euo pipefail
rnnbench=$1 revision=$2 build=$3 wanted=$4 out=$5 left_out=$6
shift 6

readonly WRONG=1 USAGE=2 REGRESSION=3 NO_VERDICT=4 HARNESS=5
readonly MEANINGS=(pass 'wrong, crashed or hung' 'bad usage or input' regression 'no verdict'
    'the harness failed')

refuse() {
    echo "$1" >&2
    exit $USAGE
}

git rev-parse --git-dir >/dev/null 2>&1 ||
    refuse "make gate needs a git checkout; 'rnnbench gate OLD.so NEW.so' does not"
# Resolved once: the branch may move while the gate runs.
base=$(git rev-parse --verify --quiet --end-of-options "$revision^{commit}") ||
    refuse "unknown revision BASE=$revision: name a branch, tag or commit that this clone has fetched"
[[ $(LC_ALL=C git rev-parse --verify --end-of-options "$revision" 2>&1) != *ambiguous* ]] ||
    refuse "BASE=$revision is ambiguous: write refs/heads/$revision or refs/tags/$revision"

# Takes git grep's arguments.
plugins_in() {
    git grep -ohP '^PLUGINS \+= \$\(PLUGIN_DIR\)/\K[\w-]+(?=\.so)' "$@" -- 'impls/*/build.mk' || true
}
# The gate takes the merge base, so a plugin that the base has gained since is not missing here.
baseline=$base
[[ " $* " == *" --exact-base "* ]] || baseline=$(git merge-base "$base" HEAD) || baseline=$base
in_base=$(plugins_in "$baseline")
known=$(sort -u <<<"$in_base"$'\n'"$(plugins_in --untracked)")
[[ -n $wanted ]] || wanted=$(grep -vxE "$left_out" <<<"$known" | paste -sd ,)
IFS=', ' read -ra names <<<"$wanted"
for name in "${names[@]}"; do
    grep -qxF -- "$name" <<<"$known" ||
        refuse "IMPL: no plugin is called '$name'; there are: ${known//$'\n'/ }"
done

mkdir -p "$out"
codes=() verdicts=() reports=()
for name in "${names[@]}"; do
    if ! grep -qxF -- "$name" <<<"$in_base"; then
        verdicts+=("$name: new, so there is nothing to gate it against")
        continue
    fi
    echo "== $name" >&2
    code=0
    rm -f "$out/$name.md"
    "$rnnbench" gate --base "$base" --build "$build" --plugin "$name=build/lib/rnnbench/$name.so" \
        --out "$out/$name.jsonl" --markdown "$out/$name.md" "$@" || code=$?
    ((code <= HARNESS)) || code=$HARNESS
    codes+=("$code")
    verdicts+=("$name: ${MEANINGS[code]} (exit $code)")
    [[ ! -e $out/$name.md ]] || reports+=("$out/$name.md")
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
