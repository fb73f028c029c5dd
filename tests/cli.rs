//! The command line, as far as it goes without Docker.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use respray::scenario::Scenario;
use rstest::{fixture, rstest};
use tempfile::TempDir;

const GOOD: &str = "inventory: |\n  a\nsteps:\n  - run: cluster.yml\n";

#[fixture]
fn folder() -> TempDir {
    tempfile::Builder::new().prefix("with späce ").tempdir().unwrap()
}

/// The exit status, and all that was printed. Docker is out of reach.
fn respray(folder: &Path, args: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_respray"));
    command
        .args(args)
        .current_dir(folder)
        .env("RESPRAY_CACHE", folder.join("cache"))
        .env_remove("RESPRAY_KUBESPRAY");
    let output = command
        .env("DOCKER_HOST", format!("unix://{}/absent.sock", std::env::temp_dir().display()))
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

fn check(folder: &Path, content: impl AsRef<[u8]>) -> (i32, String) {
    std::fs::write(folder.join("s.yml"), content).unwrap();
    respray(folder, &["check", "s.yml"])
}

#[rstest]
#[case("stpes: []", "s.yml:5:1: unknown key `stpes`")]
#[case("stpes: []", "did you mean `steps`?")]
#[case("    witout: [a]", "did you mean `without`?")]
#[case("    host: a", "s.yml:5:5: only a `shell` step has `host`")]
#[case("  - {shell: ls}", "s.yml:5:5: a `shell` step needs `host`")]
#[case("  - {run: a.yml, stop: a}", "exactly one of")]
#[case("  - run: ansible-playbook a.yml", "s.yml:5:5: leave out `ansible-playbook`")]
#[case("  - run: a.yml -i hosts", "leave out `-i`")]
#[case("  - run: a.yml -e \"x", "never closed")]
#[case("  - forget: fact", "did you mean `facts`?")]
#[case("    ref: --output=marker", "s.yml:5:5: `--output=marker` is not a git ref")]
#[case("os: debian12", "did you mean `debian-12`?")]
#[case("timeout: soon", "s.yml:5:1: `timeout` is a time")]
#[case("errors:\n  e: {host: a}", "s.yml:6:3: an error needs a `task`")]
#[case("errors:\n  e:\n    - task: t\n    - regex: '('", "s.yml:8:7: regex parse error")]
#[case("errors:\n  e: {message: ' '}", "`message` is empty")]
#[case("errors:\n  e: {task: t, step: 2}", "there are 1")]
#[case("expect:\n  v1: success\n  v2: sucess", "s.yml:7:3: `sucess` is neither")]
#[case("expect:\n  v1: success\n  v1: success", "s.yml:7:3: expect: duplicate key `v1`")]
#[case("vars:\n\tall: {}", "s.yml:6:1: this line is indented with a tab")]
#[case("vars:\n  kube_version: v1", "s.yml:6:17: vars.kube_version: invalid type")]
#[case("vars:\n  ../x: {}", "is not a group's name")]
fn a_mistake_is_shown_with_its_line(
    folder: TempDir,
    #[case] addition: &str,
    #[case] expected: &str,
) {
    let (status, said) = check(folder.path(), format!("{GOOD}{addition}\n"));
    assert!(status == 2 && said.contains(expected), "{status}: {said}");
}

#[rstest]
#[case::byte_order_mark(format!("\u{feff}{GOOD}"))]
#[case::crlf(GOOD.replace('\n', "\r\n"))]
#[case::no_last_newline(GOOD.trim_end().to_owned())]
#[case::trailing_spaces(GOOD.replace("yml", "yml  "))]
#[case::not_ascii(format!("title: Größe 大\n{GOOD}"))]
fn a_file_reads_as_people_save_it(folder: TempDir, #[case] content: String) {
    std::fs::write(folder.path().join("s.yml"), content).unwrap();
    let scenario = Scenario::load(&folder.path().join("s.yml")).unwrap();
    let run = scenario.steps[0].as_run().unwrap();
    assert_eq!(
        (run.args.join("|"), run.inventory.files["hosts"].as_slice()),
        ("cluster.yml".into(), &b"a\n"[..])
    );
}

#[test]
fn a_ref_that_looks_like_a_number_is_text() {
    let text =
        format!("{GOOD}    ref: 0012345\nexpect:\n  1234e567: success\n  0123456: success\n");
    let scenario = Scenario::parse("s", &text, None).unwrap();
    assert_eq!(scenario.expect.keys().collect::<Vec<_>>(), ["1234e567", "0123456"]);
    assert_eq!(scenario.steps[0].as_run().unwrap().reference.as_deref(), Some("0012345"));
}

#[rstest]
#[case::parent("../marker")]
#[case::absolute("ROOT/marker")]
#[case::link("link")]
#[case::link_in_a_folder("inventory")]
fn nothing_outside_the_scenarios_folder_is_read(folder: TempDir, #[case] path: &str) {
    let (own, marker) = (folder.path().join("own"), folder.path().join("marker"));
    std::fs::create_dir_all(own.join("inventory")).unwrap();
    std::fs::write(&marker, "secret").unwrap();
    for link in ["link", "inventory/hosts.ini"] {
        std::os::unix::fs::symlink(&marker, own.join(link)).unwrap();
    }
    let path = path.replace("ROOT", &folder.path().to_string_lossy());
    let (status, said) = check(&own, format!("inventory: {{path: '{path}'}}\nsteps: [run: a.yml]"));
    assert!(status == 2 && said.contains("outside the scenario's folder"), "{said}");
}

fn alias_bomb() -> String {
    let levels = (1..30).map(|level| {
        format!("    l{level}: &l{level} [{}]\n", vec![format!("*l{}", level - 1); 9].join(", "))
    });
    format!("{GOOD}vars:\n  all:\n    l0: &l0 x\n{}", levels.collect::<String>())
}

#[rstest]
#[case::size(format!("{GOOD}#{}", "x".repeat(2 << 20)).into_bytes(), "larger than 1 MiB")]
#[case::nesting(format!("{GOOD}vars: {}", "[".repeat(500_000)).into_bytes(), "nested more than 128")]
#[case::aliases(alias_bomb().into_bytes(), "s.yml")]
#[case::encoding(b"title: a\n# caf\xe9".to_vec(), "s.yml:2: this is not UTF-8")]
fn a_file_past_the_limits_is_refused_at_once(
    folder: TempDir,
    #[case] content: Vec<u8>,
    #[case] expected: &str,
) {
    let started = Instant::now();
    let (status, said) = check(folder.path(), content);
    assert!(
        status == 2 && said.contains(expected) && started.elapsed() < Duration::from_secs(10),
        "{said}"
    );
}

#[rstest]
#[case(&["run", "scale-limit-proxi"], 2, "did you mean `scale-limit-proxy`?")]
#[case(&["run", "scale-limit-proxy", "--expect", "no-hostname"], 2, "did you mean `no-hostname-fact`?")]
#[case(&["run", "scale", "--junit", "absent/report.xml"], 2, "cannot write absent/report.xml")]
#[case(&["run", "scale", "--kubespray", "absent"], 2, "neither a folder nor a git URL")]
#[case(&["run", "scale", "--jobs", "0"], 2, "--jobs")]
#[case(&["bisect", "upgrade-limit-multus", "--good", "a", "--bad", "b"], 2, "choose an error with --error")]
#[case(&["probe", "--no-such-flag"], 128, "--no-such-flag")]
#[case(&["probe", "absent.yml"], 128, "neither a file nor")]
#[case(&["clean"], 3, "Install and start Docker")]
#[case(&["doctor", "--kubespray", "file:///absent"], 3, "Name a local clone with --kubespray")]
#[case(&["list"], 0, "proxy-before-facts")]
#[case(&["completions", "bash"], 0, "respray")]
fn a_command_ends_with_its_status(
    folder: TempDir,
    #[case] args: &[&str],
    #[case] status: i32,
    #[case] expected: &str,
) {
    let found = respray(folder.path(), args);
    assert!(found.0 == status && found.1.contains(expected), "{found:?}");
}

#[rstest]
#[case("docs/scenario.schema.json", &["schema"])]
#[case("docs/catalogue.md", &["list", "--markdown"])]
fn a_generated_document_is_current(folder: TempDir, #[case] path: &str, #[case] args: &[&str]) {
    let current = std::fs::read_to_string(path).unwrap().ends_with(&respray(folder.path(), args).1);
    assert!(current, "{path} must end with the output of `respray {}`", args.join(" "));
}
