# With IPv6 only, kubeadm has etcd listen on ::1, and remove-etcd-node asks 127.0.0.1.
title: With IPv6 only and etcd under kubeadm, a control plane cannot be removed

inventory: |
  [all]
  cp1 ansible_host=10.0.0.11 ip6=fd00::11
  cp2 ansible_host=10.0.0.12 ip6=fd00::12
  cp3 ansible_host=10.0.0.13 ip6=fd00::13
  [kube_control_plane]
  cp1
  cp2
  cp3
  [etcd]
  cp1
  cp2
  cp3
  [kube_node]
  cp1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

vars:
  all:
    etcd_deployment_type: kubeadm
    ipv4_stack: false
    ipv6_stack: true

setup:
  - run: cluster.yml --become
steps:
  - run: remove-node.yml --become -e node=cp3 -e skip_confirmation=yes

errors:
  wrong-loopback:
    task: Lookup members infos
    message: "dial tcp 127.0.0.1:2379: connect: connection refused"

# Not fixed.
expect:
  46dbdd399: wrong-loopback
