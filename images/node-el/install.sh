#!/bin/bash
# Turns a bare Rocky Linux or AlmaLinux 9 into a node, as images/node/install.sh does a Debian.
set -euo pipefail

packages=(
    bash-completion conntrack-tools container-selinux dbus device-mapper-libs e2fsprogs findutils
    hostname iproute ipset iptables-nft iputils ipvsadm kmod libseccomp nftables nss openssh-server
    openssl passwd procps-ng python3 python3-cryptography python3-libselinux python3-pyyaml rsync
    socat sudo systemd tar unzip util-linux xfsprogs zstd curl diffutils
)
dnf -y --allowerasing --setopt=sslcacert=/tmp/build/host-ca.pem --setopt=install_weak_deps=False \
    install "${packages[@]}"
dnf clean all

# The gateway answers as the distribution's own archive, and not as its list of mirrors.
sed -i -E 's/^mirrorlist=/#&/; s/^# ?baseurl=/baseurl=/' /etc/yum.repos.d/*.repo
# A host's AppArmor profile for unix_chkpwd does not let it override a file's mode, which here is 0.
chmod 400 /etc/shadow

# A node's boot writes to the places that Debian has for these.
mkdir -p /usr/local/share/ca-certificates /etc/python3.9
ln -s /usr/local/share/ca-certificates/respray.crt /etc/pki/ca-trust/source/anchors/
ln -sf /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/ssl/certs/ca-certificates.crt
ln -s /etc/python3.9/sitecustomize.py /usr/lib/python3.9/site-packages/
ln -s /usr/lib/systemd/system/sshd.service /etc/systemd/system/ssh.service
ssh-keygen -A

# These would act on the host's kernel or devices, or wake up in the middle of a trial.
systemctl mask --force console-getty.service dev-hugepages.mount dnf-makecache.timer getty.target \
    proc-sys-fs-binfmt_misc.automount sys-{fs-fuse-connections,kernel-{config,debug,tracing}}.mount \
    systemd-{binfmt,firstboot,logind,modules-load,pstore,remount-fs,udevd}.service \
    systemd-journald-audit.socket systemd-tmpfiles-clean.timer tmp.mount
: >/etc/tmpfiles.d/tmp.conf
sed -i 's/^#\?ReadKMsg=.*/ReadKMsg=no/' /etc/systemd/journald.conf
: >/etc/machine-id

install -m 755 /tmp/build/wait.sh /usr/local/sbin/respray-wait
install -d -m 777 /var/lib/respray
install -m 666 /dev/null /var/lib/respray/unmodelled
rm -r /tmp/build
# A checkpoint finds deleted files by comparing with this list.
find / -xdev -print0 | LC_ALL=C sort -z >/usr/share/respray-files
