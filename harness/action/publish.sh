#!/bin/bash
# Puts the gate's report in the job summary and, where it may, in one pull-request comment.
# Failing to comment is a warning: the job's result is the gate's alone.
#
# `publish.sh begin` runs before the gate, and takes an earlier verdict out of that comment: a job
# that times out or loses its runner may never get to replace it.
set -uo pipefail
readonly STAGE=${1:-end}

readonly PAGE=100
key=$(printf '%s\n' "$INPUT_NAME" "$INPUT_PLUGIN" | sha256sum | cut -c 1-16)
readonly MARKER="<!-- rnnbench gate $key -->"

# Without a report, an earlier pass must not stay in the comment.
report() {
    if [[ $STAGE == begin ]]; then
        echo "**rnnbench: no verdict yet.** If the job has ended, the gate did not finish."
    elif [[ $GATE_FOLDER && -s $GATE_FOLDER/gate.md ]]; then
        cat "$GATE_FOLDER/gate.md"
    else
        echo "**rnnbench: the gate did not finish.** The job's log says why."
    fi
}

# api METHOD PATH [CURL FLAGS]. The token stays off the command line.
api() {
    curl --silent --show-error --fail --max-time 60 --request "$1" \
        --header @<(echo "Authorization: Bearer $INPUT_TOKEN") \
        --header 'Accept: application/vnd.github+json' "${@:3}" "${GITHUB_API_URL:?}/$2"
}

# Prints the id of this gate's comment, if it has one. Anybody can paste the marker, so the author
# counts too: the token's user or, for a token that has none, a bot.
find_comment() {
    local login page comments id
    login=$(api GET user 2>/dev/null | jq -r .login) || login=
    for ((page = 1; ; page++)); do
        comments=$(api GET "$1?per_page=$PAGE&page=$page") || return
        id=$(jq --arg marker "$MARKER" --arg login "$login" '
            first(.[] | select(.body // "" | startswith($marker))
                      | select(if $login == "" then .user.type == "Bot"
                               else .user.login == $login end) | .id)' <<<"$comments") || return
        [[ -z $id && $(jq length <<<"$comments") == "$PAGE" ]] || break
    done
    echo "$id"
}

write_comment() {
    local issues=repos/${GITHUB_REPOSITORY:?}/issues id
    local request=(POST "$issues/$1/comments")
    id=$(find_comment "$issues/$1/comments") || return
    [[ $id || $STAGE != begin ]] || return 0
    [[ -z $id ]] || request=(PATCH "$issues/comments/$id")
    { printf '%s\n\n' "$MARKER" && report; } | jq --raw-input --slurp '{body: .}' |
        api "${request[@]}" --header 'Content-Type: application/json' --data-binary @- >/dev/null
}

comment() {
    local number head
    [[ $INPUT_TOKEN ]] && grep -q '"pull_request"' "${GITHUB_EVENT_PATH:?}" || return 0
    "$(dirname "$0")/tools.sh" jq curl || return
    number=$(jq '.pull_request.number // empty' "$GITHUB_EVENT_PATH") || return
    head=$(jq -r .pull_request.head.repo.full_name "$GITHUB_EVENT_PATH") || return
    [[ $number ]] || return 0
    if [[ $head == "$GITHUB_REPOSITORY" ]]; then
        write_comment "$number"
    elif [[ $STAGE != begin ]]; then
        echo "::notice::A fork's job cannot comment, so the report is in the job summary."
    fi
}

[[ $STAGE == begin ]] || report >>"${GITHUB_STEP_SUMMARY:?}"
comment || echo "::warning::Could not comment, so the report is in the job summary." \
    "Does the job have the permission 'pull-requests: write', and jq and curl?"
