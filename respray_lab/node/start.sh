#!/bin/bash
# Has PID 1 boot the node, and waits until SSH answers, for at most $1 seconds.
set -u
limit=$1

give_up() {
    journalctl --no-pager --quiet --lines=6
    journalctl --no-pager --quiet --lines=2 --identifier=sshd
    systemctl list-units --state=failed,activating --no-legend --plain | sed 's/^/not up: /'
    echo "$1"
    exit 1
}

pause() {
    ((SECONDS < limit)) || give_up "not up in $limit s; on a slow machine, raise RESPRAY_BOOT_SECONDS"
    # With no inotify instance, systemd may freeze.
    ((SECONDS < 10)) || python3 -S /opt/respray/common/inotify.py || exit
    # On a slow machine, asking often would take the processor from the boot.
    sleep "$((SECONDS / 10))${1#0}"
}

until [ -p /run/respray/start ]; do pause 0.05; done
echo /usr/bin/python3 /opt/respray/run.py node/boot.py >/run/respray/start
until [ -S /run/systemd/private ]; do pause 0.1; done
# "degraded" is a state that a scenario may have staged on purpose. etcd has not started until it
# has a quorum, for which it needs nodes that may boot later.
until [[ $(systemctl is-system-running 2>&1) =~ ^(running|degraded)$ ]]; do
    jobs=$(systemctl list-jobs --no-legend | grep -w running)
    [[ $jobs == *etcd* ]] && ! grep -qv etcd <<<"$jobs" && break
    pause 0.1
done
systemctl is-active --quiet ssh.service ssh.socket || give_up "sshd does not run"
