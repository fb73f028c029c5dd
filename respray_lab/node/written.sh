#!/bin/bash
# Writes to stdout, as a tar, the files and links that differ from the image's, and a list of those
# that are gone. The arguments are patterns of paths to leave out.
set -euo pipefail
export LC_ALL=C
cd /

left_out=(-type s)
for pattern; do
    left_out+=(-o -path "$pattern")
done
gone=/run/respray/deleted
find / -xdev -ignore_readdir_race -print0 | sort -z | comm -z -13 - /usr/share/respray-files |
    tr '\0' '\n' >$gone
{
    find / -mindepth 1 -xdev -ignore_readdir_race \( "${left_out[@]}" \) -prune -o \
        -cnewer /.dockerenv ! -type d -print0
    printf '%s\0' $gone
} | cut -z -c 2- |
    tar --create --null --no-recursion --hard-dereference --numeric-owner --ignore-failed-read --files-from -
