#!/bin/bash
# ExecStop of etcd's units. etcd gives the API server's connections seconds to end, which they never
# do, and then hands its leadership over. This does the second without the first, and kills it: its
# log has all that it has acknowledged. Where that cannot be done, etcd stops in its own way.

ask() {
    curl --silent --fail --max-time 0.5 --cacert "$ETCD_TRUSTED_CA_FILE" --cert "$ETCD_CERT_FILE" \
        --key "$ETCD_KEY_FILE" --data "$2" "${ETCD_ADVERTISE_CLIENT_URLS%%,*}/v3/$1"
}

field() {
    grep -oP "\"$1\": *\"\\K\\d+"
}

step_down() {
    local status own other
    status=$(ask maintenance/status '{}') && own=$(field member_id <<<"$status") || return
    [ "$(field leader <<<"$status")" = "$own" ] || return 0
    for other in $(ask cluster/member/list '{}' | field ID | grep -vx "$own"); do
        ask maintenance/transfer-leadership "{\"targetID\": \"$other\"}" >/dev/null && return
    done
    return 1
}

[ -n "$MAINPID" ] || exit 0
if [[ $ETCD_INITIAL_CLUSTER == *,* ]]; then
    step_down || exit 0
    # Members are often stopped at once, and their leader needs one that still answers.
    sleep 0.3
fi
kill -KILL "$MAINPID"
