#!/bin/bash
# Installs the rnnbench that this script came with, for the rest of the job.
set -euo pipefail

prefix=${RUNNER_TEMP:?}/rnnbench
# A gate runs only the user's plugin, so oneDNN is left out.
make -C "$(dirname "$0")/../.." -j"$(nproc)" setup install ONEDNN=0 PREFIX="$prefix" \
    BUILD="$RUNNER_TEMP/rnnbench-build"
echo "$prefix/bin" >>"${GITHUB_PATH:?}"
{
    echo "PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
    echo "CPATH=$prefix/include${CPATH:+:$CPATH}"
} >>"${GITHUB_ENV:?}"
