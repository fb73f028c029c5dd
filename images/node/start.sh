#!/bin/bash
# Has PID 1 boot the node, and waits until SSH answers.
set -u
until [ -p /run/respray/start ]; do sleep 0.05; done
echo /usr/bin/python3 /opt/respray/node/boot.py >/run/respray/start
until [ -S /run/systemd/private ]; do sleep 0.1; done
# "degraded" is a state that a scenario may have staged on purpose.
until [[ $(systemctl is-system-running --wait 2>&1) =~ ^(running|degraded)$ ]]; do sleep 0.1; done
systemctl is-active ssh.service ssh.socket
