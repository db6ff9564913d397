#!/usr/bin/env bash
# unpack.sh FOLDER ARCHITECTURE PACKAGE...
# Unpacks Debian packages and all that they need into FOLDER, from the sources that apt has here.
# Nothing is installed: the cross compiler's packages would remove gcc-multilib.
set -euo pipefail
folder=$(realpath -m "$1") architecture=$2
shift 2
state=$folder.apt
rm -rf "$folder"
mkdir -p "$folder" "$state"/{lists,archives}/partial

# For this machine's own architecture, what is installed need not be fetched.
status=/var/lib/dpkg/status
[ "$architecture" = "$(dpkg --print-architecture)" ] || status=/dev/null
apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State::lists=$state/lists" -o "Dir::State::status=$status" -o "Dir::Cache=$state"
    -o "Dir::Cache::archives=$state/archives" -o "APT::Sandbox::User=$(id -un)"
    -o Debug::NoLocking=1 -o Acquire::Retries=3 -o Acquire::Languages=none)
# Hooks belong to the machine's own state, and some empty its cache.
printf '#clear %s;\n' APT::Update::Post-Invoke APT::Update::Post-Invoke-Success > "$state/apt.conf"
"${apt[@]}" -c "$state/apt.conf" update
"${apt[@]}" install -y --download-only --no-install-recommends "$@"

mkdir -p "$folder"/usr/{bin,sbin,lib}
ln -s usr/bin usr/sbin usr/lib "$folder"
for package in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x -C "$folder" --keep-directory-symlink \
        --exclude=./usr/share/{doc,man,locale} --exclude='./lib/modules/*/kernel/drivers/net'
done

# An absolute link would lead a cross compiler out of the folder.
find "$folder" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
    ln -sfnr "$folder$(readlink "$link")" "$link"
done
