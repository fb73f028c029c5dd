#!/bin/bash
# Writes to stdout, as a tar, every file that this container has changed or added.
# /.dockerenv is as old as the container, and the image's files are older.
set -euo pipefail
export LC_ALL=C
cd /

# The files of an etcd that runs are no copy of any moment. The lab is not used after this.
pkill -STOP -x 'etcd|kube-apiserver|kube-controller|kube-scheduler' || true

# A daemon, or Ansible's watchdog for `async`, may write or delete files meanwhile.
despite_changes() {
    local said=/run/respray/complaints
    local harmless='No such file or directory$|as we read it$|before we read it$|File shrank by|due to previous errors$'
    "$@" 2>$said || { [ $? -le 2 ] && [ -s $said ] && ! grep -vE "$harmless" $said >&2; }
}

# kubespray's trees come from git again, so the controller keeps what was done to each since then.
for list in /kubespray/.tree-*; do
    [ ! -e "$list" ] || /opt/respray/controller/save-tree.sh "$list"
done
[ -e /var/lib/respray/born ] || touch -r /.dockerenv /var/lib/respray/born

# apt's caches are large, and it builds one again when that no longer fits its lists.
despite_changes find / -xdev \( -path /opt/respray -o -type s \) -prune -o -fprint0 /run/respray/all \
    -cnewer /.dockerenv ! -path '/var/cache/apt/*.bin' -fprint0 /run/respray/changed
sort -z /run/respray/all | comm -z -13 - /usr/share/respray-files >/var/lib/respray/deleted
date +%s >/var/lib/respray/saved-at

# etcd reserves 64 MB for each file of its log, and tar looks for holes only in a file that has some.
while IFS= read -r -d '' log; do
    [ -f "$log" ] || continue
    cp --archive --sparse=always -- "$log" /run/respray/log
    cp --archive --sparse=always -- /run/respray/log "$log"
done < <(grep -zE '/member/wal/[^/]+$' /run/respray/changed)

whole=(--sparse --xattrs --xattrs-include='*')
# Mount points belong to Docker or the kernel.
findmnt --raw --noheadings --output TARGET >/run/respray/mounts
{
    grep -zvxFf /run/respray/mounts /run/respray/changed
    printf '%s\0' /var/lib/respray/deleted /var/lib/respray/saved-at
} | cut -z -c 2- | sort -zu |
    despite_changes tar --create "${whole[@]}" --null --no-recursion --numeric-owner --format=posix --files-from -
