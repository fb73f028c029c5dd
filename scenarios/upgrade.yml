title: A cluster is upgraded from the release before, control plane first, then a worker by --limit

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

setup:
  - run: cluster.yml --become
    ref: previous
  - name: Note the versions
    host: cp1
    shell: kubectl get nodes -o jsonpath='{.items[0].status.nodeInfo.kubeletVersion}' >version-before
steps:
  - run: playbooks/facts.yml --become
  - run: upgrade-cluster.yml --become --limit=kube_control_plane:etcd
  - run: upgrade-cluster.yml --become --limit=worker1
  - name: Both nodes are Ready at the new version
    host: cp1
    shell: |
      kubectl get nodes
      new=$(kubeadm version -o short)
      test "$new" != "$(cat version-before)"
      test "$(kubectl get nodes | grep -c " Ready .* $new$")" = 2

expect:
  v2.31.0: success
