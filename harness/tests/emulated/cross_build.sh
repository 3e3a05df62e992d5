#!/bin/bash
# cross_build.sh BUILD CASES...: builds the whole project for aarch64 under BUILD/aarch64, runs that
# harness under QEMU, and has BUILD's own check the shipped plugins on the cases.
set -euo pipefail
build=$(realpath "$1")
cases=("${@:2}")
sysroot=$build/arm64-packages/root
libraries=$sysroot/usr/lib/aarch64-linux-gnu

# Unpacked beside the build, with lists of their own: the machine's packages stay as they are.
unpack_arm64_packages() (
    mkdir -p "$build"/arm64-packages/{lists,archives}/partial
    cd "$build/arm64-packages"
    touch status
    options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$PWD"
        -o "Dir::State::status=$PWD/status" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
    apt-get "${options[@]}" update
    apt-get "${options[@]}" download libglib2.0-0 libglib2.0-dev libpcre2-8-0 libjansson4 \
        libjansson-dev libcsv3 libcsv-dev libopenblas0-openmp libopenblas-openmp-dev libgfortran5 \
        libdnnl2 libdnnl-dev ocl-icd-libopencl1 libpcre2-dev
    for package in *.deb; do
        dpkg-deb --extract "$package" unpacking
    done
    # pkg-config's answers are to lead here.
    find unpacking -name '*.pc' -type f -exec sed -i "s|=/usr|=$sysroot/usr|" {} +
    mv unpacking root
)

[[ -d $sysroot ]] || unpack_arm64_packages
export LD_LIBRARY_PATH=$libraries
PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$libraries/openblas-openmp/pkgconfig \
    make CC=aarch64-linux-gnu-gcc BUILD="$1/aarch64" ONEDNN=1 ONEDNN_PREFIX= \
    ONNXRUNTIME_PREFIX= OPENBLAS_PC=openblas CPPFLAGS="-isystem $sysroot/usr/include" \
    LDFLAGS="-L$libraries -Wl,-rpath-link,$libraries"

# The harness itself. Its workers need QEMU too, so a script takes the place of that program.
arm=$build/aarch64/emulated
rm -rf "$arm"
mkdir -p "$arm/libexec/rnnbench"
cp -r "$build"/aarch64/{bin,lib,share} "$arm"
printf '#!/bin/bash\nexec qemu-aarch64 %q "$@"\n' "$build/aarch64/libexec/rnnbench/worker" \
    >"$arm/libexec/rnnbench/worker"
chmod +x "$arm/libexec/rnnbench/worker"
[[ -e /lib/ld-linux-aarch64.so.1 ]] || export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
QEMU_CPU=max,pauth=off qemu-aarch64 "$arm/bin/rnnbench" check --impl naive --checks values,abi \
    mode=lstm hidden=5 seq=3 dtype=f32,bf16,int8
unset QEMU_LD_PREFIX

plugins=$build/aarch64/lib/rnnbench
"$build/bin/rnnbench" impls "$plugins/onednn.so" --emulate neon | grep -E 'version .* asimd'
for plugin in naive blas onednn; do
    "$build/bin/rnnbench" check --impl "$plugins/$plugin.so" --emulate neon "${cases[@]}"
done
"$build/bin/rnnbench" check --impl "$build/tests/emulated/naive-riscv64.so" --emulate rvv128 \
    "${cases[@]}"
