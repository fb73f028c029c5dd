title: After facts.yml, scale.yml --limit is refused because localhost has no cached facts
issue: https://github.com/kubernetes-sigs/kubespray/issues/11815

inventory: |
  [all]
  cp1     ansible_host=10.0.0.11 ip=10.0.0.11
  worker1 ansible_host=10.0.0.13 ip=10.0.0.13
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  [kube_node]
  cp1
  worker1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

setup:
  - run: cluster.yml --become
    without: [worker1]
steps:
  - run: playbooks/facts.yml --become
  - run: scale.yml --become --limit=worker1

errors:
  localhost-not-cached:
    task: Stop if any host not in '--limit' does not have a fact cache
    message: "not cached: ['localhost']"

expect:
  91ad58a18: localhost-not-cached
  d173f1d95: success
