#!/bin/bash
# Runs a real kubelet or containerd, in new mount and network namespaces, where it can change
# nothing that is shared and sees the same kind of machine everywhere.
set -eE
trap 'echo "sandbox: cannot $BASH_COMMAND"' ERR

# Any address can be listened on, and nothing answers.
printf '%s\n' 'link set lo up' 'route add local default dev lo' | ip -batch -
[ -e /sys/fs/cgroup/cgroup.controllers ] || mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -o remount,bind,ro /sys/fs/cgroup
# containerd asks its shim for its features, and does without them.
mount --bind /dev/null /var/lib/respray/unmodelled
# The kubelet must open the kernel's log, which is the machine's.
[ -e /dev/kmsg ] || ln -sf /dev/null /dev/kmsg
exec "$@"
