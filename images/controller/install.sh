#!/bin/bash
# Adds to a node's image what runs Ansible: a user without sudo, sshpass, and uv for toolchains.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

apt=(
    apt-get -q -o Acquire::https::CAInfo=/tmp/build/host-ca.pem -o Acquire::Retries=3
    -o Dir::Etc::SourceParts=/etc/apt/online -o Dir::Etc::SourceList=/dev/null
)
chmod 755 /tmp/build
"${apt[@]}" update
"${apt[@]}" install -y --no-install-recommends python3-pip sshpass
python3 -m pip install --cert /tmp/build/host-ca.pem --no-cache-dir --target /opt/uv uv==0.8.22
apt-get clean
useradd --create-home --shell /bin/bash --uid 1000 ansible

rm -rf /tmp/build /var/lib/apt/lists/*
find / -xdev -print0 | LC_ALL=C sort -z >/usr/share/respray-files
