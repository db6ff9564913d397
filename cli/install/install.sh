#!/bin/sh
# make install, uninstall, dist and deb. All deal in one tree, in which no file names its place.
set -eu
umask 022
action=$1 build=$2 version=$3
case $SPROF_PREFIX in
\~/*) prefix=$HOME${SPROF_PREFIX#\~} ;;
*) prefix=$SPROF_PREFIX ;;
esac
root=$SPROF_DESTDIR$prefix
manifest=share/sprof/manifest
# shellcheck source=cli/install/libraries.sh
. cli/install/libraries.sh

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

# glibc's tools have a sprof and a sprof.1 too. Ours, unlike those, speak of "sprof run".
is_foreign() {
    case $1 in
    bin/sprof | share/man/man1/sprof.1) [ -e "$root/$1" ] && ! grep -qs 'sprof run' "$root/$1" ;;
    *) false ;;
    esac
}

# Lays out the tree in a temporary folder, $tree.
stage() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    tree=$scratch/sprof-$version
    share=$tree/share
    mkdir -p "$tree/bin" "$tree/include" "$tree/lib/pkgconfig" "$tree/lib/cmake/sprof" \
        "$share/sprof" "$share/doc/sprof" "$share/man/man1" "$share/bash-completion/completions" \
        "$share/zsh/site-functions" "$share/fish/vendor_completions.d"
    install "$build/sprof" "$tree/bin"
    for library in "$build"/libsampler*.so; do
        install "$(realpath "$library")" "$tree/lib"
        [ ! -L "$library" ] || cp -P "$library" "$tree/lib"
    done
    install -m 644 include/sprof.h "$tree/include"
    cp -R --no-preserve=mode LICENSE docs/. "$share/doc/sprof"
    find "$share/doc/sprof" -name '*.mk' -delete
    # These two are built in.
    add_licenses "$(library_file libunwind-generic.so)" "$(library_file libiberty.a)"
    install -m 644 cli/install/sprofConfig.cmake "$tree/lib/cmake/sprof"
    sed "s/@VERSION@/$version/" cli/install/sprof.pc.in >"$tree/lib/pkgconfig/sprof.pc"
    sed "s/@VERSION@/$version/" cli/install/sprofConfigVersion.cmake.in \
        >"$tree/lib/cmake/sprof/sprofConfigVersion.cmake"

    "$build/sprof" help --man >"$share/man/man1/sprof.1"
    for command in $("$build/sprof" help --list); do
        "$build/sprof" help --man "$command" >"$share/man/man1/sprof-$command.1"
    done
    "$build/sprof" help --completions bash >"$share/bash-completion/completions/sprof"
    "$build/sprof" help --completions zsh >"$share/zsh/site-functions/_sprof"
    "$build/sprof" help --completions fish >"$share/fish/vendor_completions.d/sprof.fish"
}

write_manifest() {
    : >"$tree/$manifest"
    find "$tree" ! -type d -printf '%P\n' | sort >"$tree/$manifest"
}

refresh_loader_cache() {
    case $(id -u):$root in
    0:/usr | 0:/usr/ | 0:/usr/local | 0:/usr/local/) PATH=$PATH:/sbin ldconfig ;;
    esac
}

say_how_to_call() {
    bin=$(realpath "$root/bin")
    first=$(command -v sprof || true)
    printf 'Installed sprof %s as %s/sprof.\n' "$version" "$bin"
    if [ -z "$first" ]; then
        printf 'Add %s to PATH.\n' "$bin"
    elif [ "$(realpath "$first")" != "$bin/sprof" ]; then
        grep -qs 'sprof run' "$first" && what='another installation' || what="glibc's unrelated tool"
        printf 'But %s, %s, comes first on PATH: put %s before it.\n' "$first" "$what" "$bin"
    fi
}

do_install() {
    for file in bin/sprof share/man/man1/sprof.1; do
        ! is_foreign "$file" || fail "$root/$file is not ours (glibc has a tool of that name)," \
            "so nothing was installed. Choose another PREFIX, such as /usr/local or ~/.local."
    done
    if ! mkdir -p "$root/bin" 2>/dev/null || [ ! -w "$root/bin" ]; then
        fail "Cannot write to $root/bin. Use sudo, or install for yourself with PREFIX=~/.local."
    fi
    stage
    write_manifest
    while read -r file; do
        mkdir -p "$root/${file%/*}"
        # Programs that are running keep the files that they have mapped.
        cp -P --remove-destination "$tree/$file" "$root/$file"
    done <"$tree/$manifest"
    refresh_loader_cache
    [ -n "$SPROF_DESTDIR" ] || say_how_to_call
}

do_uninstall() {
    [ -f "$root/$manifest" ] ||
        fail "sprof is not installed in $root. Give the PREFIX that 'make install' was given."
    while read -r file; do
        is_foreign "$file" || rm -f "$root/$file"
    done <"$root/$manifest"
    find "$root/share/sprof" "$root/share/doc/sprof" "$root/lib/cmake/sprof" -type d -empty -delete
    refresh_loader_cache
}

do_dist() {
    stage
    carry_libraries
    write_manifest
    tarball=$build/sprof-$version-linux-$(uname -m).tar.gz
    tar -C "$scratch" --sort=name --owner=0 --group=0 -czf "$tarball" "sprof-$version"
    printf 'Wrote %s. Unpack it anywhere, and run bin/sprof from there.\n' "$tarball"
}

# It goes under /usr/local, which leaves glibc's sprof and sprof.1 alone and comes before them.
do_deb() {
    stage
    architecture=$(dpkg --print-architecture)
    contents=$scratch/package
    mkdir -p "$contents/DEBIAN" "$contents/usr"
    rmdir "$share/sprof"
    mv "$tree" "$contents/usr/local"
    tree=$contents/usr/local
    depends=$(dependencies)
    cat >"$contents/DEBIAN/control" <<EOF
Package: sprof
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-sprof}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk "$contents/usr" | cut -f1)
Depends: $depends
Section: devel
Priority: optional
Description: sampling profiler for native Linux programs
EOF
    echo 'activate-noawait ldconfig' >"$contents/DEBIAN/triggers"
    install cli/install/postrm.sh "$contents/DEBIAN/postrm"
    deb=$build/sprof_${version}_$architecture.deb
    dpkg-deb --root-owner-group -Zgzip --build "$contents" "$deb" >/dev/null
    printf 'Wrote %s. Install it with: sudo apt install %s\n' "$deb" "$(realpath "$deb")"
}

"do_$action"
