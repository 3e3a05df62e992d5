#!/bin/bash
# Puts the gate's report in the job summary and, where it may, in one pull-request comment.
# Failing to comment is a warning: the job's result is the gate's alone.
set -euo pipefail

readonly PAGE=100
key=$(printf '%s\n' "$INPUT_NAME" "$INPUT_PLUGIN" | sha256sum | cut -c 1-16)
readonly MARKER="<!-- rnnbench gate $key -->"

# Without a report, an earlier pass must not stay in the comment.
report() {
    if [[ $GATE_FOLDER && -s $GATE_FOLDER/gate.md ]]; then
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
    [[ -z $id ]] || request=(PATCH "$issues/comments/$id")
    { printf '%s\n\n' "$MARKER" && report; } | jq --raw-input --slurp '{body: .}' |
        api "${request[@]}" --header 'Content-Type: application/json' --data-binary @- >/dev/null
}

report >>"${GITHUB_STEP_SUMMARY:?}"
number=$(jq '.pull_request.number // empty' "${GITHUB_EVENT_PATH:?}")
[[ $number && $INPUT_TOKEN ]] || exit 0
if [[ $(jq -r .pull_request.head.repo.full_name "$GITHUB_EVENT_PATH") != "$GITHUB_REPOSITORY" ]]; then
    echo "::notice::A fork's job cannot comment, so the report is in the job summary."
elif ! write_comment "$number"; then
    echo "::warning::Could not comment, so the report is in the job summary." \
        "Does the job have the permission 'pull-requests: write'?"
fi
