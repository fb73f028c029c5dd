title: As a collection, kubespray lacks a file that calico's API server needs
issue: https://github.com/kubernetes-sigs/kubespray/issues/11706

install: collection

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
    calico_apiserver_enabled: true

steps:
  - run: cluster.yml --become

errors:
  no-openssl-conf:
    message: Could not find or access 'openssl.conf'

expect:
  v2.26.0: no-openssl-conf
  c4b53ff01: success
