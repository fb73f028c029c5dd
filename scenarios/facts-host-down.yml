title: With one host down, facts.yml caches nothing and scale.yml --limit is refused
issue: https://github.com/kubernetes-sigs/kubespray/issues/13407

inventory: |
  [all]
  cp1     ansible_host=10.0.0.11 ip=10.0.0.11
  worker1 ansible_host=10.0.0.13 ip=10.0.0.13
  worker2 ansible_host=10.0.0.14 ip=10.0.0.14
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  [kube_node]
  worker1
  worker2
  [k8s_cluster:children]
  kube_control_plane
  kube_node

setup:
  - run: cluster.yml --become
    without: [worker2]
  - forget: facts
  - stop: worker1
steps:
  - run: playbooks/facts.yml --become
  - run: scale.yml --become --limit=worker2

errors:
  facts-aborted:
    step: 1
    host: worker1
    message: Failed to connect to the host via ssh

# Not fixed.
expect:
  46dbdd399: facts-aborted
