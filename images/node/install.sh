#!/bin/bash
# Turns a bare Debian or Ubuntu into a node. A sealed node cannot fetch a package, so this
# installs all that kubespray asks apt for.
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
    socat sudo systemd systemd-sysv systemd-timesyncd tar unzip xfsprogs zstd
)
case "$ID-$VERSION_ID" in
debian-12) packages+=(software-properties-common mergerfs) ;;
debian-13) ;;
*) packages+=(software-properties-common) ;;
esac
apt=(apt-get -q -o Acquire::https::CAInfo=/tmp/build/host-ca.pem -o Acquire::Retries=3)
chmod 755 /tmp/build
"${apt[@]}" update
"${apt[@]}" install -y --no-install-recommends "${packages[@]}"
apt-get clean

# From here on `apt-get update` reads an empty local repository, so it succeeds offline.
mkdir /etc/apt/online /var/lib/apt/offline
find /etc/apt/sources.list /etc/apt/sources.list.d -type f -exec mv -t /etc/apt/online {} +
touch /var/lib/apt/offline/Packages
echo 'deb [trusted=yes] file:/var/lib/apt/offline ./' >/etc/apt/sources.list
rm -rf /var/lib/apt/lists/*
apt-get -q update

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
