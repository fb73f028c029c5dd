title: With flannel and three etcd hosts, scale.yml makes no etcd certificate for the new node
issue: https://github.com/kubernetes-sigs/kubespray/issues/12117

inventory: |
  [all]
  cp1     ansible_host=10.0.0.11 ip=10.0.0.11
  etcd2   ansible_host=10.0.0.22 ip=10.0.0.22
  etcd3   ansible_host=10.0.0.23 ip=10.0.0.23
  worker1 ansible_host=10.0.0.13 ip=10.0.0.13
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  etcd2
  etcd3
  [kube_node]
  cp1
  worker1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

vars:
  all:
    kube_network_plugin: flannel

setup:
  - run: cluster.yml --become
    without: [worker1]
steps:
  - run: scale.yml --become

errors:
  no-certificate:
    task: "Gen_certs | Gather node certs from first etcd node"
    message: "file not found: /etc/ssl/etcd/ssl/node-worker1.pem"

expect:
  v2.27.0: no-certificate
  a3e6e6620: success
