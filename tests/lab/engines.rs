//! Finding Docker as its own command does, and naming a kept lab.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Bench, ONE, Ran, finish, output};
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![
        a_context_is_followed_and_never_passed_over,
        another_platform_is_refused_by_name,
        a_kept_lab_is_listed_entered_and_removed_by_its_name
    ]
}

fn a_context_is_followed_and_never_passed_over() {
    let bench = Bench::new(&format!("{ONE}steps: [run: mark.yml]\n"));
    let ask = ["context", "inspect", "--format={{.Endpoints.docker.Host}}"];
    let own = output(Command::new("docker").args(ask));
    // This `ssh` goes nowhere. It runs the far end's command here, on this test's own engine.
    let script =
        format!("#!/bin/sh\ntouch \"$0.used\"\nexec docker --host '{own}' system dial-stdio\n");
    bench.write("bin/ssh", &script);
    std::fs::set_permissions(bench.path("bin/ssh"), PermissionsExt::from_mode(0o755)).unwrap();
    let absent = format!("unix://{}", bench.path("absent.sock").display());
    for (name, host) in [("far", "ssh://far.invalid"), ("gone", &absent)] {
        let mut create = Command::new("docker");
        create.env("DOCKER_CONFIG", bench.path("config"));
        output(create.args(["context", "create", name, &format!("--docker=host={host}")]));
    }
    let run = |context: &str| -> Ran {
        let mut command = bench.command("run s.yml --ref v1 --json");
        let path = format!("{}:{}", bench.path("bin").display(), std::env::var("PATH").unwrap());
        command.env("DOCKER_CONFIG", bench.path("config")).env("PATH", path);
        finish(command.env_remove("DOCKER_HOST").env("DOCKER_CONTEXT", context).spawn().unwrap())
    };
    run("gone").gives(3, "inconclusive", "cannot reach Docker");
    run("unknown").gives(3, "inconclusive", "the Docker context unknown");
    run("far").succeeds();
    assert!(bench.path("bin/ssh.used").exists());
}

fn another_platform_is_refused_by_name() {
    let bench = Bench::new(&format!("{ONE}steps: [run: mark.yml]\n"));
    let mut command = bench.command("run s.yml --ref v1 --json");
    let ran = finish(command.env("DOCKER_DEFAULT_PLATFORM", "linux/s390x").spawn().unwrap());
    ran.gives(3, "inconclusive", "DOCKER_DEFAULT_PLATFORM is linux/s390x");
}

fn a_kept_lab_is_listed_entered_and_removed_by_its_name() {
    let bench = Bench::new(&format!("{ONE}steps: [run: mark.yml]\n"));
    bench.write("t.yml", &format!("{}steps: [run: mark.yml]\n", ONE.replace("  a ", "  z ")));
    bench.respray("run s.yml t.yml --ref v1 --keep --jobs 2").ends(0, "");
    let entered = bench.respray("shell --lab s a -- hostname");
    let removed = bench.respray("clean --lab s");
    let listed = bench.respray("list --labs");
    bench.respray("clean").ends(0, "");
    assert_eq!(entered.said, "a\n");
    removed.ends(0, "s::v1");
    assert!(listed.said.contains("t::v1") && listed.said.lines().count() == 1, "{}", listed.said);
}
