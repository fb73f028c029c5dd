title: A real cluster gets a worker by --limit, then a newer Kubernetes, control plane first

kubernetes: real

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

# conda-forge builds both versions, so this also runs where upstream is out of reach.
setup:
  - run: cluster.yml --become -e kube_version=1.33.4
    without: [worker1]
steps:
  - run: playbooks/facts.yml --become -e kube_version=1.33.4
  - run: scale.yml --become --limit=worker1 -e kube_version=1.33.4
  - run: upgrade-cluster.yml --become --limit=kube_control_plane:etcd -e kube_version=1.34.3
  - name: Only the control plane has the new version
    host: cp1
    shell: |
      kubectl get nodes
      kubectl get node cp1 | grep -q ' v1.34.3$'
      kubectl get node worker1 | grep -q ' v1.33.4$'
  - run: upgrade-cluster.yml --become --limit=worker1 -e kube_version=1.34.3

expect:
  v2.31.0: success
