#!/bin/bash
# Waits until the kubelet has acted on each static pod's manifest, and each pod is ready or has died.
# kubespray counts on its own slowness there, and a verdict must not depend on who wins that race.
unsettled() {
    [ -L /run/systemd/units/invocation:kubelet.service ] || return 1
    [ -e /run/respray/settled ] || return 0
    for manifest in /etc/kubernetes/manifests/* /run/respray/stopped; do
        [ "$manifest" -nt /run/respray/settled ] && return 0
    done
    return 1
}
while unsettled && ((SECONDS < 90)); do sleep 0.05; done
[ ! -e /run/respray/taking-over ] || flock --shared /run/respray/taking-over true
