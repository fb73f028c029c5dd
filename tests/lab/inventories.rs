//! Inventories and command lines as people have them.

use crate::support::{Bench, ONE, TWO};
use crate::{Test, tests};

/// A scenario, and what respray says before any node starts.
const REFUSED: &[(&str, &str, &str)] = &[
    ("unparsable", "inventory: \"[all\\na\"\nsteps: [run: mark.yml]", "hosts"),
    (
        "unknown_without",
        "inventory: worker1\nsteps: [{run: mark.yml, without: [worker]}]",
        "did you mean `worker1`?",
    ),
    (
        "unknown_group",
        "inventory: \"[web]\\na\"\nvars: {webs: {x: 1}}\nsteps: [run: mark.yml]",
        "did you mean `web`?",
    ),
    (
        "unknown_flag",
        "inventory: a\nsteps: [run: mark.yml --limt a]",
        "unrecognized arguments: --limt",
    ),
    ("too_many_hosts", "inventory: node[1:100000]\nsteps: [run: mark.yml]", "more than 100 hosts"),
    (
        "local_connection",
        "inventory: a ansible_connection=local\nsteps: [run: mark.yml]",
        "remove ansible_connection=local",
    ),
    (
        "vault",
        "inventory: a\nvars:\n  all:\n    key: !vault |\n      $ANSIBLE_VAULT;1.1;AES256\n      3132\nsteps: [run: mark.yml]",
        "key of host a is encrypted",
    ),
];

pub fn all() -> Vec<Test> {
    let mut all = tests![
        every_host_answers_as_described,
        variables_win_over_the_sample,
        a_folder_with_reporters_flags,
        a_proxy_carries_downloads,
        slow_other_systems_boot
    ];
    for &(name, scenario, saying) in REFUSED {
        let refused =
            move || assert!(!Bench::new(scenario).run("").ends(2, saying).said.contains("booting"));
        all.push((format!("refuses_{name}"), Box::new(refused)));
    }
    all
}

fn every_host_answers_as_described() {
    let scenario = r#"
inventory: |
  all:
    vars: {net: 192.168.7}
    hosts:
      Web_1.example.org:
      203.0.113.9: {ansible_port: 2222, ansible_user: ops, ansible_password: hunter2}
      split: {ansible_ssh_host: "{{ net }}.1", ip: 10.1.0.255, access_ip: 172.16.0.1, ip6: "fd00::1"}
      bastion: {ansible_host: 10.9.0.1}
      behind: {ansible_host: 10.9.1.1, ansible_ssh_common_args: -o ProxyJump=bastion}
steps:
  - run: playbooks/facts.yml
  - run: check.yml --limit=Web_1.example.org -e @named.yml
  - run: check.yml --limit=203.* -e @ops.yml
  - host: Web_1.example.org
    shell: for place in split 192.168.7.1 10.1.0.255 172.16.0.1 203.0.113.9; do ping -c 1 $place; done
  - {host: controller, shell: "ssh fd00::1 hostname | grep split"}
"#;
    let bench = Bench::new(scenario);
    bench.write("named.yml", "claims: [ansible_host == inventory_hostname, ip is undefined, ansible_default_ipv4.address is defined]");
    bench.write("ops.yml", "claims: user.stdout == 'ops'");
    bench.run("").succeeds();
}

fn variables_win_over_the_sample() {
    let bench = Bench::new(&format!(
        "{TWO}vars:\n  all:\n    narrow: mine\n    old_bool: yes\n    mode: 0644\n    claims:\n      - narrow == 'mine' and from_sample == 'sample'\n      \
         - old_bool is true and mode == 420\n      - groups.k8s_cluster == ['b'] and groups.all == ['b']\n\
         steps: [{{run: check.yml, without: [a]}}]"
    ));
    bench.run("").succeeds();
}

fn a_folder_with_reporters_flags() {
    let bench = Bench::new(
        "inventory: {path: my cluster}\nsteps:\n  - run: check.yml -u deploy --become --ask-become-pass --limit @retry --skip-tags=none\n  \
         - {host: controller, shell: 'test -e hosts.ini; ssh deploy@n1 true'}",
    );
    bench.write("my cluster/hosts.ini", "\u{feff}[web]  \r\nn[1:2]\r\n");
    bench.write(
        "my cluster/group_vars/web.yml",
        "claims: [user.stdout == 'root', from_sample is undefined, own == 'größe']",
    );
    bench.write("my cluster/host_vars/n1.yml", "\u{feff}own: größe\r\n");
    bench.write("retry", "n1\n");
    bench.run("").succeeds();
}

fn a_proxy_carries_downloads() {
    let url = "https://dl.k8s.io/release/v1.30.0/bin/linux/amd64/kubectl";
    let bench = Bench::new(&format!(
        "{ONE}vars: {{all: {{http_proxy: 'http://10.0.0.250:8080', https_proxy: 'http://proxy.corp:3128'}}}}\nsteps:\n  - run: mark.yml\n  \
         - {{host: a, shell: 'for via in 10.0.0.250:8080 proxy.corp:3128 \"\"; do curl -fsS -x \"$via\" {url}; done'}}"
    ));
    let ran = bench.run("");
    ran.succeeds();
    assert_eq!(
        ran.evidence("downloads.log"),
        ["proxy", "proxy", "direct"].map(|route| format!("10.0.0.1 {route} {url}\n")).concat()
    );
}

fn slow_other_systems_boot() {
    let url = "https://dl.k8s.io/release/v1.30.0/bin/linux/amd64/kubectl";
    let fetch =
        format!(r#"python3 -c "import sys, urllib.request as r; r.urlopen(sys.argv[1])" {url}"#);
    for version in [11, 13] {
        let check = format!(
            "{{host: a, shell: 'apt-get update; grep ^{version} /etc/debian_version; {fetch}'}}"
        );
        Bench::new(&format!("{ONE}os: debian-{version}\nsteps: [run: mark.yml, {check}]"))
            .run("")
            .succeeds();
    }
}
