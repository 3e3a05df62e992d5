#!/bin/bash
# dist.sh FOLDER TARBALL: packs the sources, as they are now, under FOLDER/.
set -euo pipefail
shopt -s nullglob

# In a checkout git decides, which keeps a user's own cases and weights out.
list_sources() {
    if git ls-files --error-unmatch Makefile >/dev/null 2>&1; then
        git ls-files -z
    else
        find Makefile ./*.md harness impls cases plots/*.{gp,md} results/*.md .c[il]* .git[hi]* .ruff.toml \
            -name __pycache__ -prune -o -type f -print0 | sed -z 's,^\./,,'
    fi
}

list_sources | LC_ALL=C sort -z |
    tar --create --gzip --file "$2" --owner 0 --group 0 --numeric-owner \
        --transform "s,^,$1/,S" --null --files-from -
