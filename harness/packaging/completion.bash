# Bash completion for rnnbench. The words come from the program's own --help.

# _rnnbench_block HEADING [COMMAND]: the indented lines under that heading of the help.
_rnnbench_block() {
    "$program" "${@:2}" --help 2>/dev/null | sed -n "/^$1/,/^\$/{/^ /p}"
}

_rnnbench_implementations() {
    local file
    file=$(readlink -f "$(command -v "$program")")
    for file in "${file%/*/*}"/lib/rnnbench/*.so; do
        [[ ! -e $file ]] || basename "$file" .so
    done
}

_rnnbench_formats() {
    _rnnbench_block '[A-Za-z]* flags:' report | sed -nE '/--format/{s/ *[^ ]+(.*)\(.*/\1/; s/,| or / /gp}'
}

_rnnbench_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

# Completes the last item of a comma-separated list.
_rnnbench_offer_list() {
    _rnnbench_offer -P "${word%"${word##*,}"}" -W "$1" -- "${word##*,}"
}

_rnnbench_offer_files() {
    compopt -o filenames 2>/dev/null
    _rnnbench_offer -f -- "$word"
}

# Goes by what the help calls the value.
_rnnbench_offer_flag_value() {
    local heading=${1%,...}
    case $1 in
    IMPL,...) _rnnbench_offer_list "$(_rnnbench_implementations)" && _rnnbench_offer_files ;;
    FORMAT) _rnnbench_offer -W "$(_rnnbench_formats)" -- "$word" ;;
    FILE | DIR) _rnnbench_offer_files ;;
    *\|*) _rnnbench_offer -W "${1//|/ }" -- "$word" ;;
    [A-Z]*,...)
        heading=${heading,,}
        _rnnbench_offer_list "$(_rnnbench_block "${heading^}s:" "$command" |
            awk 'NR == 1 { print "all" } { print $1 }')"
        ;;
    esac
}

_rnnbench_offer_key_value() {
    _rnnbench_offer_list "$(_rnnbench_block Keys: cases |
        awk -v key="$1" '$1 == key && $2 ~ /\|/ { gsub(/[|;]/, " ", $2); print $2 }')"
}

_rnnbench_offer_argument() {
    case $1 in
    compare | gate | impls) _rnnbench_offer -W "$(_rnnbench_implementations)" -- "$word" ;;&
    run | check | cases | compare | gate)
        _rnnbench_offer -W "$(_rnnbench_block Suites: cases)" -- "$word"
        _rnnbench_offer -S = -W "$(_rnnbench_block Keys: cases | awk '{ print $1 }')" -- "$word"
        ;;
    esac
    _rnnbench_offer_files
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
}

_rnnbench() {
    local program=${1/#\~\//$HOME/} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} assigned='' flags valued
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _rnnbench_offer -W "--help --version $("$program" --help | awk '/^  [a-z]/ { print $1 }')" \
            -- "$word"
        return 0
    fi

    # Bash splits NAME=VALUE into three words.
    if [[ $word == = ]]; then
        assigned=yes word=
    elif [[ $previous == = ]]; then
        assigned=yes previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    flags=$(_rnnbench_block '[A-Za-z]* flags:' "$command" | awk '{ print $1 }')
    valued=$(awk -F = -v flag="$previous" '$1 == flag { print $2 }' <<<"$flags")
    if [[ $valued ]]; then
        _rnnbench_offer_flag_value "$valued"
    elif [[ $assigned ]]; then
        _rnnbench_offer_key_value "$previous"
        # What is not a key is an implementation's label.
        _rnnbench_block Keys: cases | grep -qF "  $previous " || _rnnbench_offer_flag_value IMPL,...
    elif [[ $word == -* ]]; then
        _rnnbench_offer -W "--help $(cut -d = -f 1 <<<"$flags")" -- "$word"
    else
        _rnnbench_offer_argument "$command"
    fi
    return 0
}

complete -F _rnnbench rnnbench
