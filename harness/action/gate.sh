#!/bin/bash
# Runs `rnnbench gate --base` with the action's inputs, and exits as it does.
set -euo pipefail

refuse() {
    echo "rnnbench: $1" >&2
    exit 2
}

from_event() {
    "$(dirname "$0")/tools.sh" jq >&2 && jq -r "$1 // empty" "${GITHUB_EVENT_PATH:?}"
}

# In a container the checkout is the runner's user's, and git refuses another user's repository.
# A folder that cannot be read is no reason to stop.
trust_checkout() {
    find "$(pwd -P)" -name .git -prune ! -uid "$EUID" -printf '%h\0' |
        xargs -0 -r -n 1 git config --global --add safe.directory || true
    [[ -O . ]] || git config --global --add safe.directory "$(pwd -P)"
}

default_base() {
    if [[ $GITHUB_EVENT_NAME == pull_request && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
        # The pull request merged into its base. A shallow clone has no HEAD^, but records it.
        git cat-file commit HEAD | awk '$1 == "parent" && !seen++ { print $2 }'
    else
        # The first push of a branch comes after a commit of zeros.
        from_event '.pull_request.base.sha // .merge_group.base_sha // .before' | sed '/^0*$/d'
    fi
}

# Prints the revision's commit. A checkout usually has only its own, so that may need fetching.
commit_of() {
    local depth=()
    git rev-parse --quiet --verify --end-of-options "$1^{commit}" && return
    [[ $(git rev-parse --is-shallow-repository) == false ]] || depth=(--depth=1)
    git fetch --quiet --no-tags --no-recurse-submodules "${depth[@]}" --end-of-options origin \
        "${1#origin/}" && git rev-parse 'FETCH_HEAD^{commit}'
}

# The gate takes the merge base, which a shallow checkout lacks. Without it, it warns.
fetch_merge_base() {
    local more
    for more in --deepen=1 --deepen=100 --unshallow; do
        [[ $(git rev-parse --is-shallow-repository) == true ]] || return 0
        ! git merge-base HEAD "$1" >/dev/null || return 0
        git fetch --quiet --no-tags --no-recurse-submodules "$more" origin \
            "$(git rev-parse HEAD)" "$1" || return 0
    done
}

# split_words ARRAY TEXT: xargs honours quotes and expands nothing.
split_words() {
    mapfile -d '' "$1" < <(xargs -r printf '%s\0' <<<"$2")
    wait $! || refuse "a quote is not closed in the input '$1'"
}

[[ ${GITHUB_EVENT_NAME:?} != pull_request_target ]] ||
    refuse "pull_request_target would run a fork's code with your secrets; use pull_request"
[[ $INPUT_BUILD && $INPUT_PLUGIN ]] || refuse "the action needs the inputs 'build' and 'plugin'"
cases=() flags=()
split_words cases "$INPUT_CASES"
split_words flags "$INPUT_FLAGS"
cross_plugins=()
split_words cross_plugins "${INPUT_CROSS_PLUGIN:-}"
flags+=("${cross_plugins[@]/#/--cross-plugin=}" ${INPUT_EMULATE:+"--emulate=$INPUT_EMULATE"})

[[ -e .git ]] ||
    refuse "the workspace is no git checkout; in a container, install git before actions/checkout"
trust_checkout
base=${INPUT_BASE:-$(default_base)} || refuse "cannot read the event; give the input 'base'"
[[ $base ]] || refuse "this event has no base; give the input 'base'"
[[ $(LC_ALL=C git rev-parse --verify --end-of-options "$base" 2>&1) != *'is ambiguous'* ]] ||
    refuse "the base is both a tag and a branch; write it as refs/heads/NAME or refs/tags/NAME"
commit=$(commit_of "$base") || refuse "cannot fetch the base; check out with fetch-depth: 0"
fetch_merge_base "$commit"

folder=$(mktemp -d "${RUNNER_TEMP:?}/rnnbench-gate.XXXXXX")
echo "folder=$folder" >>"${GITHUB_OUTPUT:?}"
code=0
rnnbench gate --base "$commit" --build "$INPUT_BUILD" --plugin "$INPUT_PLUGIN" \
    --out "$folder/gate.jsonl" --markdown "$folder/gate.md" "${flags[@]}" "${cases[@]}" || code=$?
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit "$code"
