title: upgrade-cluster.yml fails when hosts are listed by DNS name alone
issue: https://github.aaakk.us.kg/kubernetes-sigs/kubespray/issues/9344

os: debian-11

inventory: |
  [kube_control_plane]
  cp1.example.com
  [etcd]
  etcd1.example.com
  [kube_node]
  worker1.example.com
  [k8s_cluster:children]
  kube_control_plane
  kube_node
  [monitoring]
  metrics1.example.com

vars:
  all:
    # The default changed in v2.20.0, which refuses to upgrade a cluster with another size.
    calico_pool_blocksize: 26

setup:
  # The variable avoids the bug in a release before that has it too.
  - run: cluster.yml -u deploy --become -e kubelet_secure_addresses=localhost
    ref: previous
steps:
  - run: upgrade-cluster.yml -u deploy --become

errors:
  no-ansible-host:
    task: "kubernetes/node : Write kubelet systemd init file"
    message: has no attribute 'ansible_host'

expect:
  v2.20.0: no-ansible-host
  ad3f503c0: success
  v2.31.0: success
