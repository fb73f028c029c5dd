title: With a proxy, no_proxy is worked out before any facts are gathered
issue: https://github.aaakk.us.kg/kubernetes-sigs/kubespray/pull/10867

inventory: |
  [all]
  cp1     ansible_host=10.0.0.11 ip=10.0.0.11
  worker1 ansible_host=10.0.0.13 ip=10.0.0.13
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
    http_proxy: http://proxy.example.com:3128
    https_proxy: http://proxy.example.com:3128
    additional_no_proxy: .example.com

steps:
  - run: playbooks/facts.yml --become

errors:
  no-hostname-fact:
    task: Set no_proxy to all assigned cluster IPs and hostnames
    message: has no attribute 'ansible_hostname'

expect:
  v2.23.0: success
  v2.24.0: no-hostname-fact
  f2bdd4bb2: success
  v2.24.1: success
  v2.31.0: success

quick: true
timeout: 10m
