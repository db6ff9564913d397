#!/bin/sh
# dpkg removes the folders that a package leaves empty, but the system expects these.
set -e
for folder in bin include lib share/man; do
    mkdir -p "$DPKG_ROOT/usr/local/$folder"
done
