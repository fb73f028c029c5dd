title: The ingress controller's TCP ports are rendered as text, which the API server refuses
issue: https://github.com/kubernetes-sigs/kubespray/pull/12442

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
    ingress_nginx_enabled: true
    ingress_nginx_configmap_tcp_services:
      9000: shop/till:8080

steps:
  - run: cluster.yml --become

errors:
  port-is-text:
    task: "NGINX Ingress Controller | Apply manifests"
    message: cannot unmarshal string

expect:
  0f158e4e2: port-is-text
  72877d68e: success

quick: true
