#!/bin/bash
# ExecStop of etcd.service. etcd gives the API server's connections seconds to end, which they never
# do. A lone member has no leadership to hand over, and its log has all that it has acknowledged.
[[ -z $MAINPID || $ETCD_INITIAL_CLUSTER == *,* ]] || kill -KILL "$MAINPID"
