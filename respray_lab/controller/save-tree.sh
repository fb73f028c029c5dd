#!/bin/bash
# Keeps what has been written to a tree, or deleted from it, where a checkpoint finds it.
# $1 is the list of its files that unpack.sh has left.
set -euo pipefail
export LC_ALL=C
tree=/kubespray/${1##*/.tree-} saved=/var/lib/respray/${1##*/}
find "$tree"* -print0 | sort -z | comm -z -13 - "$1" >"$saved.deleted"
find "$tree"* -cnewer "$1" -print0 | cut -z -c 2- |
    tar --create --null --no-recursion --format=posix -C / --files-from - -f "$saved.tar"
