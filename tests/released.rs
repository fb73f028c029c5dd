//! What respray 0.1.0 wrote still opens. `tests/fixtures/released/README.md` says how it was made.

#![allow(deprecated)]

use std::path::Path;
use std::process::Command;

use respray::report::bundle;
use respray::scenario::{Definition, Expected, Scenario};
use respray::trial::Saved;
use respray::verdict::Outcome;
use rstest::rstest;

const RUN: &str = "tests/fixtures/released/run";
const BUNDLE: &str = "tests/fixtures/released/bundle.tgz";
const SECRET: &str = "S3cr3t-pw";
const FILES: [&str; 3] = ["more.yml", "site/group_vars/k8s_cluster.yml", "site/hosts.ini"];

fn report(args: &[&str]) -> String {
    let cache = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_respray"));
    command.args(["report", RUN]).args(args).env("RESPRAY_CACHE", cache.path());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_file_of_a_run_is_read() {
    let all = Saved::all_in(Path::new(RUN)).unwrap();
    let outcomes: Vec<_> = all.iter().map(|saved| saved.record.outcome).collect();
    assert_eq!(outcomes, [Outcome::KnownError, Outcome::Success]);
    assert_eq!(all[0].record.failure.as_ref().unwrap().message, format!("on fire {SECRET}"));
    for saved in all {
        let events = saved.events().unwrap();
        let lines = std::fs::read_to_string(saved.folder.join("events.jsonl")).unwrap();
        assert_eq!(events.len(), lines.lines().count());
        assert_eq!(events.last().unwrap().result.task, "Break");
        assert_eq!(saved.details.steps.len(), 2);
        assert!(saved.log().unwrap().contains("PLAY RECAP"));
        assert!(saved.scenario().unwrap().files.keys().eq(FILES));
    }
}

#[rstest]
#[case("markdown", &["on fire REDACTED", "TASK [Break]", "ansible-core 2.16.14", "mode: 0644", "--expect fire"])]
#[case("html", &["on fire REDACTED", "Leave a mark", "10.0.0.1", "\"v2\""])]
#[case("summary", &["`fire::v1` | ok | `known-error fire`", "`fire::v2` | ok | `success`", "`Break`"])]
fn a_run_gives_each_report(#[case] format: &str, #[case] parts: &[&str]) {
    let report = report(&["--format", format]);
    for part in parts {
        assert!(report.contains(part) && !report.contains(SECRET), "{part} in\n{report}");
    }
}

#[test]
fn a_bundle_opens_with_all_that_a_replay_needs() {
    let (scenario, manifest) = bundle::open(Path::new(BUNDLE)).unwrap().unwrap();
    let ran = Saved::all_in(Path::new(RUN)).unwrap().remove(0);
    assert_eq!(scenario.text, ran.scenario().unwrap().text.replace(SECRET, "REDACTED"));
    assert_eq!(scenario.files, ran.scenario().unwrap().files);
    assert_eq!(manifest.expected, Expected::Error("fire".into()));
    let [(commit, toolchain)] = &manifest.pins[..] else { panic!("one step runs a playbook") };
    assert!(*commit == ran.record.commit && toolchain.requirements.contains("jinja2=="));
}

#[test]
fn a_run_gives_the_scenario_that_its_bundle_had() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new.tgz");
    report(&["--bundle", path.to_str().unwrap()]);
    let [old, new] = [Path::new(BUNDLE), &path].map(|path| bundle::open(path).unwrap().unwrap().0);
    assert_eq!((old.text, old.files), (new.text, new.files));
}

#[test]
fn an_unpacked_bundles_scenario_can_be_edited() {
    let folder = tempfile::tempdir().unwrap();
    let packed = flate2::read::GzDecoder::new(std::fs::File::open(BUNDLE).unwrap());
    tar::Archive::new(packed).unpack(folder.path()).unwrap();
    let path = folder.path().join("scenario/fire.yml");
    std::fs::rename(folder.path().join("scenario.yml"), &path).unwrap();
    assert!(Scenario::load(&path).unwrap().files.keys().eq(FILES));

    let mut definition = Definition::load(&path).unwrap();
    assert_eq!(definition.hosts().unwrap()[0].names(), ["a"]);
    definition.setup.clear();
    assert_eq!(definition.check().unwrap().all_steps().count(), 1);
}

/// rustdoc lists no auto trait of a hidden type, so `cargo semver-checks` cannot see these.
#[test]
fn the_hidden_types_keep_their_auto_traits() {
    use std::panic::{RefUnwindSafe, UnwindSafe};

    use respray::ansible::Event;
    use respray::trial::{Conditions, Options, Runner, Trial};
    use respray::verdict::{Ending, Observer};

    fn shared<T: Send + Sync + Unpin>() {}
    fn plain<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    shared::<Runner>();
    plain::<(Trial, Options, Conditions, Event, Ending, Observer)>();
}
