# The member is looked up by main_access_ip, which a host has only from a run that reached it.
title: An etcd member that is down cannot be removed once its facts have expired
issue: https://github.com/kubernetes-sigs/kubespray/issues/12986

inventory: |
  [all]
  cp1   ansible_host=10.0.0.11 ip=10.0.0.11
  etcd2 ansible_host=10.0.0.22 ip=10.0.0.22
  etcd3 ansible_host=10.0.0.23 ip=10.0.0.23
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  etcd2
  etcd3
  [kube_node]
  cp1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

setup:
  - run: cluster.yml --become
  - stop: etcd3
  - forget: facts
steps:
  - run: remove-node.yml --become -e node=etcd3 -e skip_confirmation=yes -e reset_nodes=false -e allow_ungraceful_removal=true

errors:
  no-address:
    task: Remove member from cluster
    host: etcd3
    regex: AnsibleUndefined.* for ipwrap filter

# Not fixed.
expect:
  46dbdd399: no-address
