#!/bin/bash
# Prints each call that the simulation could not model, after its age in seconds. Fails if the
# gateway's servers have ended, or the machine is short of what the nodes need.
set -eu
if [ -e /run/respray/gateway.pid ]; then
    kill -0 "$(</run/respray/gateway.pid)"
    python3 -S /opt/respray/common/inotify.py
fi
awk -v now="$EPOCHREALTIME" '$1 ~ /^[0-9.]+$/ { $1 = sprintf("%.3f", now - $1) } 1' /var/lib/respray/unmodelled
