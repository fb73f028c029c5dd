#!/bin/bash
# Lists the files of the tree /kubespray/$1, or of its installed collection, that were read.
set -euo pipefail
for root in "/kubespray/$1" "/kubespray/$1".collections/ansible_collections/*/*; do
    if [ -d "$root" ]; then
        find "$root" -type f -newerat @1 -printf '%P\n'
    fi
done
