title: A new etcd member gets quoted peer URLs and does not start
issue: https://github.com/kubernetes-sigs/kubespray/issues/12249

inventory: |
  [all]
  cp1   ansible_host=10.0.0.11 ip=10.0.0.11
  etcd2 ansible_host=10.0.0.22 ip=10.0.0.22
  etcd3 ansible_host=10.0.0.23 ip=10.0.0.23
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  etcd2
  etcd3
  [kube_node]
  cp1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

setup:
  - run: cluster.yml --become
    without: [etcd2, etcd3]
steps:
  - run: cluster.yml --become --limit=etcd,kube_control_plane -e ignore_assert_errors=yes

errors:
  # etcd2 has been added and cannot start, which leaves no quorum. The message is its last words.
  etcd-does-not-start:
    task: "Join Member | Ensure member is in etcd cluster"
    host: etcd2
    message: first path segment in URL cannot contain colon

expect:
  v2.28.0: etcd-does-not-start
  62f49822d: success
