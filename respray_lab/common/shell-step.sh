#!/bin/bash
# Runs the script on stdin in the folder $1. The script gets no input of its own.
script=$(mktemp -p /dev/shm)
cat >"$script"
cd "$1" || exit
bash -e "$script" </dev/null 2>&1
