# `.items` of the parsed pod list is the method of a dict, and not its key.
title: Switching the low-level runtime of CRI-O fails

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
  - run: cluster.yml --become -e crio_runtime_switch=true

errors:
  method-for-list:
    task: "Cri-o | Stop and remove pods not on host network"
    message: "'builtin_function_or_method' object is not iterable"

# Not fixed.
expect:
  46dbdd399: method-for-list
