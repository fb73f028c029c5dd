#!/bin/bash
# What a downloaded program does where the real one is in the depot.
# The arguments are its name, the version asked for, the count of the command's words, the command
# and then the caller's own.
name=$1 asked=$2 command=("${@:4:$3}")
shift $(($3 + 3))
here=${0%/*}

nobody_listens() {
    for url in ${ETCDCTL_ENDPOINTS//,/ }; do
        [[ $url =~ //([0-9.]+):([0-9]+)$ ]] || return 1
        ! true 2>/dev/null <>"/dev/tcp/${BASH_REMATCH[1]}/${BASH_REMATCH[2]}" || return 1
    done
    [ -n "$ETCDCTL_ENDPOINTS" ]
}

true 2>/dev/null >"/var/lib/respray/ran/$name $asked"
case $name in
kubeadm | kubectl | helm)
    # These programs end too soon to gain from collecting garbage.
    export GOGC=${GOGC:-800}
    "$here/settle.sh"
    ;;
etcdctl)
    # kubespray asks for the health of a cluster that it has yet to start, which would take 5 s to fail.
    ran=(/var/lib/respray/ran/etcd\ *)
    if [[ ! -e ${ran[0]} && $* != *timeout* ]] && nobody_listens; then
        export ETCDCTL_COMMAND_TIMEOUT=${ETCDCTL_COMMAND_TIMEOUT:-200ms}
    fi
    ;;
etcd)
    export ETCD_UNSAFE_NO_FSYNC=true
    # A lone member waits for an election at each start. Both times shrink, since etcd checks their ratio.
    if [[ $ETCD_INITIAL_CLUSTER != *,* && "$ETCD_HEARTBEAT_INTERVAL $ETCD_ELECTION_TIMEOUT" =~ ^[1-9][0-9]+0\ [1-9][0-9]{2}0$ ]]; then
        ((ETCD_HEARTBEAT_INTERVAL /= 10, ETCD_ELECTION_TIMEOUT /= 10))
    fi
    ;;
esac

case "$name $*" in
"etcd --version" | "etcdctl version" | "etcdutl version")
    # kubespray restarts etcd unless it finds the version that it installed.
    set -o pipefail
    "${command[@]}" "$@" | sed -E "1s/[^ ]+\$/$asked/"
    exit
    ;;
kubeadm\ *init* | kubeadm\ *join* | kubeadm\ *upgrade*)
    flag=$(/usr/bin/python3 -s /opt/respray/run.py node/standins/preflight.py "$asked" "$@")
    set -- "$@" ${flag:+"$flag"}
    ;;
esac
exec "${command[@]}" "$@"
