#!/bin/bash
# kubespray replaces these by rename, which fails on Docker's bind mounts.
set -eu
umount /etc/hosts /etc/hostname /etc/resolv.conf
