# The docs ask for facts.yml before --limit. The check that says so does not have the tag node.
title: With --tags=node, a limited run on a cold fact cache fails without kubespray's explanation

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
  - forget: facts
steps:
  - run: cluster.yml --become --tags=node --skip-tags=k8s-gen-certs --limit=worker1

errors:
  no-address:
    task: "Nginx-proxy | Write nginx-proxy configuration"
    regex: AnsibleUndefined.* for ipwrap filter

# Not fixed.
expect:
  46dbdd399: no-address
