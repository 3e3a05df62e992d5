#!/bin/bash
# man-page.sh RNNBENCH <TEMPLATE: fills the template's @MARKS@ from the program's own --help.
set -euo pipefail
rnnbench=$1

escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\\&&/" -e 's/…/.../g'
}

# block HEADING [COMMAND]: the indented lines under that heading of the help.
block() {
    "$rnnbench" "${@:2}" --help | sed -n "/^$1/,/^\$/{/^ /p}"
}

# Turns "  term  its meaning" into tagged paragraphs.
definitions() {
    escape | sed -E 's/^ +([^ ]+) +(.*)/.TP\n.B \1\n\\\&\2/'
}

commands() {
    local name summary
    "$rnnbench" --help | grep '^  [a-z]' | while read -r name summary; do
        printf '.TP\n.B '
        block Usage: "$name" | sed -E 's/^ +//' | escape
        echo "${summary^}. For example:" | escape
        printf '.br\n'
        block Example: "$name" | sed -E 's/^ +//' | escape
    done
}

# Prints "COMMANDS<tab>FLAG MEANING", grouped by the commands that share the flag.
flags_by_users() {
    local name
    for name in $("$rnnbench" --help | awk '/^  [a-z]/ { print $1 }'); do
        block '[A-Za-z]* flags:' "$name" | sed -E "s/ +/ /g; s/^/$name\t/"
    done | awk -F '\t' '
        $2 in users { users[$2] = users[$2] ", " $1; next }
        { users[$2] = $1; flag[++count] = $2 }
        END {
            for (i = 1; i <= count; i++)
                if (!seen[users[flag[i]]]++)
                    for (j = i; j <= count; j++)
                        if (users[flag[j]] == users[flag[i]])
                            print users[flag[j]] "\t" flag[j]
        }'
}

flags() {
    local users flag previous=
    flags_by_users | while IFS=$'\t' read -r users flag; do
        [[ $users == "$previous" ]] || echo ".SS $users"
        previous=$users
        definitions <<<"$flag"
    done
}

version=$("$rnnbench" --version)
while IFS= read -r line; do
    case $line in
    @COMMANDS@) commands ;;
    @FLAGS@) flags ;;
    @KEYS@) block Keys: cases | definitions ;;
    @SUITES@) block Suites: cases | sed -E 's/^ +//; s/ /, /g; s/$/./' | escape ;;
    @CHECKS@) block Checks: check | definitions ;;
    @METRICS@) block Metrics: gate | definitions ;;
    *) printf '%s\n' "${line//@VERSION@/$version}" ;;
    esac
done
