#!/bin/bash
# containerd's shim calls this as runc, which kubespray has installed beside the shim.
for word; do
    if [ "${previous:-}" = --bundle ] || [ "${previous:-}" = --process ]; then
        /usr/bin/python3 -IS /opt/respray/node/real/confine.py "$word" || exit
    fi
    previous=$word
done
caller=$(readlink "/proc/$PPID/exe")
exec "${caller%/*}/runc" "$@"
