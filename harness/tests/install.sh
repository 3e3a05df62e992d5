#!/bin/bash
# `make test-install`: install and `make gate` from a clone of HEAD, then uninstall and dist.
set -euo pipefail

source_tree=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
log=$scratch/log
trap 'rm -rf "$scratch"' EXIT

# The caller's make variables, such as BUILD and PREFIX, must not reach these builds.
unset BUILD PREFIX DESTDIR SANITIZE SUITE BASE IMPL GATE_FLAGS GATE_OUT MAKELEVEL MFLAGS
MAKEFLAGS=-j$(nproc)
export MAKEFLAGS CFLAGS=-O0
readonly TINY='mode=lstm hidden=16 seq=4'

steps=0
step() {
    echo "install.sh: $1 (at $SECONDS s)"
    steps=$((steps + 1))
}

fail() {
    tail -n 40 "$log" >&2
    echo "install.sh: FAILED: $1" >&2
    exit 1
}

succeeds() {
    "$@" >"$log" 2>&1 || fail "$*"
}

fails() {
    ! "$@" >"$log" 2>&1 || fail "$* succeeded"
}

printed() {
    grep -qE -- "$1" "$log" || fail "the output lacks '$1'"
}

files_in() {
    (cd "$1" && find . -type f | sort)
}

prefix="$scratch/my prefix"
destdir="$scratch/a packager's root"

step "a clone installs under PREFIX and under DESTDIR"
succeeds git clone "file://$source_tree" "$scratch/clone"
cd "$scratch/clone"
succeeds make install PREFIX="$prefix"
succeeds make install PREFIX=/usr DESTDIR="$destdir"
succeeds diff -r "$prefix" "$destdir/usr"
for file in include/rnnbench{,_glue}.h lib/pkgconfig/rnnbench.pc lib/rnnbench/{naive,blas}.so \
    share/man/man1/rnnbench.1 share/bash-completion/completions/rnnbench; do
    succeeds test -s "$prefix/$file"
done

step "uninstall removes all that install wrote, and nothing else"
touch "$destdir/usr/lib/rnnbench/mine.so"
succeeds make uninstall PREFIX=/usr DESTDIR="$destdir"
succeeds test "$(files_in "$destdir")" = ./usr/lib/rnnbench/mine.so
succeeds test ! -e "$destdir/usr/share/rnnbench"

export RNNBENCH_CACHE=$scratch/cache
step "make gate refuses an unknown revision or plugin"
fails make gate BASE=no-such-branch
printed 'unknown revision BASE=no-such-branch'
fails make gate BASE=HEAD IMPL=no-such-plugin
printed "no plugin is called 'no-such-plugin'"

step "make gate fails on a wrong kernel, gates the rest, and leaves the sources alone"
sed -i 's/tanhf(/sinf(/' impls/naive/*.[ch]
changes=$(git status --porcelain && git diff)
succeeds test -n "$changes"
# So wide a threshold leaves the verdict to correctness, whatever the machine's load.
gate=(make gate BASE=HEAD SUITE="$TINY"
    GATE_FLAGS='--no-corners --threshold 1000% --allow-inconclusive')
fails "${gate[@]}" IMPL=naive,blas GATE_OUT=results/red
printed '^naive: wrong'
printed '^blas: pass'
printed '^worst exit code: 1 '
succeeds test -s results/red/naive.jsonl -a -s results/red/blas.jsonl -a -s results/red/summary.md
succeeds test "$changes" = "$(git status --porcelain && git diff)"

step "make gate passes once the kernel is mended"
git checkout --quiet -- impls
succeeds "${gate[@]}" IMPL=naive
printed '^worst exit code: 0 '

step "dist packs the tracked files"
touch cases/private.cases
succeeds make dist
mkdir "$scratch/unpacked"
succeeds tar -xf build/rnnbench-*.tar.gz -C "$scratch/unpacked" --strip-components 1
succeeds diff <(git ls-files | sed 's,^,./,' | sort) <(files_in "$scratch/unpacked")

step "the installed tree runs and plots with the checkout gone"
mkdir "$scratch/elsewhere"
cp impls/example/*.c "$scratch/elsewhere"
cd "$scratch/elsewhere"
rm -rf "$scratch/clone"
PATH=$prefix/bin:$PATH
succeeds rnnbench cases smoke
printed mode=lstm
succeeds rnnbench run "$TINY" batch=1,2
succeeds rnnbench plot results --out pictures
succeeds compgen -G 'pictures/*.png'

step "the example plugin builds from the installed header and passes"
# pkg-config escapes the space in the prefix, which only eval undoes.
succeeds eval "cc -O2 -shared -fPIC $(PKG_CONFIG_PATH=$prefix/lib/pkgconfig \
    pkg-config --cflags rnnbench) example.c -o example.so -lm"
succeeds rnnbench check --impl ./example.so corners
succeeds eval "cc -O2 -shared -fPIC $(PKG_CONFIG_PATH=$prefix/lib/pkgconfig \
    pkg-config --cflags rnnbench) keras_lstm.c -o keras_lstm.so -lm"
succeeds rnnbench check --impl ./keras_lstm.so mode=lstm layers=2 dir=bi hidden=5 seq=3

step "the action's own installation gates a plugin"
succeeds env RUNNER_TEMP="$scratch" GITHUB_PATH=/dev/null GITHUB_ENV=/dev/null \
    "$source_tree/harness/action/install.sh"
succeeds "$scratch/rnnbench/bin/rnnbench" gate a=./example.so b=./example.so --metrics memory \
    mode=rnn_tanh hidden=16 seq=4

step "the tarball builds, checks and packs itself again without git"
mkdir "$scratch/no-git"
ln -s /bin/false "$scratch/no-git/git"
cd "$scratch/unpacked"
sources=$(files_in .)
succeeds env PATH="$scratch/no-git:$PATH" make all dist
succeeds build/bin/rnnbench check "$TINY"
succeeds diff <(echo "$sources") <(tar -tf build/rnnbench-*.tar.gz | sed 's,^[^/]*,.,' | sort)

step "it installs the same files as the clone, and the README's recipes run on them"
succeeds make install PREFIX="$scratch/from tarball"
cd "$scratch"
rm -rf unpacked
succeeds diff -r "$prefix" "from tarball"
"$source_tree/harness/tests/recipes.sh" "$scratch/from tarball" "$scratch/repository"

echo "install: $steps passed, 0 failed"
