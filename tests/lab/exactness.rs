//! The speed-ups against stock Ansible, on each ansible-core that kubespray has pinned.

use crate::support::{Bench, ONE};
use crate::{Test, tests};

/// Their toolchains serve the other lab tests too.
const QUICK: [&str; 2] = ["2.16.14", "2.18.6"];

pub fn all() -> Vec<Test> {
    let test = |version: &'static str| -> Test {
        (
            format!(
                "{}ansible_core_{version}",
                if QUICK.contains(&version) { "" } else { "slow_" }
            ),
            Box::new(move || compare(version)),
        )
    };
    let checked =
        ["2.12.5", "2.14.18", "2.15.13", "2.16.14", "2.17.14", "2.18.6", "2.19.5", "2.20.0"]
            .map(test);
    checked
        .into_iter()
        .chain(tests![
            a_file_that_differs_is_named_and_a_key_is_not,
            a_bench_gives_the_median_of_its_rounds,
            a_poll_comes_as_soon_as_its_job_has_ended,
            slow_on_another_version_the_speed_ups_stay_off
        ])
        .collect()
}

fn pinned(version: &str) -> Bench {
    let bench = Bench::new(include_str!("../fixtures/exactness.yml"));
    bench.write("repo/requirements.txt", &format!("ansible-core=={version}\n"));
    bench.commit("pinned");
    bench
}

fn a_file_that_differs_is_named_and_a_key_is_not() {
    let script = "openssl genpkey -algorithm ed25519 >/etc/key; date -Is >/etc/day; \
                  mkdir /opt/pod-resources; touch /opt/pod-resources/$SRANDOM; \
                  echo $SRANDOM >/etc/number";
    let steps = format!("steps:\n  - {{shell: {script}, host: a}}\n  - run: mark.yml\n");
    let ran = Bench::new(&format!("{ONE}{steps}")).respray("compare s.yml --ref v1");
    assert_eq!(ran.ends(1, "differs: a:/etc/number: fast: ").said.matches("differs").count(), 1);
}

fn a_bench_gives_the_median_of_its_rounds() {
    let bench = Bench::new(&format!("{ONE}steps: [run: mark.yml]\n"));
    let ran = bench.respray("bench s.yml --ref v1 --rounds 3");
    assert_eq!(ran.ends(0, "| repeated |").said.matches("failure text and recap").count(), 3);
    for title in ["| --stock --fresh |", "| --fresh |", "| repeated |"] {
        let row = ran.said.lines().find_map(|line| line.strip_prefix(title)).unwrap();
        let numbers = row.split('|').next().unwrap().split([' ', '(', ',', ')']);
        let mut seconds: Vec<u32> = numbers.filter_map(|word| word.parse().ok()).collect();
        let median = seconds.remove(0);
        seconds.sort();
        assert_eq!((seconds.len(), seconds[1]), (3, median), "{row}");
    }
}

fn a_poll_comes_as_soon_as_its_job_has_ended() {
    let bench = Bench::new(&format!("{ONE}steps:\n  - run: poll.yml\ntimeout: 2m\n"));
    let task = "{shell: sleep 1; echo late >&2; exit 3, async: 900, poll: 600, become: true}";
    bench.write("repo/poll.yml", &format!("- {{hosts: all, tasks: [{task}]}}\n"));
    bench.commit("poll");
    bench.respray("run s.yml --ref poll --json").gives(1, "unknown-failure", "late");
}

fn slow_on_another_version_the_speed_ups_stay_off() {
    let ran = pinned("2.13.13").respray("run s.yml --ref pinned --expect told --json");
    ran.gives(0, "known-error", "off, as not checked on ansible-core 2.13.13: threads, sessions");
    ran.ends(0, "without the speed-ups threads");
}

fn compare(version: &str) {
    let ran = pinned(version).respray("compare s.yml --ref pinned");
    assert!(
        !ran.ends(0, "failure text and recap: known-error told")
            .ends(0, "files on the nodes, but for keys and times")
            .said
            .contains("off, as not checked")
    );
}
