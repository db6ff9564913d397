#!/bin/sh
# Copied to bin/TOOL beside the unpacked packages, this runs that tool for aarch64.
top=$(dirname "$0")/.. tool=$(basename "$0")
export LD_LIBRARY_PATH="$top/cross/usr/lib/x86_64-linux-gnu" PATH="$top/cross/usr/bin:$PATH"
case $tool in
gcc | g++)
    libraries=$top/root/usr/lib/aarch64-linux-gnu
    exec "aarch64-linux-gnu-$tool-12" --sysroot="$top/root" -B"$libraries" "$@" ;;
clang)
    exec clang --target=aarch64-linux-gnu --sysroot="$top/root" --gcc-toolchain="$top/cross/usr" \
        --ld-path="$top/cross/usr/bin/aarch64-linux-gnu-ld" "$@" ;;
pkg-config)
    PKG_CONFIG_SYSROOT_DIR=$top/root PKG_CONFIG_LIBDIR=$top/root/usr/lib/aarch64-linux-gnu/pkgconfig:$top/root/usr/share/pkgconfig \
        exec pkg-config "$@" ;;
*)
    exec "aarch64-linux-gnu-$tool" "$@" ;;
esac
