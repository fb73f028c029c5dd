#!/bin/bash
# Trusts the CA on stdin, as update-ca-certificates would in several seconds.
set -euo pipefail
ca=/usr/local/share/ca-certificates/respray.crt
[ ! -e "$ca" ] || exit 0
tee "$ca" >>/etc/ssl/certs/ca-certificates.crt
# Some clients read the bundle, and others look a CA up by the hash of its name.
ln -s "$ca" /etc/ssl/certs/respray.pem
# openssl would first read the whole bundle.
hash=$(SSL_CERT_FILE=/dev/null openssl x509 -noout -subject_hash -in "$ca")
ln -s respray.pem "/etc/ssl/certs/$hash.0"
