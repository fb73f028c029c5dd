#!/bin/bash
# Does to a tree again what save-tree.sh has kept, if a checkpoint has brought any. $1 is as there.
set -euo pipefail
saved=/var/lib/respray/${1##*/}
[ -e "$saved.tar" ] || exit 0
xargs -0 rm -rf <"$saved.deleted"
# File times move in ticks, and these files must come out newer than the list.
sleep 0.02
tar -x --preserve-permissions -f "$saved.tar" -C /
