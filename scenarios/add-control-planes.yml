title: Control planes with etcd under kubeadm are added behind kube-vip, with cilium

inventory: |
  [all]
  cp1 ansible_host=10.0.0.11 ip=10.0.0.11
  cp2 ansible_host=10.0.0.12 ip=10.0.0.12
  cp3 ansible_host=10.0.0.15 ip=10.0.0.15
  [kube_control_plane]
  cp1
  cp2
  cp3
  [etcd]
  cp1
  cp2
  cp3
  [kube_node]
  cp1
  [k8s_cluster:children]
  kube_control_plane
  kube_node

vars:
  all:
    kube_network_plugin: cilium
    # Master refuses cilium with any other.
    kube_owner: root
    etcd_deployment_type: kubeadm
    kube_proxy_strict_arp: true
    kube_vip_enabled: true
    kube_vip_arp_enabled: true
    kube_vip_controlplane_enabled: true
    kube_vip_address: 10.0.0.100
    loadbalancer_apiserver: {address: 10.0.0.100, port: 6443}

setup:
  - run: cluster.yml --become
    without: [cp2, cp3]
steps:
  - run: cluster.yml --become
  - stop: cp1
  - name: The virtual address moves, and the other two are Ready
    host: cp3
    shell: |
      virtual="kubectl --kubeconfig /etc/kubernetes/admin.conf"
      timeout 60 bash -c "until $virtual get nodes; do sleep 1; done"
      $virtual wait node cp2 cp3 --for=condition=Ready
      test "$(etcdctl.sh member list | wc -l)" = 3

expect:
  v2.31.0: success
