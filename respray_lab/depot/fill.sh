#!/bin/bash
# Fills the depot with the order on stdin. $1 is the Debian mirror.
export DEPOT=/depot RESPRAY_DEBIAN_MIRROR=$1 SSL_CERT_FILE=/run/host-ca.pem
exec python3 /opt/respray/run.py depot/__main__.py
