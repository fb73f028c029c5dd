title: scale.yml --limit fails when hosts have only ansible_host
issue: https://github.aaakk.us.kg/kubernetes-sigs/kubespray/issues/11587

inventory: |
  [all]
  cp1     ansible_host=10.0.0.11
  cp2     ansible_host=10.0.0.12
  worker1 ansible_host=10.0.0.13
  worker2 ansible_host=10.0.0.14
  [kube_control_plane]
  cp[1:2]
  [etcd]
  cp[1:2]
  worker1
  [kube_node]
  worker[1:2]
  [k8s_cluster:children]
  kube_control_plane
  kube_node

setup:
  - run: cluster.yml --become
    without: [worker2]
steps:
  - run: scale.yml --become --limit=worker2

errors:
  no-fallback-ip:
    - task: "Nginx-proxy | Write nginx-proxy configuration"
      host: worker2
      message: "'dict object' has no attribute 'cp2'"
    # Once the address was a fact of each host, but one that was not cached.
    - task: "Nginx-proxy | Write nginx-proxy configuration"
      host: worker2
      message: has no attribute 'fallback_ip'

expect:
  v2.25.0: success
  v2.26.0: no-fallback-ip
  v2.26.1: success
  v2.27.0: no-fallback-ip
  v2.27.1: success
  v2.28.0: success
  v2.31.0: success
