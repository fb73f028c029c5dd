#!/bin/bash
# Has PID 1 boot the node, and waits until SSH answers.
set -u
until [ -p /run/respray/start ]; do sleep 0.05; done
echo /usr/bin/python3 /opt/respray/run.py node/boot.py >/run/respray/start
until [ -S /run/systemd/private ]; do sleep 0.1; done
# "degraded" is a state that a scenario may have staged on purpose. etcd has not started until it
# has a quorum, for which it needs nodes that may boot later.
until [[ $(systemctl is-system-running 2>&1) =~ ^(running|degraded)$ ]]; do
    jobs=$(systemctl list-jobs --no-legend | grep -w running)
    [[ $jobs == *etcd* ]] && ! grep -qv etcd <<<"$jobs" && break
    sleep 0.1
done
systemctl is-active ssh.service ssh.socket
