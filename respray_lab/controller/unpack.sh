#!/bin/bash
# Unpacks the tree on stdin as /kubespray/$1. Given a toolchain $2, also builds the tree as a
# collection and installs that. Ends with 3 if ansible-galaxy refuses the tree or crashes on it.
set -euo pipefail
tree=/kubespray/$1
mkdir "$tree"
tar -x -C "$tree"
chmod -R go-w "$tree"
if [ $# -gt 1 ]; then
    program=/toolchains/$2/bin/ansible-galaxy
    galaxy() { "$program" "$@" || exit $(($? == 1 || $? == 250 ? 3 : 1)); }
    export PYTHONPATH=/toolchains/$2/collection-build
    galaxy collection build --output-path "$tree.build" "$tree"
    galaxy collection install --no-deps -p "$tree.collections" "$tree.build"/*.tar.gz
fi
# With old access times, the kernel marks each file that a run reads.
find "$tree"* -type f -exec touch -a -d @0 {} +

# save-tree.sh compares with this list, and with its time.
list=/kubespray/.tree-$1
find "$tree"* -print0 | LC_ALL=C sort -z >"$list"
"${0%/*}/restore-tree.sh" "$list"
