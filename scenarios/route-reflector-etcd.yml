# install_etcd.yml gives client certificates to kube_node and the control plane, and not to calico_rr.
title: With calico's data in etcd, a route reflector that is no worker gets no certificate

inventory: |
  [all]
  cp1 ansible_host=10.0.0.11 ip=10.0.0.11
  rr1 ansible_host=10.0.0.21 ip=10.0.0.21
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  [kube_node]
  cp1
  [calico_rr]
  rr1
  [k8s_cluster:children]
  kube_control_plane
  kube_node
  calico_rr

vars:
  all:
    cluster_id: 1.0.0.1
    calico_network_backend: bird
    calico_vxlan_mode: Never
    calico_datastore: etcd

steps:
  - run: cluster.yml --become

errors:
  no-certificate:
    task: "Calico | Link etcd certificates for calico-node"
    host: rr1
    message: src does not exist

# Not fixed.
expect:
  46dbdd399: no-certificate
