title: With flannel, resetting an etcd host that is no Kubernetes node fails to install CNI plugins

inventory: |
  [all]
  cp1   ansible_host=10.0.0.11 ip=10.0.0.11
  etcd1 ansible_host=10.0.0.21 ip=10.0.0.21
  [kube_control_plane]
  cp1
  [etcd]
  etcd1
  [kube_node]
  cp1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

vars:
  all:
    kube_network_plugin: flannel

setup:
  - run: cluster.yml --become
steps:
  - run: reset.yml --become -e reset_confirmation=yes

errors:
  no-cni-archive:
    task: "CNI | Copy cni plugins"
    host: etcd1
    regex: cni-plugins-linux-\S+ does not exist

# Not fixed.
expect:
  46dbdd399: no-cni-archive
