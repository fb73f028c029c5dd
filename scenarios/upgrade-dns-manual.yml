# kubeadm's preflight looks for CoreDNS's version even where its configuration disables DNS.
title: A cluster with dns_mode manual cannot be upgraded
issue: https://github.com/kubernetes-sigs/kubespray/issues/12339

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
    kube_version: 1.34.3
    dns_mode: manual
    manual_dns_server: 10.233.0.53

setup:
  - run: cluster.yml --become
steps:
  - run: upgrade-cluster.yml --become

errors:
  no-coredns:
    task: "Kubeadm | Upgrade first control plane node to 1.34.3"
    message: "CoreDNS will not be upgraded: start version '' not supported"

# Not fixed.
expect:
  46dbdd399: no-coredns
