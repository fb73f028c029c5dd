title: With a proxy and a cold fact cache, adding a control plane by --limit fails
issue: https://github.aaakk.us.kg/kubernetes-sigs/kubespray/issues/11024

inventory: |
  [all]
  cp1     ansible_host=10.0.0.11 ip=10.0.0.11
  worker1 ansible_host=10.0.0.13 ip=10.0.0.13
  cp2     ansible_host=10.0.0.12 ip=10.0.0.12
  [kube_control_plane]
  cp1
  cp2
  [etcd]
  cp1
  cp2
  [kube_node]
  worker1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

vars:
  all:
    http_proxy: http://proxy.example.com:3128
    https_proxy: http://proxy.example.com:3128

setup:
  - run: cluster.yml --become
    without: [cp2]
  - forget: facts
steps:
  - run: cluster.yml --become --limit=etcd,kube_control_plane -e ignore_assert_errors=yes

errors:
  no-hostname-fact:
    task: Set no_proxy to all assigned cluster IPs and hostnames
    message: has no attribute 'ansible_hostname'
  # The task still comes before kubespray's own check of the cache, and misses another fact.
  no-address-fact:
    task: Set no_proxy to all assigned cluster IPs and hostnames
    message: has no attribute 'main_access_ip'

expect:
  v2.23.0: no-hostname-fact
  v2.31.0: no-address-fact
