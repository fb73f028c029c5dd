#!/bin/bash
# Gives the controller's user the lab's SSH key, and trusts the gateway's CA.
set -euo pipefail
install -d -o ansible -g ansible -m 700 /home/ansible/.ssh
install -d -o ansible -g ansible /home/ansible/inventory
install -o ansible -g ansible -m 600 /run/respray/id_ed25519 /home/ansible/.ssh/id_ed25519
install -o ansible -g ansible -m 600 /opt/respray/controller/ssh_config /home/ansible/.ssh/config
/opt/respray/common/trust-ca.sh </run/respray/ca.crt

# The survey may have unpacked a tree before the checkpoint came.
for list in /kubespray/.tree-*; do
    "${0%/*}/restore-tree.sh" "$list"
done
