#!/bin/bash
# ten_commits.sh DIR INCLUDE: a kernel author's repository, built against the header in INCLUDE.
# After the tag v1.0, commit 4 does not build and commit 7 is 12% slower. The rest change a README.
set -euo pipefail
example=$(cd "$(dirname "$0")/../../impls/example" && pwd)
mkdir -p "$1"
cd "$1"

commit() {
    git add --all
    git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
        commit --quiet --message "$1"
}

git init --quiet --initial-branch main
cp "$example/example.c" .
cp "$example/example.py" my.py
echo '*.so' >.gitignore
printf 'my.so: my.c example.c\n\tcc -O2 -shared -fPIC -I%q my.c -o my.so -lm\n' "$2" >Makefile
cat >my.c <<'END'
#define WASTED_PERCENT 0
#define rnnbench_impl example_impl
#include "example.c"
#undef rnnbench_impl

static enum rb_status wasteful(void *context, const struct rb_call *call, struct rb_reason *why) {
    struct rb_problem part = *call->problem;
    struct rb_call first = *call;
    part.seq = part.seq * WASTED_PERCENT / 100;
    first.problem = &part;
    if (part.seq > 0)
        example_impl()->forward(context, &first, why);
    return example_impl()->forward(context, call, why);
}

const struct rb_impl *rnnbench_impl(void) {
    static struct rb_impl impl;
    impl = *example_impl();
    impl.forward = wasteful;
    return &impl;
}
END
commit 'Add the kernel'
git tag v1.0

for number in {2..10}; do
    case $number in
    4) echo 'not C' >>my.c && commit 'Break the build' ;;
    5) sed -i '$d' my.c && commit 'Mend the build' ;;
    7) sed -i '1s/0/12/' my.c && commit 'Waste some steps' ;;
    *) echo "Note $number" >>README && commit "Add note $number" ;;
    esac
done
