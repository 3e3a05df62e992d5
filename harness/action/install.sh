#!/bin/bash
# Installs the rnnbench that this script came with, for the rest of the job.
set -euo pipefail

here=$(dirname "$0")
prefix=${RUNNER_TEMP:?}/rnnbench
"$here/tools.sh" make
# The job's build settings are meant for its kernel.
unset CFLAGS CPPFLAGS LDFLAGS MAKEFLAGS DESTDIR SANITIZE WERROR
for target in 'x86_64 nehalem|sandybridge' 'aarch64 neon|sve' 'riscv64 rvv'; do
    if [[ ${INPUT_EMULATE:-} =~ ${target#* } ]]; then
        compiler=()
        [[ ${target% *} == "$(uname -m)" ]] || compiler=("CC=${target% *}-linux-gnu-gcc")
        make -C "$here/../.." setup worker "${compiler[@]}" BUILD="$RUNNER_TEMP/rnnbench-build"
    fi
done
make -C "$here/../.." -j"$(nproc)" setup install-gate PREFIX="$prefix" \
    BUILD="$RUNNER_TEMP/rnnbench-build"
echo "$prefix/bin" >>"${GITHUB_PATH:?}"
{
    echo "PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
    echo "CPATH=$prefix/include${CPATH:+:$CPATH}"
} >>"${GITHUB_ENV:?}"
