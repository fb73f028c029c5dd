#!/bin/bash
# Prints the calls that the simulation could not model. Fails if the gateway's servers have ended.
set -eu
if [ -e /run/respray/gateway.pid ]; then
    kill -0 "$(</run/respray/gateway.pid)"
fi
cat /var/lib/respray/unmodelled
