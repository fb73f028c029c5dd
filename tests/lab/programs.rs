//! Which real programs the default tier gets, with a playbook in kubespray's place.

use crate::support::Bench;
use crate::{Test, tests};

const DEFAULTS: &str = "
helm_enabled: false
downloads:
  helm:
    enabled: '{{ helm_enabled }}'
    url: https://get.helm.sh/helm-v{{ helm_version }}-linux-amd64.tar.gz
";
const PLAYBOOK: &str = "
- {hosts: kube_node, gather_facts: false, tasks: [group_by: {key: k8s_cluster}]}
- hosts: k8s_cluster
  gather_facts: false
  roles: [download]
  tasks:
    - shell: curl -s {{ downloads.helm.url }} | tar -xz -C /tmp
    - {name: Install, command: /tmp/linux-amd64/helm install --unheard-of}
";

pub fn all() -> Vec<Test> {
    tests![
        kubespray_s_late_group_may_ask_for_a_program_which_then_decides,
        broken_defaults_are_the_playbooks_own_failure
    ]
}

fn bench(defaults: &str) -> Bench {
    let bench = Bench::new(
        "inventory: \"[kube_node]\\na ansible_host=10.0.0.1\"\n\
         vars: {k8s_cluster: {helm_enabled: true, helm_version: 3.17.3}}\nsteps: [run: helm.yml]\n",
    );
    bench.write("repo/roles/download/defaults/main.yml", defaults);
    bench.write("repo/helm.yml", PLAYBOOK);
    bench.commit("helm");
    bench
}

fn kubespray_s_late_group_may_ask_for_a_program_which_then_decides() {
    let bench = bench(DEFAULTS);
    let ran = bench.respray("run s.yml --ref helm --json");
    let record = ran.gives(1, "unknown-failure", "unknown flag: --unheard-of");
    let helm = &record["programs"][0];
    assert_eq!([&helm["name"], &helm["asked"]], ["helm", "3.17.3"]);
    for format in ["markdown", "html"] {
        bench.respray(&format!("report --format {format}")).ends(0, "helm 3.17.3 from");
    }
}

fn broken_defaults_are_the_playbooks_own_failure() {
    let ran = bench("downloads: {").respray("run s.yml --ref helm --json");
    ran.gives(1, "unknown-failure", "roles/download/defaults/main.yml");
}
