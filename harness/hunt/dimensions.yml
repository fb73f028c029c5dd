# What `respray hunt` varies. A value is used only at a commit where a file whose path ends in `doc`
# matches `says`. `needs` names the values of other dimensions that it goes with.
#
# `part` says when a dimension takes effect: in the `inventory`, in the `settings` that a cluster is
# built with, or in the `operation` on it. `--from` keeps the scenario's own inventory.
#
# `percent` estimates how many of cluster.yml's tasks a run with this value has. It only orders the cases.
dimensions:
  etcd:
    part: inventory
    values:
      stacked: {doc: .md, says: 'both master and node|both.*control plane|\[etcd\]', hosts: {cp1: [etcd]}}
      apart: {doc: .md, says: 'groups do not intersect', hosts: {etcd1: [etcd]}}
      kubeadm:
        {doc: .md, says: 'etcd_deployment_type: kubeadm', hosts: {cp1: [etcd]}, vars: {etcd_deployment_type: kubeadm}}
  control-planes:
    part: inventory
    values:
      one: {doc: .md, says: kube_control_plane, hosts: {cp1: [kube_control_plane]}}
      two:
        doc: ha-mode.md
        says: kube_control_plane
        needs: {etcd: [stacked, apart]}
        hosts: {cp1: [kube_control_plane], cp2: [kube_control_plane]}
      three:
        doc: ha-mode.md
        says: kube_control_plane
        needs: {etcd: [stacked, kubeadm]}
        hosts: {cp1: [kube_control_plane], cp2: [kube_control_plane, etcd], cp3: [kube_control_plane, etcd]}
  workers:
    part: inventory
    values:
      none: {doc: .md, says: 'act both as', hosts: {cp1: [kube_node]}}
      one: {doc: .md, says: '\[kube_node\]', hosts: {worker1: [kube_node]}}
      reflector:
        doc: calico.md
        says: 'standalone route reflectors'
        needs: {network: [calico, calico-etcd, multus]}
        hosts: {worker1: [kube_node], rr1: [calico_rr]}
        vars: {cluster_id: 1.0.0.1, calico_network_backend: bird, calico_vxlan_mode: Never}
  # A host has the `address` of each of the next three. {n} is its number.
  ssh:
    part: inventory
    values:
      name: {doc: .md, says: '(?m)^node1$'}
      address: {doc: .md, says: 'ansible_host=', address: 'ansible_host=10.0.0.{n}'}
      apart: {doc: .md, says: 'ansible_host=\S+ +ip=', needs: {ip: [given]}, address: 'ansible_host=10.0.1.{n}'}
  ip:
    part: inventory
    values:
      none: {doc: vars.md, says: 'it is used if ip'}
      given: {doc: vars.md, says: '\*ip\* - ', address: 'ip=10.0.0.{n}'}
      access: {doc: vars.md, says: '\*access_ip\* - ', address: 'ip=10.0.0.{n} access_ip=10.0.0.{n}'}
  ipv6:
    part: inventory
    values:
      none: {doc: README.md, says: cluster}
      dual-stack:
        doc: vars.md
        says: '\*enable_dual_stack_networks\* is set'
        address: 'ip6=fd00::{n}'
        vars: {enable_dual_stack_networks: true}
      stack: {doc: vars.md, says: '\*ipv6_stack\*', address: 'ip6=fd00::{n}', vars: {ipv6_stack: true}}
      only:
        doc: vars.md
        says: 'IPv6 only clusters with'
        address: 'ip6=fd00::{n}'
        vars: {ipv4_stack: false, ipv6_stack: true}
  # kubespray's own check of a host's name is all that says which are legal.
  names:
    part: inventory
    values:
      plain: {doc: .md, says: node1, name: '{host}'}
      dotted: {doc: verify-settings.yml, says: 'inventory_hostname is match', name: '{host}.site.test'}
      numbered: {doc: verify-settings.yml, says: 'inventory_hostname is match', name: '{n}-k8s-{host}'}
  proxy:
    part: settings
    values:
      none: {doc: README.md, says: cluster}
      http:
        doc: proxy.md
        says: https_proxy
        vars: {http_proxy: 'http://proxy.example.test:3128', https_proxy: 'http://proxy.example.test:3128'}
  balancer:
    part: settings
    values:
      nginx: {doc: ha-mode.md, says: localhost loadbalancing}
      haproxy: {doc: all/all.yml, says: 'loadbalancer_apiserver_type.*haproxy', vars: {loadbalancer_apiserver_type: haproxy}}
      external:
        doc: ha-mode.md
        says: 'loadbalancer_apiserver:'
        vars:
          apiserver_loadbalancer_domain_name: api.example.test
          loadbalancer_apiserver: {address: 10.0.0.250, port: 8383}
      kube-vip:
        doc: kube-vip.md
        says: 'kube_vip_controlplane_enabled: true'
        needs: {ipv6: [none, dual-stack, stack], ip: [given, access]}
        vars:
          kube_proxy_strict_arp: true
          kube_vip_enabled: true
          kube_vip_arp_enabled: true
          kube_vip_controlplane_enabled: true
          kube_vip_address: 10.0.0.250
          loadbalancer_apiserver: {address: 10.0.0.250, port: 6443}
  network:
    part: settings
    values:
      calico: {doc: README.md, says: calico}
      flannel: {doc: README.md, says: flannel, vars: {kube_network_plugin: flannel}}
      cilium: {doc: README.md, says: cilium, vars: {kube_network_plugin: cilium, kube_owner: root}}
      kube-router: {doc: README.md, says: kube-router, vars: {kube_network_plugin: kube-router}}
      calico-etcd: {doc: calico.md, says: 'etcd is the best datastore', vars: {calico_datastore: etcd}}
      multus: {doc: multus.md, says: 'kube_network_plugin_multus: true', vars: {kube_network_plugin_multus: true}}
      kube-ovn: {doc: kube-ovn.md, says: 'kube_network_plugin: kube-ovn', vars: {kube_network_plugin: kube-ovn}}
  runtime:
    part: settings
    values:
      containerd: {doc: containerd.md, says: 'container_manager: containerd'}
      crio:
        {doc: cri-o.md, says: 'container_manager: crio', vars: {container_manager: crio, download_container: false}}
      docker:
        doc: docker.md
        says: 'container_manager: docker'
        needs: {etcd: [stacked, apart]}
        vars: {container_manager: docker, etcd_deployment_type: docker, resolvconf_mode: docker_dns}
  dns:
    part: settings
    values:
      coredns: {doc: README.md, says: cluster}
      dual: {doc: dns-stack.md, says: 'dns_mode: coredns_dual', vars: {dns_mode: coredns_dual}}
      manual: {doc: dns-stack.md, says: 'dns_mode: manual', vars: {dns_mode: manual, manual_dns_server: 10.233.0.53}}
      none: {doc: dns-stack.md, says: 'dns_mode: none', vars: {dns_mode: none}}
      no-cache: {doc: dns-stack.md, says: enable_nodelocaldns, vars: {enable_nodelocaldns: false}}
  security:
    part: settings
    values:
      none: {doc: README.md, says: cluster}
      encryption: {doc: hardening.md, says: 'kube_encrypt_secret_data: true', vars: {kube_encrypt_secret_data: true}}
      no-anonymous: {doc: vars.md, says: '\*remove_anonymous_access\*', vars: {remove_anonymous_access: true}}
      kubelet: {doc: vars.md, says: '\*kubelet_systemd_hardening\*', vars: {kubelet_systemd_hardening: true}}
      audit: {doc: vars.md, says: '\*kubernetes_audit\*', vars: {kubernetes_audit: true}}
  extra:
    part: settings
    values:
      none: {doc: README.md, says: cluster}
      download-once: {doc: downloads.md, says: 'download_run_once: True', vars: {download_run_once: true}}
      etcd-events:
        doc: defaults/main.yml
        says: 'separate k8s events'
        needs: {etcd: [stacked, apart]}
        vars: {etcd_events_cluster_enabled: true}
      etcd-metrics:
        doc: etcd.md
        says: etcd_metrics_service_labels
        vars: {etcd_metrics_port: 2381, etcd_metrics_service_labels: {k8s-app: etcd}}
      kubeconfig: {doc: getting-started.md, says: 'kubeconfig_localhost: true', vars: {kubeconfig_localhost: true}}
      labels:
        doc: vars.md
        says: '\*node_taints\*'
        vars: {node_labels: {site: one}, node_taints: ['site=one:PreferNoSchedule']}
  install:
    part: settings
    values:
      checkout: {doc: README.md, says: cluster}
      collection: {doc: ansible_collection.md, says: kubernetes_sigs.kubespray.cluster, collection: true}
  # `adds` joins the inventory only for the operation. {host} is the host that it is `on`, or that one, or else the last node.
  # In `before`, `stop` takes that host down, and `forget` empties the fact cache.
  operation:
    part: operation
    values:
      scale: {doc: nodes.md, says: scale.yml, adds: {worker2: [kube_node]}, run: scale.yml, percent: 60}
      upgrade: {doc: upgrades.md, says: upgrade-cluster.yml, run: upgrade-cluster.yml}
      upgrade-control-plane:
        doc: upgrades.md
        says: '--limit "kube_control_plane:etcd"'
        needs: {limit: [some], workers: [one, reflector]}
        run: upgrade-cluster.yml
        limit: kube_control_plane:etcd
      upgrade-unsafely:
        {doc: upgrades.md, says: '-e upgrade_cluster_setup=true', needs: {limit: [none]}, run: cluster.yml -e upgrade_cluster_setup=true}
      rerun: {doc: upgrades.md, says: ' cluster.yml', run: cluster.yml}
      add-control-plane:
        doc: nodes.md
        says: 'Append the new host to the inventory and run `cluster.yml`'
        needs: {etcd: [stacked, apart], limit: [none]}
        adds: {cp4: [kube_control_plane]}
        run: cluster.yml
      add-control-plane-alone:
        doc: nodes.md
        says: '`--limit=kube_control_plane`'
        needs: {etcd: [stacked, apart], limit: [some]}
        adds: {cp4: [kube_control_plane]}
        run: cluster.yml
        limit: kube_control_plane
      add-etcd:
        doc: nodes.md
        says: '--limit=etcd,kube_control_plane -e ignore_assert_errors=yes'
        # facts.yml refuses an even number of members.
        needs: {etcd: [stacked, apart], limit: [some], facts: [warm, cold]}
        adds: {etcd2: [etcd]}
        run: cluster.yml -e ignore_assert_errors=yes
        limit: etcd,kube_control_plane
      remove:
        doc: nodes.md
        says: '-e node=NODE_NAME'
        needs: {workers: [one, reflector], limit: [none]}
        run: remove-node.yml -e node={host} -e skip_confirmation=yes
        percent: 25
      # No pod ends on a host that is down, so its drain takes all the time that it is given.
      remove-offline:
        doc: nodes.md
        says: '-e reset_nodes=false -e allow_ungraceful_removal=true'
        needs: {workers: [one, reflector], limit: [none]}
        before: [stop, forget]
        run: remove-node.yml -e node={host} -e skip_confirmation=yes -e reset_nodes=false -e allow_ungraceful_removal=true -e drain_timeout=5s
        percent: 10
      remove-control-plane:
        doc: nodes.md
        says: 'Remove old control plane nodes'
        needs: {control-planes: [two, three], limit: [none]}
        on: cp2
        run: remove-node.yml -e node={host} -e skip_confirmation=yes
        percent: 25
      remove-etcd-offline:
        doc: nodes.md
        says: 'Remove an old etcd node'
        needs: {etcd: [stacked], control-planes: [three], limit: [none]}
        on: cp3
        before: [stop, forget]
        run: remove-node.yml -e node={host} -e skip_confirmation=yes -e reset_nodes=false -e allow_ungraceful_removal=true -e drain_timeout=5s
        percent: 10
      replace:
        doc: nodes.md
        says: 'Adding/replacing a worker node'
        needs: {workers: [one, reflector], facts: [warm, refreshed]}
        before: ['remove-node.yml -e node={host} -e skip_confirmation=yes']
        run: scale.yml
        percent: 75
      reset: {doc: .md, says: reset.yml, needs: {limit: [none]}, run: reset.yml -e reset_confirmation=yes, percent: 25}
      rebuild:
        {doc: .md, says: reset.yml, needs: {limit: [none]}, before: [reset.yml -e reset_confirmation=yes], run: cluster.yml}
  limit:
    part: operation
    values:
      none: {doc: README.md, says: cluster}
      some: {doc: nodes.md, says: '--limit=NODE_NAME', needs: {install: [checkout]}, limited: true}
      # Only a checkout's ansible.cfg keeps facts, so in a collection one limited run shows what all would.
      uncached: {doc: nodes.md, says: '--limit=NODE_NAME', needs: {install: [collection], operation: [scale]}, limited: true}
  tags:
    part: operation
    values:
      none: {doc: README.md, says: cluster}
      etcd: {doc: upgrades.md, says: '--tags=etcd', needs: {operation: [rerun], limit: [none]}, args: --tags=etcd, percent: 25}
      etcd-alone:
        doc: upgrades.md
        says: '--tags=etcd --limit=etcd --skip-tags=etcd-secrets'
        needs: {operation: [rerun], limit: [none]}
        args: --tags=etcd --limit=etcd --skip-tags=etcd-secrets
        percent: 25
      node:
        doc: upgrades.md
        says: '--tags=node'
        needs: {operation: [rerun]}
        args: --tags=node --skip-tags=k8s-gen-certs
        percent: 25
      network: {doc: upgrades.md, says: '--tags=network', needs: {operation: [rerun]}, args: --tags=network, percent: 25}
      apps: {doc: upgrades.md, says: '--tags=apps', needs: {operation: [rerun], limit: [none]}, args: --tags=apps, percent: 25}
      docker:
        {doc: upgrades.md, says: '--tags=docker', needs: {operation: [rerun], runtime: [docker]}, args: --tags=docker, percent: 25}
      preinstall:
        doc: ansible.md
        says: '--tags preinstall,facts --skip-tags=download,bootstrap.os'
        needs: {operation: [rerun]}
        args: --tags preinstall,facts --skip-tags=download,bootstrap_os,bootstrap-os
        percent: 25
      resolvconf:
        doc: ansible.md
        says: '--tags resolvconf'
        needs: {operation: [rerun]}
        args: -e dns_mode=none --tags resolvconf
        percent: 10
  # A run with no limit gathers every host's facts itself.
  facts:
    part: operation
    values:
      warm: {doc: README.md, says: cluster}
      cold: {doc: ansible.cfg, says: fact_caching_timeout, needs: {limit: [some]}, before: [forget]}
      refreshed: {doc: nodes.md, says: facts.yml, needs: {limit: [some]}, before: [forget, facts.yml]}
      partial: {doc: nodes.md, says: facts.yml, needs: {limit: [some]}, before: [forget, 'facts.yml --limit=kube_control_plane']}
  # What the cluster is compared with, once the operation has passed.
  compare:
    part: operation
    values:
      nothing: {doc: README.md, says: cluster}
      full-run:
        doc: nodes.md
        says: '--limit=NODE_NAME'
        needs: {limit: [some], tags: [none], facts: [refreshed], operation: [scale, rerun, upgrade]}
        compare: full-run
      built-whole: {doc: nodes.md, says: scale.yml, needs: {operation: [scale], limit: [none]}, compare: built-whole}

# What may differ between two clusters that came about in different ways, as patterns of names.
exempt:
  # Ansible's and kubeadm's backups, and what is left from downloading.
  - '~$|\.bak$|\.old$|^/etc/kubernetes/tmp/|^/tmp/|^/var/backups/'
  # What a node was given to join with, once.
  - 'bootstrap-token|cluster-info$|kubeadm-certs$|kubeadm-(client|controlplane)\.(conf|yaml)$|cluster-info-discovery'
  # Certificates list the hosts that there were when they were made, and so does the file that asked for them.
  - '^/etc/ssl/etcd/|^/etc/kubernetes/kubeadm-config\.yaml$'
