title: With cilium and etcd under kubeadm, cluster.yml meets an undefined variable
issue: https://github.com/kubernetes-sigs/kubespray/issues/13121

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
    kube_network_plugin: cilium
    # Master refuses cilium with any other.
    kube_owner: root
    etcd_deployment_type: kubeadm

steps:
  - run: cluster.yml --become

errors:
  no-allocation-mode:
    message: "'cilium_identity_allocation_mode' is undefined"

expect:
  6dad642f5: no-allocation-mode
  341da0e8c: success
