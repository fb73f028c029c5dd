title: With ansible-core 2.19, a template that gives nothing is None and not an empty text
issue: https://github.com/kubernetes-sigs/kubespray/pull/13282

inventory: |
  cp1 ansible_host=10.0.0.11
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  [kube_node]
  cp1

steps:
  - run: cluster.yml --become

# Without resolvconf, `base` and `head` are None, which `difference([''])` does not remove.
errors:
  empty-path:
    task: Remove search/domain/nameserver options before block
    message: Path does not exist

expect:
  cf80a0c40: success
  pull/13282: empty-path
