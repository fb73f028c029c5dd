#!/bin/bash
# For `respray doctor`: says what a real node lacks on this machine, and fails if anything.
status=0
need() {
    local what=$1
    shift
    "$@" >/dev/null 2>&1 || { echo "$what" && status=1; }
}

for controller in cpu cpuset memory pids; do
    if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
        check=(grep -w "$controller" /sys/fs/cgroup/cgroup.controllers)
    else
        check=(mkdir "/sys/fs/cgroup/$controller/respray")
    fi
    need "a node has no $controller cgroup; enable it on the kernel's command line" "${check[@]}"
done
at=/var/lib/fitness
mkdir -p $at/{lower,upper,work,merged}
need "overlayfs cannot be mounted on a volume; load overlay, and keep Docker's data on ext4 or XFS" \
    mount -t overlay overlay -o lowerdir=$at/lower,upperdir=$at/upper,workdir=$at/work $at/merged
need "a node cannot start a container; Docker must take respray's seccomp profile" \
    unshare --mount --pid --net --fork --mount-proc true
need "iptables has no NAT; load nf_tables, nft_compat and xt_nat" \
    iptables -t nat -A OUTPUT -d 169.254.9.9 -m comment --comment respray -j DNAT --to 127.0.0.1
need "bridged pods would miss services; load br_netfilter" \
    mountpoint /proc/sys/net/bridge
exit $status
