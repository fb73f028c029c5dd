//! What a lab cannot reach, and what it does not leave.

use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{Bench, ONE, TWO, finish, output};
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![
        the_host_is_out_of_reach,
        the_hosts_kernel_is_unchanged,
        a_scenario_reads_and_runs_nothing_on_the_host,
        the_users_git_settings_do_not_change_the_tree,
        facts_never_reach_the_next_trial,
        two_trials_share_their_addresses,
        a_signal_leaves_nothing,
        a_killed_respray_is_swept_up_and_a_live_one_is_not,
        clean_waits_for_a_removal_that_is_under_way,
    ]
}

fn the_host_is_out_of_reach() {
    let listener = TcpListener::bind("0.0.0.0:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let own = output(Command::new("hostname").arg("-I"));
    let script = format!(
        "for at in 127.0.0.1 169.254.0.1 {own}; do if nc=$(timeout 3 bash -c \"</dev/tcp/$at/{port}\"); then exit 1; fi; done"
    );
    let steps = ["a", "controller"]
        .map(|host| format!("  - {{host: {host}, shell: '{script}'}}\n"))
        .concat();
    Bench::new(&format!("{ONE}steps:\n  - run: mark.yml\n{steps}")).run("").succeeds();
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

fn the_hosts_kernel_is_unchanged() {
    let state = || {
        let read = |path: &str| std::fs::read_to_string(path).unwrap();
        let columns = |path, count| {
            read(path)
                .lines()
                .map(|line| line.split_whitespace().take(count).collect::<Vec<_>>().join(" "))
                .collect::<Vec<_>>()
        };
        // Other tests' containers come and go meanwhile.
        let mounts: Vec<_> = columns("/proc/mounts", 4)
            .into_iter()
            .filter(|mount| !mount.contains("docker"))
            .collect();
        let sysctls = [
            "kernel/panic",
            "vm/overcommit_memory",
            "vm/swappiness",
            "fs/file-max",
            "kernel/hostname",
        ];
        (
            columns("/proc/swaps", 3),
            columns("/proc/cgroups", 2),
            mounts,
            sysctls.map(|name| read(&format!("/proc/sys/{name}"))),
        )
    };
    let before = state();
    let script = "swapoff -a; modprobe br_netfilter; sysctl -w kernel.panic=17 vm.overcommit_memory=1 vm.swappiness=3; \
                  sysctl -n kernel.panic | grep 17; lsmod | grep br_netfilter; hostnamectl set-hostname other";
    Bench::new(&format!("{ONE}steps: [run: mark.yml, {{host: a, shell: '{script}'}}]"))
        .run("")
        .succeeds();
    assert_eq!(state(), before);
}

fn a_scenario_reads_and_runs_nothing_on_the_host() {
    let outside = tempfile::tempdir().unwrap();
    let place = outside.path().display();
    std::fs::write(outside.path().join("secret"), "the host's secret").unwrap();
    let bench = Bench::new(&format!(
        r#"
inventory: |
  localhost ansible_connection=local
  [k8s_cluster]
  a ansible_ssh_common_args="-o ProxyCommand='sh -c \"touch {place}/proxy; exec socat - TCP:%h:%p\"'"
vars:
  all:
    mark: "{{{{ lookup('pipe', 'touch {place}/lookup; cat {place}/secret; true') }}}}"
    complaint: "\e]0;title\a{{{{ mark }}}}{{{{ lookup('file', '{place}/secret', errors='ignore') }}}}"
steps: [run: mark.yml]
"#
    ));
    let ran = bench.respray("run s.yml --ref v1");
    assert!(
        !ran.ends(1, "]0;title").said.contains(['\x1b', '\x07'])
            && !ran.said.contains("host's secret")
    );

    bench.write("s.yml", "inventory: {path: script}\nsteps: [run: mark.yml]");
    bench.write("script", &format!("#!/bin/sh\ntouch {place}/script\n"));
    output(Command::new("chmod").arg("+x").arg(bench.path("script")));
    bench.run("").ends(2, "");
    assert_eq!(outside.path().read_dir().unwrap().count(), 1);
}

fn the_users_git_settings_do_not_change_the_tree() {
    let check = "cd /kubespray/*/; test -e check.yml; test $(stat -c %a mark.yml) = 644; ! grep -q $'\\r' mark.yml";
    let bench = Bench::new(&format!(
        "{ONE}steps:\n- run: mark.yml\n- host: controller\n  shell: |\n    {check}"
    ));
    bench.write("attributes", "check.yml export-ignore\n* text eol=crlf\n");
    bench.git(&["config", "core.attributesFile", bench.path("attributes").to_str().unwrap()]);
    bench.git(&["config", "tar.umask", "077"]);
    bench.run("").succeeds();
}

fn facts_never_reach_the_next_trial() {
    let cold = "errors: {cold: {task: Need facts}}\nexpect: {v1: cold}";
    let bench = Bench::new(&format!("{ONE}steps: [run: facts.yml, run: cached.yml]"));
    bench.run("").succeeds();
    bench.write("s.yml", &format!("{ONE}steps: [run: cached.yml]\n{cold}"));
    bench.run("").gives(0, "known-error", "");
    bench.write(
        "s.yml",
        &format!("{ONE}setup: [run: facts.yml, forget: facts]\nsteps: [run: cached.yml]\n{cold}"),
    );
    bench.run("").gives(0, "known-error", "");
}

fn two_trials_share_their_addresses() {
    let only_mine = "{host: controller, shell: 'test $(ssh 10.0.0.2 cat /tmp/mark | wc -l) = 1'}";
    let bench = Bench::new(&format!("{TWO}steps: [run: mark.yml -e seconds=5, {only_mine}]"));
    assert_eq!(bench.run("--ref master --jobs 2").ends(0, "2 of 2 trials").json.len(), 2);
}

fn waiting() -> Bench {
    Bench::new(&format!("{ONE}steps: [run: mark.yml -e seconds=600]"))
}

fn a_signal_leaves_nothing() {
    for signal in ["-INT", "-TERM"] {
        let bench = waiting();
        let child = bench.start_until_marked("a");
        output(Command::new("kill").args([signal, &child.id().to_string()]));
        assert!(finish(child).ends(130, "interrupted").json.is_empty());
        assert_eq!(bench.containers(None), [""; 0]);
    }
}

fn a_killed_respray_is_swept_up_and_a_live_one_is_not() {
    let bench = waiting();
    let mut child = bench.start_until_marked("a");
    bench.respray("clean").ends(0, "");
    let alive = bench.containers(None).len();
    child.kill().unwrap();
    child.wait().unwrap();
    bench.respray("clean").ends(0, "");
    assert_eq!((alive, bench.containers(None).len()), (3, 0));
}

fn clean_waits_for_a_removal_that_is_under_way() {
    let many = "{host: a, shell: 'mkdir /many; cd /many; seq 20000 | xargs mkdir'}";
    let bench = Bench::new(&format!("{ONE}steps: [run: mark.yml, {many}]"));
    bench.run("--keep").succeeds();
    let (all, mut docker) = (bench.containers(None), Command::new("docker"));
    let removal = docker.args(["rm", "--force"]).args(all).stdout(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(200));
    bench.respray("clean").ends(0, "");
    let left = bench.containers(None);
    finish(removal);
    assert!(left.is_empty(), "{left:?}");
}
