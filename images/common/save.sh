#!/bin/bash
# Writes to stdout, as a tar, every file that this container has changed or added.
# /.dockerenv is as old as the container, and the image's files are older.
set -euo pipefail
export LC_ALL=C
cd /
find / -xdev \( -path /opt/respray -o -type s \) -prune -o -fprint0 /run/respray/all \
    -cnewer /.dockerenv -fprint0 /run/respray/changed
sort -z /run/respray/all | comm -z -13 - /usr/share/respray-files >/var/lib/respray/deleted
date +%s >/var/lib/respray/saved-at

# Mount points belong to Docker or the kernel.
findmnt --raw --noheadings --output TARGET >/run/respray/mounts
{
    grep -zvxFf /run/respray/mounts /run/respray/changed
    printf '%s\0' /var/lib/respray/deleted /var/lib/respray/saved-at
} | cut -z -c 2- | sort -zu | tar --create --null --no-recursion --numeric-owner --format=posix \
    --warning=no-file-changed --files-from - || [ $? = 1 ] # 1: a daemon wrote its log meanwhile
