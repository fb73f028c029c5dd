title: A worker reaches the API server through its own haproxy

inventory: |
  cp1     ansible_host=10.0.0.11
  worker1 ansible_host=10.0.0.12
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  [kube_node]
  worker1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

vars:
  all:
    loadbalancer_apiserver_type: haproxy

steps:
  - run: cluster.yml --become

expect:
  v2.26.0: success
