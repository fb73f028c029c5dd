title: remove-node.yml never stops the node's containers
issue: https://github.com/kubernetes-sigs/kubespray/issues/11627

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
steps:
  - run: remove-node.yml --become -e node=worker1 -e skip_confirmation=true
  - name: The node's local proxy to the API server has ended
    host: worker1
    shell: if ss -Hltn 'sport = 6443' | grep .; then echo still listening; exit 1; fi

errors:
  containers-left:
    task: The node's local proxy to the API server has ended
    message: still listening

expect:
  v2.26.0: containers-left
  687fa3dbe: success
