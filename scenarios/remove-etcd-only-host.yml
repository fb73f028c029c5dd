title: remove-node.yml fails on an etcd host that is no Kubernetes node
issue: https://github.com/kubernetes-sigs/kubespray/issues/11072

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
steps:
  # At v2.28.0, --become would also ask for root on the controller.
  - run: remove-node.yml -u root -e node=etcd3 -e skip_confirmation=true

errors:
  no-such-node:
    task: Lookup node IP in kubernetes
    message: nodes "etcd3" not found

expect:
  v2.28.0: no-such-node
  97a3776d8: success
