#!/bin/bash
# Keeps the node's own list of loaded modules, and leaves the host's kernel alone.
list=/run/respray/modules
action=load
for word; do
    case $word in
    -r | --remove) action=remove ;;
    -n | --dry-run) action=none ;;
    -* | *=* | '') ;;
    *) module=${word//-/_} ;;
    esac
done
# Linux 4.19 merged these into nf_conntrack.
if [[ ${module:-} =~ ^(nf_conntrack_ipv[46])?$ ]]; then
    echo "modprobe: FATAL: Module ${module:-} not found in directory /lib/modules/$(uname -r)" >&2
    exit 1
fi
if [ $action != none ]; then
    others=$(grep -v "^$module " $list)
    {
        [ -z "$others" ] || echo "$others"
        [ $action = remove ] || echo "$module 16384 0 - Live 0x0000000000000000"
    } >$list
fi
