title: kubeadm upgrade is given --config together with other flags
issue: https://github.com/kubernetes-sigs/kubespray/issues/11350

inventory: |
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
  - run: cluster.yml --become -e kube_version=v1.29.7
steps:
  - run: upgrade-cluster.yml --become -e kube_version=v1.30.3

errors:
  mixed-flags:
    message: can not mix '--config'

expect:
  3d9e4951c: mixed-flags
  c89ea7e4c: success
