# Only the cri-o role loads crio_status_command, and --tags=node skips that role.
title: With CRI-O, the documented way to upgrade only the kubelet fails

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

vars:
  all:
    container_manager: crio

setup:
  - run: cluster.yml --become
steps:
  - run: cluster.yml --become --tags=node --skip-tags=k8s-gen-certs

errors:
  no-status-command:
    task: Look up crio cgroup driver
    message: "'crio_status_command' is undefined"

# Not fixed.
expect:
  46dbdd399: no-status-command
