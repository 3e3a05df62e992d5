#!/bin/bash
# tools.sh COMMAND...: installs those that a container's image lacks. Each is a Debian package too.
set -euo pipefail

missing=()
for tool; do
    command -v "$tool" >/dev/null || missing+=("$tool")
done
((${#missing[@]} > 0)) || exit 0

echo "installing ${missing[*]}"
root=()
((EUID == 0)) || root=(sudo)
"${root[@]}" apt-get update -qq
"${root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends ca-certificates "${missing[@]}"
