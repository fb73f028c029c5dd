//! What a sealed lab can download: packages, the commit's files, and mirrors of both.

use crate::support::{Bench, ONE};
use crate::{Test, tests};

const DEFAULTS: &str = "
base_url: https://github.com
runc_version: 1.2.6
runc_download_url: '{{ base_url }}/opencontainers/runc/releases/download/v{{ runc_version }}/runc.amd64'
downloads:
  runc: {enabled: true, url: '{{ runc_download_url }}'}
  crds: {enabled: true, url: '{{ base_url }}/example/things/releases/download/v1.0.0/crds.yaml'}
";
const PLAYBOOK: &str = "
- hosts: all
  gather_facts: false
  roles: [download]
  tasks:
    - {name: Download, get_url: {url: '{{ downloads[item].url }}', dest: '/tmp/{{ item }}', mode: '755'}, loop: [runc, crds]}
    - {name: Use, shell: '{{ use | default(\"/tmp/runc --version | grep 1.2.6\") }}'}
";

pub fn all() -> Vec<Test> {
    tests![
        kubespray_s_nodes_install_any_package_and_a_second_trial_needs_no_archive,
        a_mirror_answers_at_any_address_with_credentials_and_may_lack_a_file,
        a_url_is_not_served_by_its_ending,
        an_empty_stand_in_is_listed_and_what_it_lacks_is_no_verdict,
        every_setting_that_the_lab_cannot_run_is_named_before_a_node_boots,
    ]
}

fn bench(rest: &str) -> Bench {
    let bench = Bench::new(&format!("{ONE}steps: [run: cluster.yml]\n{rest}"));
    bench.write("repo/roles/download/defaults/main.yml", DEFAULTS);
    bench.write("repo/cluster.yml", PLAYBOOK);
    bench.commit("downloads");
    bench
}

/// With no upstream, so that the result is the same on every machine.
fn run(bench: &Bench) -> crate::support::Ran {
    let mut command = bench.command("run s.yml --ref downloads --json");
    crate::support::finish(command.env("RESPRAY_REAL_SOURCE", "packages").spawn().unwrap())
}

fn kubespray_s_nodes_install_any_package_and_a_second_trial_needs_no_archive() {
    let bench = Bench::new(&format!("{ONE}steps: [run: apt.yml --become]\n"));
    let tasks = "[{apt: {name: hello, update_cache: true}}, command: hello, {name: Ask, apt: {name: no-such-thing}}]";
    bench.write("repo/apt.yml", &format!("- {{hosts: all, gather_facts: false, tasks: {tasks}}}"));
    bench.commit("apt");
    let fails_as_on_a_real_node = |mirror: Option<&str>| {
        let mut command = bench.command("run s.yml --ref apt --json");
        command.envs(mirror.map(|mirror| ("RESPRAY_DEBIAN_MIRROR", mirror)));
        let ran = crate::support::finish(command.spawn().unwrap());
        let record = ran.gives(1, "unknown-failure", "No package matching 'no-such-thing'");
        assert_eq!(record["failure"]["task"], "Ask");
    };
    fails_as_on_a_real_node(None);
    bench.respray("changes --names").ends(0, "package hello: installed");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    fails_as_on_a_real_node(Some(&format!("http://{closed}")));
}

fn a_mirror_answers_at_any_address_with_credentials_and_may_lack_a_file() {
    let vars = "vars: {all: {base_url: 'http://me:pa55@10.0.0.99:8081/files/github.com'}}\n";
    let whole = bench(vars);
    let ran = run(&whole);
    ran.succeeds();
    assert!(ran.evidence("downloads.log").contains("http://10.0.0.99:8081/files/github.com/openc"));
    let lacks = "mirrors: {'http://10.0.0.99:8081': {lacks: ['runc.*']}}\n";
    run(&bench(&format!("{vars}{lacks}"))).gives(1, "unknown-failure", "404");
}

fn a_url_is_not_served_by_its_ending() {
    let url = "https://github.com/somebody/else/releases/download/v1.2.6/runc.amd64";
    let ran = run(&bench(&format!("vars: {{all: {{runc_download_url: '{url}'}}}}\n")));
    ran.gives(3, "inconclusive", "not at the commit's own address (on the gateway), in `Download`");
    ran.ends(3, "warning: downloads.runc.url");
}

fn an_empty_stand_in_is_listed_and_what_it_lacks_is_no_verdict() {
    let ran = run(&bench("vars: {all: {use: 'echo no matches for kind Thing >&2; false'}}\n"));
    let record =
        ran.gives(3, "inconclusive", "an empty stand-in was served for things's crds.yaml");
    assert_eq!(record["stand_ins"], serde_json::json!(["things's crds.yaml"]));
}

fn every_setting_that_the_lab_cannot_run_is_named_before_a_node_boots() {
    let vars = "{ntp_enabled: true, ntp_force_sync_immediately: true, download_localhost: true}";
    let ran = run(&bench(&format!("vars: {{all: {vars}}}\n")));
    let record = ran.gives(3, "inconclusive", "ntp_force_sync_immediately: a node shares");
    assert!(record["reason"].as_str().unwrap().contains("download_localhost: the controller"));
    assert!(!ran.said.contains("booting"), "{}", ran.said);
}
