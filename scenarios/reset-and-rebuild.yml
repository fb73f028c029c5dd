title: A dual-stack cluster with CRI-O and add-ons is built twice, reset, and built again

inventory: |
  [all]
  cp1 ansible_host=10.0.0.11 ip=10.0.0.11 ip6=fd00::11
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
    container_manager: crio
    ipv6_stack: true
    kube_network_plugin_multus: true
    cert_manager_enabled: true
    metrics_server_enabled: true
    helm_enabled: true

setup:
  - run: cluster.yml --become
  - name: Note the cluster's authority
    host: cp1
    shell: cp /etc/kubernetes/ssl/ca.crt first.crt
steps:
  - run: cluster.yml --become
  - name: It is the same cluster
    host: cp1
    shell: cmp /etc/kubernetes/ssl/ca.crt first.crt
  - run: reset.yml --become -e reset_confirmation=yes
  - name: Nothing is left
    host: cp1
    shell: |
      test ! -e /etc/kubernetes
      test -z "$(ss -Hltn 'sport = 6443 or sport = 2379')"
  - run: cluster.yml --become
  - name: It is a new cluster, with both addresses and the add-ons
    host: cp1
    shell: |
      test "$(cat first.crt)" != "$(cat /etc/kubernetes/ssl/ca.crt)"
      systemctl is-active crio
      kubectl wait node cp1 --for=condition=Ready
      kubectl get node cp1 -o yaml | grep fd00::11
      kubectl get deployment cert-manager -n cert-manager
      kubectl get deployment metrics-server -n kube-system
      test -e /etc/cni/net.d/00-multus.conf
      helm version

expect:
  v2.31.0: success
