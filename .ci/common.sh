# shellcheck shell=bash
# What .ci/run and .ci/full share. Both install what they need, so run them as root or with sudo.
cd "$(dirname "$0")/.." || exit

tools=$(mktemp -d)
MAKEFLAGS=-j$(nproc)
export MAKEFLAGS WERROR=1

heading() {
    printf '\n== %s (at %d s)\n' "$1" "$SECONDS"
}

# test_suites 'A|B' [MAKE ARGUMENTS...]
test_suites() {
    make test TEST_FLAGS="--filter '@($1)/*'" "${@:2}"
}

from_conda_forge() {
    micromamba create --quiet -y -p "$tools/$1" -c conda-forge "${@:2}"
}

has_micromamba() {
    command -v micromamba >/dev/null
}

heading "Packages"
command -v make >/dev/null || { apt-get update -qq && apt-get install -y -qq make; }
make setup
