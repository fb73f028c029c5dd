title: A worker is added with facts.yml and scale.yml --limit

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
steps:
  - run: playbooks/facts.yml --become
  - run: scale.yml --become --limit=worker2
  - name: The new node is listed and Ready
    host: cp1
    shell: kubectl wait node worker2 --for=condition=Ready

expect:
  v2.31.0: success
