title: Argo CD's manifest is downloaded with no checksum, before its admin password is hashed
issue: https://github.com/kubernetes-sigs/kubespray/pull/12266

inventory: |
  cp1 ansible_host=10.0.0.11 ip=10.0.0.11
  [kube_control_plane]
  cp1
  [etcd]
  cp1
  [kube_node]
  cp1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

vars:
  all:
    unsafe_show_logs: true
    argocd_enabled: true
    argocd_admin_password: not-a-secret

steps:
  - run: cluster.yml --become

# Issue 12482, where the hashing then fails, needs a controller with Python 3.13. These commits get 3.11.
errors:
  no-checksum:
    task: "kubernetes-apps/argocd : Download_file | Download item"
    message: has no attribute 'checksum'

expect:
  v2.28.0: no-checksum
  3a1a2bd4f: success
