#!/bin/sh
# Stands in for each compiler in the emulated machine. run.py runs the cross compiler, which is ten
# times faster, so only files in the source tree can be compiled.
exec 3<> "$(echo /dev/vport*)"
{ printf '%s\0' "$PWD" "${0##*/}" "$@" | base64 -w0; echo; } >&3
read -r status <&3
exit "$status"
