title: An upgrade installs a new CRI-O and leaves the old one running
issue: https://github.com/kubernetes-sigs/kubespray/issues/13031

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
    container_manager: crio

setup:
  - run: cluster.yml --become -e kube_version=1.32.11
steps:
  - run: upgrade-cluster.yml --become -e kube_version=1.33.7
  - name: The node runs the new CRI-O
    host: cp1
    shell: |
      started=$(date +%s -d "$(systemctl show crio -p ExecMainStartTimestamp --value)")
      copied=$(stat -c %Z /usr/local/bin/crio)
      echo "started=$started copied=$copied"
      test "$started" -ge "$copied" || { echo old process; exit 1; }

errors:
  not-restarted:
    task: The node runs the new CRI-O
    message: old process

expect:
  v2.30.0: not-restarted
