#!/bin/bash
# Knows the modules that the node's modprobe would load.
/usr/sbin/modprobe --dry-run "${!#}" && echo "name:           ${!#}"
