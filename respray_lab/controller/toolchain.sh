#!/bin/bash
# Builds the toolchain $1 from the requirements on stdin, as they resolved on the date $2.
# Runs in a container that has a network and none of kubespray's or a scenario's files.
set -euo pipefail
target=/toolchains/$1
requirements=$(mktemp)
cat >"$requirements"

exec 9>"$target.lock"
flock 9
if [ ! -e "$target/versions.txt" ]; then
    export SSL_CERT_FILE=/run/host-ca.pem UV_CACHE_DIR=/toolchains/uv-cache UV_NO_PROGRESS=1
    uv=/opt/uv/bin/uv
    rm -rf "$target"
    "$uv" venv --quiet --python /usr/bin/python3 "$target"
    export VIRTUAL_ENV=$target
    # Ansible 5 has no wheel and takes minutes to build. Behind some mirrors uv would do so each time.
    mkdir -p /toolchains/wheels
    find "$UV_CACHE_DIR"/sdists-* -maxdepth 6 -name 'ansible*.whl' -exec ln -t /toolchains/wheels {} + 2>/dev/null || true
    "$uv" pip install --find-links /toolchains/wheels --exclude-newer "$2" --requirements "$requirements"
    # Building a collection needs distlib. It stays off the path that playbooks run with.
    "$uv" pip install --quiet --target "$target/collection-build" distlib==0.3.9
    # Labs mount the toolchain read-only, so Python cannot keep its bytecode later.
    find "$target"/lib/python3*/site-packages -mindepth 1 -maxdepth 1 -type d \
        ! -name ansible_collections ! -name ansible_test -print0 |
        xargs -0 "$target/bin/python" -m compileall -qq -j 0 || true
    "$uv" pip freeze >"$target/versions.new"
    mv "$target/versions.new" "$target/versions.txt"
fi
