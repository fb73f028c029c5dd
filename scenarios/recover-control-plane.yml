title: recover-control-plane.yml rebuilds a wiped control plane and its etcd member

inventory: |
  [all]
  cp1   ansible_host=10.0.0.11 ip=10.0.0.11
  cp2   ansible_host=10.0.0.12 ip=10.0.0.12
  etcd3 ansible_host=10.0.0.23 ip=10.0.0.23
  [kube_control_plane]
  cp1
  cp2
  [etcd]
  cp1
  cp2
  etcd3
  [kube_node]
  cp1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

setup:
  - run: cluster.yml --become
  - run: reset.yml --become --limit=cp2 -e reset_confirmation=yes
steps:
  - run: recover-control-plane.yml --become --limit=etcd,kube_control_plane -e etcd_retries=10
    inventory: |
      [all]
      cp1   ansible_host=10.0.0.11 ip=10.0.0.11 etcd_member_name=etcd1
      cp2   ansible_host=10.0.0.12 ip=10.0.0.12 etcd_member_name=etcd2
      etcd3 ansible_host=10.0.0.23 ip=10.0.0.23 etcd_member_name=etcd3
      [kube_control_plane]
      cp1
      cp2
      [etcd]
      cp1
      cp2
      etcd3
      [kube_node]
      cp1
      [k8s_cluster:children]
      kube_control_plane
      kube_node
      [broken_etcd]
      cp2
      [broken_kube_control_plane]
      cp2
  - name: The node is Ready, and etcd has three healthy members
    host: cp1
    shell: |
      kubectl wait node cp2 --for=condition=Ready
      test "$(etcdctl.sh endpoint health --cluster | grep -c 'is healthy')" = 3

expect:
  v2.31.0: success
