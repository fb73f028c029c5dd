# Only a task with the tag etcd-secrets sets etcd_secret_changed, and a task without it reads that.
title: The documented way to upgrade etcd without rotating its certificates fails

inventory: |
  [all]
  cp1 ansible_host=10.0.0.11 ip=10.0.0.11
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  [kube_node]
  cp1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

setup:
  - run: cluster.yml --become
steps:
  - run: cluster.yml --become --tags=etcd --limit=etcd --skip-tags=etcd-secrets

errors:
  no-change-flag:
    task: Restart etcd if certs changed
    message: "'etcd_secret_changed' is undefined"

# Not fixed.
expect:
  46dbdd399: no-change-flag
