//! What `new --inventory` writes gives each host the variables that it had, as Ansible reads them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Bench, output};
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![a_draft_keeps_each_hosts_variables, in_place_opens_the_vault_and_refreshes_the_facts]
}

/// Prints each host's variables whose names begin with `my_`, and the sample's.
const SHOW: &str = r#"
- hosts: all
  gather_facts: false
  tasks:
    - raw: 'true'
    - name: Show
      debug:
        msg: "@@{{ inventory_hostname }}@@{{ dict(names | zip(q('vars', *names))) | to_json | b64encode }}@@"
      vars:
        names: "{{ q('varnames', '^(my_|from_sample|narrow)') }}"
"#;

fn variables(bench: &Bench, scenario: &str) -> BTreeMap<String, Value> {
    use base64::prelude::*;
    let ran = bench.respray(&format!("run {scenario} --ref v2 --json"));
    ran.succeeds();
    let log = ran.evidence("ansible.log");
    let of_host = |found: regex::Captures| {
        let json = BASE64_STANDARD.decode(&found[2]).unwrap();
        (found[1].to_owned(), serde_json::from_slice(&json).unwrap())
    };
    regex::regex!(r"@@(\w+)@@([\w+/=]+)@@").captures_iter(&log).map(of_host).collect()
}

fn a_draft_keeps_each_hosts_variables() {
    let bench = Bench::new("inventory: {path: site}\nsteps: [run: cluster.yml -b -e @extra.yml]");
    bench.write("repo/cluster.yml", SHOW);
    bench.commit("v2");
    for (name, text) in [
        ("extra.yml", "my_extra: [1, '2', yes]\nmy_beaten: extra\n"),
        (
            "site/hosts.ini",
            "[kube_control_plane]\na ansible_host=10.0.0.1 my_own=inline my_number=3\n\
             [kube_node]\nb ansible_host=10.0.0.2\n[kube_node:vars]\nmy_order=list\nmy_listed=yes\n\
             [k8s_cluster:children]\nkube_control_plane\nkube_node\n",
        ),
        ("site/group_vars/all/a.yml", "from_sample: sample\nmy_order: all\nmy_twice: first\n"),
        (
            "site/group_vars/all/b.yml",
            "my_twice: second\nmy_beaten: all\nmy_mode: 0644\nmy_raw: !unsafe '{{ x }}'\n\
             my_base: &base {x: 1}\nmy_merged: {<<: *base, y: off}\nmy_made: '{{ my_twice }}!'\n",
        ),
        ("site/group_vars/all/b.yml.orig", "my_backup: 1\n"),
        ("site/group_vars/k8s_cluster.yml", "narrow: mine\n"),
        ("site/group_vars/kube_node.yml", "my_taints: ['nvidia.com/gpu=true:NoSchedule']\n"),
        ("site/group_vars/kube_node.yaml", "my_shadowed: 1\n"),
        ("site/host_vars/a.yml", "my_own: file\nmy_text: '010'\n"),
        ("site/host_vars/b/one.yml", "my_day: 2026-01-02\nmy_map: {a: [x, 'y z']}\n"),
    ] {
        bench.write(name, text);
    }
    let before = variables(&bench, "s.yml");
    assert!(before["a"]["my_own"] == "file" && before["b"]["my_order"] == "all", "{before:?}");

    let new = "new --inventory site --command 'cluster.yml -b -e @extra.yml' --ref v2";
    bench.respray(&format!("{new} --keep-names -o kept.yml")).ends(0, "");
    assert_eq!(variables(&bench, "kept.yml"), before);
    let read = |name| std::fs::read_to_string(bench.path(name)).unwrap();
    assert!(!read("kept.yml").contains("from_sample"), "{}", read("kept.yml"));
    bench.respray(&format!("{new} -o renamed.yml")).ends(0, "");
    assert!(read("renamed.yml").contains("nvidia.com/gpu"), "{}", read("renamed.yml"));
}

fn in_place_opens_the_vault_and_refreshes_the_facts() {
    let bench = Bench::new("");
    bench.write("repo/cluster.yml", SHOW.replace("my_|", "locked_word|").as_str());
    bench.commit("v2");
    let mut copy = std::process::Command::new("cp");
    output(copy.arg("-r").arg("tests/fixtures/vaulted/site").arg(bench.path("site")));
    std::fs::rename(bench.path("site/unlock"), bench.path("unlock")).unwrap();
    let new = "new --inventory site --in-place --ref v2 -o mine.yml --command";
    bench.respray(&format!("{new} 'cluster.yml -b -l a'")).ends(2, "locked.yml is encrypted");
    bench.respray(&format!("{new} 'cluster.yml -b -l a --vault-password-file unlock'")).ends(0, "");
    let scenario = std::fs::read_to_string(bench.path("mine.yml")).unwrap();
    assert!(scenario.contains("playbooks/facts.yml") && !scenario.contains("Locked"), "{scenario}");
    assert_eq!(variables(&bench, "mine.yml")["a"]["locked_word"], "Locked-9f8e7d");
}
