title: With etcd apart from several control planes, cluster.yml links to certificates that are not there
issue: https://github.com/kubernetes-sigs/kubespray/issues/12220

inventory: |
  [all]
  cp1   ansible_host=10.0.0.11 ip=10.0.0.11
  cp2   ansible_host=10.0.0.12 ip=10.0.0.12
  etcd1 ansible_host=10.0.0.21 ip=10.0.0.21
  [kube_control_plane]
  cp1
  cp2
  [etcd]
  etcd1
  [kube_node]
  cp1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

steps:
  - run: cluster.yml --become

errors:
  no-link-target:
    task: "Gen_certs | Pretend all control plane have all certs (with symlinks)"
    message: src file does not exist

expect:
  973bd2e52: no-link-target
  22d3cf9c2: success
