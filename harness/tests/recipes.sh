#!/bin/bash
# recipes.sh PREFIX DIR: runs the README's recipes as written, on the rnnbench installed in PREFIX,
# in a kernel author's repository that it makes in DIR.
set -euo pipefail
prefix=$1
tests=$(cd "$(dirname "$0")" && pwd)
export PATH=$prefix/bin:$PATH RNNBENCH_CACHE=$2.cache

"$tests/ten_commits.sh" "$2" "$prefix/include"
cd "$2"
# Twice the time against so wide a threshold gives the same verdicts on any machine.
sed -i '1s/12/100/' my.c
echo 'mode=rnn_tanh hidden=32 seq=25 threshold=50%' >my.cases
git add --all
git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
    commit --quiet --message 'Do it all twice'
make --silent my.so
cp my.so old.so
cp my.so new.so

# `make test-emulated` runs the recipe for Arm.
lacking='aarch64|arm64'
[[ -e $prefix/lib/rnnbench/onednn.so ]] || lacking+='|onednn'
if [[ -e $prefix/lib/rnnbench/frameworks/onnxruntime.so ]]; then
    PYTHONPATH=$tests/import:$prefix/share/rnnbench/import "${RNNBENCH_PYTHON:-python3}" -B -W ignore - <<'END'
import torch
from test_onnx_exports import Tagger
torch.onnx.export(Tagger().eval(), (torch.randn(2, 7, 5),), "model.onnx", dynamo=False)
END
else
    lacking+='|onnx'
fi

# shellcheck disable=SC2016 # These are the fences of Markdown.
mapfile -t recipes < <(sed -n '/^## Recipes/,/^## /{/^```sh/,/^```$/{/^```/!p}}' "$tests/../../README.md")
((${#recipes[@]} > 0))
for recipe in "${recipes[@]}"; do
    if [[ $recipe =~ aarch64|arm64 ]]; then
        echo "Left to make test-emulated, since it runs in the source folder: $recipe"
    elif [[ $recipe =~ $lacking ]]; then
        echo "NOT RUN, for want of a plugin: $recipe"
    else
        echo "\$ $recipe"
        bash -c "$recipe" >"$2.log" 2>&1 || { tail -n 40 "$2.log" && exit 1; }
    fi
done
