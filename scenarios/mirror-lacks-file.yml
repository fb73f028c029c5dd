title: An offline mirror has another version of runc than kubespray asks for
issue: https://github.com/kubernetes-sigs/kubespray/issues/12483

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
    files_repo: http://mirror.example.test:8080
    runc_download_url: "{{ files_repo }}/github.com/opencontainers/runc/releases/download/v{{ runc_version }}/runc.{{ image_arch }}"

mirrors:
  http://mirror.example.test:8080: {lacks: [runc.amd64, runc.arm64]}

steps:
  - run: cluster.yml --become

errors:
  not-on-mirror:
    task: Download_file | Download item
    message: "404"

expect:
  v2.28.0: not-on-mirror
