title: With a hardened kubelet, scale.yml --limit fails even after facts.yml
issue: https://github.com/kubernetes-sigs/kubespray/issues/12531

inventory: |
  [all]
  cp1     ansible_host=10.0.0.11 ip=10.0.0.11
  worker1 ansible_host=10.0.0.13 ip=10.0.0.13
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  [kube_node]
  cp1
  worker1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

vars:
  all:
    kubelet_systemd_hardening: true

setup:
  - run: cluster.yml --become
    without: [worker1]
steps:
  - run: playbooks/facts.yml --become
  - run: scale.yml --become --limit=worker1

errors:
  no-main-ips:
    task: Write kubelet systemd init file
    message: has no attribute 'main_ips'

expect:
  v2.28.1: no-main-ips
  51304d57e: success
