title: scale.yml --limit fails to list the images to download
issue: https://github.com/kubernetes-sigs/kubespray/issues/10912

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
    without: [worker1]
steps:
  - run: scale.yml --become --limit=worker1

errors:
  no-image-list:
    task: "Download | Download files / images"
    message: "'kubeadm_images_raw' is undefined"

expect:
  538deff9e: no-image-list
  08a7010e8: success
