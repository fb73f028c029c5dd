#!/bin/bash
# The bytes that this node's processes and its files in memory take.
processes=$(cat /proc/[0-9]*/smaps_rollup 2>/dev/null | awk '/^Pss:/ { sum += $2 } END { print sum }')
files=$(df --output=used -k /run | tail -1)
echo $(((processes + files) * 1024))
