#!/bin/sh
# The program of the pause image. kubeadm runs it with -v, to see a job complete.
[ "${1:-}" = -v ] && exec catatonit -V
exec catatonit -P
