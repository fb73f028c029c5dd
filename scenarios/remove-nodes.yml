title: remove-node.yml takes out a worker, a node that is down, a control plane and an etcd member

inventory: |
  [all]
  cp1     ansible_host=10.0.0.11 ip=10.0.0.11
  cp2     ansible_host=10.0.0.12 ip=10.0.0.12
  etcd3   ansible_host=10.0.0.23 ip=10.0.0.23
  worker1 ansible_host=10.0.0.13 ip=10.0.0.13
  worker2 ansible_host=10.0.0.14 ip=10.0.0.14
  [kube_control_plane]
  cp1
  cp2
  [etcd]
  cp1
  cp2
  etcd3
  [kube_node]
  worker1
  worker2
  [k8s_cluster:children]
  kube_control_plane
  kube_node

vars:
  all:
    kube_network_plugin: flannel
    loadbalancer_apiserver: {address: 10.0.0.100, port: 8443}
    apiserver_loadbalancer_domain_name: api.example.com
    skip_confirmation: true

setup:
  - run: cluster.yml --become
steps:
  - run: remove-node.yml --become -e node=worker1,cp2
  - stop: worker2
  - run: remove-node.yml --become -e node=worker2,etcd3 -e reset_nodes=false -e allow_ungraceful_removal=true -e ignore_assert_errors=yes
    without: [worker1, cp2]
  - name: Only the first host is left, in Kubernetes and in etcd
    host: cp1
    shell: |
      test "$(kubectl get nodes -o name)" = node/cp1
      test "$(etcdctl.sh member list | cut -d , -f 4)" = " https://10.0.0.11:2380"
  - name: The worker is reset
    host: worker1
    shell: test ! -e /etc/kubernetes

expect:
  v2.31.0: success
