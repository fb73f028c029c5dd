title: With multus, upgrade-cluster.yml --limit fails on a worker
issue: https://github.aaakk.us.kg/kubernetes-sigs/kubespray/issues/11431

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
    kube_network_plugin: calico
    kube_network_plugin_multus: true

# The same task breaks these two at some commits, so they take the workaround.
setup:
  - run: cluster.yml --become --skip-tags=multus
    ref: previous
  - run: upgrade-cluster.yml --become --limit=cp1 --skip-tags=multus
steps:
  - run: upgrade-cluster.yml --become --limit=worker1

errors:
  no-manifest:
    task: "Multus | Start resources"
    message: has no attribute 'multus_manifest_2'
  no-manifest-results:
    task: "Multus | Start resources"
    message: has no attribute 'multus_manifest_2.results'

expect:
  6ee946494: no-manifest
  # This error came with 1968db9a5, where kubeadm refuses the upgrade in `setup`, as in upgrade-mixed-flags.
  v2.26.0: no-manifest-results
  538a1f279: success
  v2.31.0: success
