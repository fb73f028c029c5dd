#!/bin/bash
# Runs this folder's program $1 in a builder. $2 is the Debian mirror.
export DEPOT=/depot RESPRAY_DEBIAN_MIRROR=$2 SSL_CERT_FILE=/run/host-ca.pem
exec python3 /opt/respray/run.py "depot/$1"
