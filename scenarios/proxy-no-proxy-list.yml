title: With a proxy, containerd's NO_PROXY is a list of characters
issue: https://github.com/kubernetes-sigs/kubespray/issues/12977

inventory: |
  [all]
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
    http_proxy: http://proxy.example.com:3128
    https_proxy: http://proxy.example.com:3128

steps:
  - run: cluster.yml --become
  - name: NO_PROXY names the node's address
    host: cp1
    shell: |
      cat /etc/systemd/system/containerd.service.d/http-proxy.conf
      grep -q 'NO_PROXY=[^"]*10\.0\.0\.11' /etc/systemd/system/containerd.service.d/http-proxy.conf

errors:
  list-of-characters:
    task: NO_PROXY names the node's address
    message: NO_PROXY=['

expect:
  v2.30.0: list-of-characters
  03d17fea9: success
