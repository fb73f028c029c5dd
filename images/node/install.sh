#!/bin/bash
# Turns a bare Debian or Ubuntu into a node. It installs what kubespray asks apt for with its
# sample's settings, so that an ordinary trial fetches no package.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive PATH=/usr/sbin:/usr/bin:/sbin:/bin

printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
mkdir -p /etc/dpkg/dpkg.cfg.d
cat >/etc/dpkg/dpkg.cfg.d/respray <<'END'
force-unsafe-io
path-exclude=/usr/share/doc/*
path-exclude=/usr/share/man/*
path-exclude=/usr/share/locale/*
END

# A bootstrapped base is only unpacked: no package's scripts have run yet.
if [ -d /var/cache/bootstrap ]; then
    touch /var/lib/dpkg/status
    ln -sf mawk /usr/bin/awk
    for package in base-passwd base-files dpkg libc6; do
        dpkg --force-depends --install "/var/cache/bootstrap/$package.deb"
    done
    dpkg --force-depends --unpack /var/cache/bootstrap/*.deb
    dpkg --force-depends --configure --pending
    rm -r /var/cache/bootstrap
fi

# shellcheck source=/dev/null
. /etc/os-release
if [ "$ID" = debian ]; then
    rm -f /etc/apt/sources.list.d/*
    echo "deb $MIRROR $VERSION_CODENAME main" >/etc/apt/sources.list
    # A base from a registry has security updates, and their dependants must match them.
    if [ -e /etc/apt/apt.conf.d/docker-clean ]; then
        echo "deb $MIRROR-security $VERSION_CODENAME-security main" >>/etc/apt/sources.list
    fi
fi

packages=(
    apparmor apt-transport-https bash-completion ca-certificates conntrack curl dbus e2fsprogs
    ebtables gnupg iproute2 ipset iptables iputils-ping ipvsadm kmod libseccomp2 nftables
    openssh-server openssl procps python3 python3-apt python3-cryptography python3-yaml rsync
    socat sudo systemd systemd-sysv systemd-timesyncd tar tzdata unzip xfsprogs zstd
)
case "$ID-$VERSION_ID" in
debian-11) packages+=(ifupdown software-properties-common) ;;
debian-12) packages+=(ifupdown software-properties-common mergerfs) ;;
debian-13) packages+=(ifupdown) ;;
ubuntu-24.04) packages+=(software-properties-common systemd-resolved) ;;
*) packages+=(software-properties-common) ;;
esac
# A registry's image has apt keep no cache, which each of Ansible's calls would then build again.
rm -f /etc/apt/apt.conf.d/docker-*
# An archive's index expires, as that of Debian 11's security updates has, and so does a kept copy.
printf 'Acquire::%s;\n' 'Check-Valid-Until "false"' 'Languages "none"' >/etc/apt/apt.conf.d/respray
apt=(apt-get -q -o Acquire::https::CAInfo=/tmp/build/host-ca.pem -o Acquire::Retries=3)
chmod 755 /tmp/build
"${apt[@]}" update
"${apt[@]}" install -y --no-install-recommends "${packages[@]}"
apt-get clean

# The gateway answers as the distribution's archive. The lists stay, under that archive's name, since
# each node would otherwise spend seconds on fetching them.
mkdir /etc/apt/online
find /etc/apt/sources.list /etc/apt/sources.list.d -type f -exec cp -t /etc/apt/online {} +
if [ "$ID" = debian ]; then
    sed -i -E 's#^deb [^ ]+ [a-z]+(-security)? #deb http://deb.debian.org/debian\1 '"$VERSION_CODENAME"'\1 #' \
        /etc/apt/sources.list
    for list in /var/lib/apt/lists/*_dists_*; do
        name=${list##*_dists_} archive=deb.debian.org_debian
        [[ $name != *-security_* ]] || archive+=-security
        mv -n "$list" "/var/lib/apt/lists/${archive}_dists_$name" || true
    done
fi
apt-cache gencaches

# These would act on the host's kernel or devices, or wake up in the middle of a trial.
systemctl mask apparmor.service apt-daily-upgrade.timer apt-daily.timer console-getty.service \
    dev-hugepages.mount dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer \
    getty.target proc-sys-fs-binfmt_misc.automount sys-fs-fuse-connections.mount \
    sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
    systemd-binfmt.service systemd-firstboot.service systemd-journald-audit.socket \
    systemd-logind.service systemd-modules-load.service systemd-pstore.service \
    systemd-remount-fs.service systemd-tmpfiles-clean.timer systemd-udevd.service tmp.mount
# These look for disks, consoles and boot options, at each boot and each `daemon-reload`.
mkdir -p /etc/systemd/system-generators
for name in cryptsetup debug getty gpt-auto hibernate-resume integritysetup run system-update veritysetup; do
    ln -s /dev/null "/etc/systemd/system-generators/systemd-$name-generator"
done
# /tmp holds kubespray's downloads, which must outlive the boot that ends a restore.
: >/etc/tmpfiles.d/tmp.conf
mkdir -p /etc/systemd/journald.conf.d
printf '[Journal]\nStorage=volatile\nReadKMsg=no\n' >/etc/systemd/journald.conf.d/respray.conf
sed -i '/pam_motd/d' /etc/pam.d/sshd
: >/etc/machine-id
rm -f /var/lib/dbus/machine-id /usr/sbin/policy-rc.d

install -m 755 /tmp/build/wait.sh /usr/local/sbin/respray-wait
install -d -m 777 /var/lib/respray
install -m 666 /dev/null /var/lib/respray/unmodelled
rm -r /tmp/build
# A checkpoint finds deleted files by comparing with this list.
find / -xdev -print0 | LC_ALL=C sort -z >/usr/share/respray-files
