# shellcheck shell=sh disable=SC2154
# For install.sh: other projects' libraries, which the tarball carries and the package depends on.

# The file that the compiler takes for a library's name.
library_file() {
    realpath "$($CC -print-file-name="$1")"
}

soname() {
    objdump -p "$1" | awk '$1 == "SONAME" { print $2 }'
}

# What sprof opens only when it needs it.
opened_libraries() {
    library_file libunwind-generic.so
    library_file libcapstone.so
}

# What the given files link to, directly or not, but for glibc's own.
linked_libraries() {
    ldd "$@" | awk '$2 == "=>" && $1 !~ /^(ld-|lib(c|m|dl|rt|pthread)\.)/ { print $3 }' | sort -u
}

# dpkg may know a file in /usr/lib by its path through /lib.
package_of() {
    path=$(realpath "$1")
    { dpkg-query -S "$path" || dpkg-query -S "${path#/usr}"; } 2>/dev/null | sed 's/: .*//;q'
}

# Copies the licenses of the given files, and notes the source packages that they come from.
add_licenses() {
    licenses=$tree/share/doc/sprof/licenses
    mkdir -p "$licenses"
    for file; do
        package=$(package_of "$file")
        copyright=/usr/share/doc/${package%:*}/copyright
        if [ ! -f "$copyright" ]; then
            printf 'Found no license for %s. Add it if you pass this build on.\n' "$file" >&2
            continue
        fi
        install -m 644 "$copyright" "$licenses/${package%:*}"
        dpkg-query -W -f '${Package}: ${source:Package} ${source:Version}\n' "$package" \
            >>"$licenses/sources"
        grep -oE '/usr/share/common-licenses/[[:alnum:].-]*[[:alnum:]]' "$copyright" | sort -u |
            while read -r text; do [ ! -f "$text" ] || install -m 644 "$text" "$licenses"; done
    done
    [ ! -f "$licenses/sources" ] || sort -u -o "$licenses/sources" "$licenses/sources"
}

# Puts copies in lib/sprof. The linked ones get names of their own: the reader is loaded into users'
# programs, which must not be handed our GLib when they ask for the system's.
# shellcheck disable=SC2016,SC2086
carry_libraries() {
    command -v patchelf >/dev/null || fail "Missing package: patchelf. 'make deps' installs it."
    carried=$tree/lib/sprof renames=
    mkdir "$carried"
    opened=$(opened_libraries)
    linked=$(linked_libraries "$build/sprof" "$build/libsampler-reader.so" $opened)
    for file in $opened; do
        install "$file" "$carried/$(soname "$file")"
    done
    for file in $linked; do
        name=libsprof-${file##*/lib}
        install "$file" "$carried/$name"
        patchelf --set-soname "$name" "$carried/$name"
        renames="$renames --replace-needed ${file##*/} $name"
    done
    relink '$ORIGIN' "$carried"/*
    relink '$ORIGIN/sprof' "$tree/lib/libsampler-reader.so"
    relink '$ORIGIN/../lib/sprof' "$tree/bin/sprof"
    add_licenses $opened $linked
}

# shellcheck disable=SC2086
relink() {
    run_path=$1
    shift
    for file; do
        patchelf $renames "$file"
        patchelf --set-rpath "$run_path" "$file"
    done
}

# The Depends line of a package of the tree.
dependencies() {
    mkdir "$scratch/debian"
    : >"$scratch/debian/control"
    linked=$(cd "$scratch" && dpkg-shlibdeps -O "$tree/bin/sprof" \
        "$tree/lib/libsampler-reader.so")
    printf %s "${linked#*=}"
    for file in $(opened_libraries); do
        printf ', %s' "$(package_of "$file" | cut -d: -f1)"
    done
}
