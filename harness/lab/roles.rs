//! What each kind of container may do. None is privileged, and none sees a file of the host.

use std::collections::HashMap;

use bollard::models::{HostConfig, HostConfigCgroupnsModeEnum, Mount, MountType};

use super::{payload, volumes};

fn list(words: &[&str]) -> Option<Vec<String>> {
    Some(words.iter().map(|&word| word.to_owned()).collect())
}

fn map(pairs: &[(&str, &str)]) -> Option<HashMap<String, String>> {
    Some(pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect())
}

pub(super) fn gateway() -> HostConfig {
    HostConfig {
        mounts: Some(vec![volumes::DEPOT.mount(true)]),
        network_mode: Some("none".into()),
        // To make the bridge and its routes, within its own empty namespace.
        cap_add: list(&["NET_ADMIN"]),
        sysctls: map(&[
            ("net.ipv4.ip_forward", "1"),
            ("net.ipv4.icmp_ratelimit", "0"),
            ("net.ipv4.conf.all.send_redirects", "0"),
            ("net.ipv4.conf.default.send_redirects", "0"),
            ("net.ipv6.conf.all.disable_ipv6", "0"),
            ("net.ipv6.conf.all.forwarding", "1"),
        ]),
        tmpfs: map(&[("/run", "mode=755")]),
        ..HostConfig::default()
    }
}

pub(super) fn controller(gateway: &str) -> HostConfig {
    HostConfig {
        network_mode: Some(format!("container:{gateway}")),
        security_opt: list(&["no-new-privileges"]),
        mounts: Some(vec![volumes::TOOLCHAINS.mount(true), volumes::DEPOT.mount(true)]),
        // A checkpoint leaves these out: trees come from git, and the rest is Ansible's scratch.
        tmpfs: map(&[
            ("/run", "mode=755"),
            ("/kubespray", "exec,uid=1000,gid=1000"),
            ("/home/ansible/.ansible", "exec,uid=1000,gid=1000"),
        ]),
        ..HostConfig::default()
    }
}

pub(super) fn node(gateway: &str) -> HostConfig {
    HostConfig {
        // A node leaves this namespace as it boots: see `join_network` in respray_lab/node/boot.py.
        network_mode: Some(format!("container:{gateway}")),
        // SYS_ADMIN for systemd's mounts and the node's own namespace; NET_ADMIN for its addresses.
        cap_add: list(&["SYS_ADMIN", "NET_ADMIN"]),
        // Docker's AppArmor profile forbids every mount.
        security_opt: list(&["apparmor=unconfined"]),
        // In the host's cgroup namespace, systemd would change options of the host's cgroup2 mount.
        cgroupns_mode: Some(HostConfigCgroupnsModeEnum::PRIVATE),
        mounts: Some(vec![volumes::DEPOT.mount(true)]),
        tmpfs: map(&[("/run", "exec,mode=755"), ("/run/lock", "mode=1777")]),
        ..HostConfig::default()
    }
}

/// A node that runs containers of its own.
pub(super) fn real_node(gateway: &str) -> HostConfig {
    let mut config = node(gateway);
    // runc and the CNI plugins enter the namespaces of processes that belong to other users.
    config.cap_add.get_or_insert_default().push("SYS_PTRACE".into());
    // Docker's own profile forbids pivot_root, with which runc starts every container.
    let profile = &payload::files("node/real")["seccomp.json"];
    let option = format!("seccomp={}", String::from_utf8_lossy(profile));
    config.security_opt.get_or_insert_default().push(option);
    // overlayfs cannot stack on itself, and the kubelet must find a disk below its folder.
    // The volume is their parent, since reset.yml removes both folders.
    config.mounts = Some(vec![Mount {
        typ: Some(MountType::VOLUME),
        target: Some("/var/lib".into()),
        ..Mount::default()
    }]);
    config
}
