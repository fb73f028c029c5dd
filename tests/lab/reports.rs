//! From a run to a report, a page and a bundle, and back.

use std::process::Command;

use crate::support::{Bench, TWO, finish, output};
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![
        markdown_and_a_bundle_give_the_run_back,
        a_bundle_of_a_vaulted_inventory_replays,
        chromium_draws_the_page
    ]
}

pub fn chromium() -> respray::Result<()> {
    let found = Command::new("chromium").arg("--version").output();
    found
        .map(drop)
        .map_err(|error| respray::Error::Machine(format!("cannot run chromium: {error}")))
}

const SECRET: &str = "S3cr3t-pw";

fn bench() -> Bench {
    Bench::new(&format!(
        r#"title: "``` <b>@all</b>"
{TWO}vars:
  all:
    db_password: {SECRET}
    complaint: "on fire </script><img src=x> ``` {{{{ db_password }}}}"
steps: [run: mark.yml --limit=b]
errors: {{fire: {{task: Break, message: on fire}}}}
expect: {{v1: fire, v2: success}}
"#
    ))
}

fn markdown_and_a_bundle_give_the_run_back() {
    let bench = bench();
    let ran = bench.run("");
    let commit = &ran.gives(0, "known-error", "")["commit"];
    let report = output(&mut bench.command("report"));
    for part in [
        "### Output of ansible run",
        "simulated tier",
        "ansible-core 2.16.14",
        &format!("--ref {} --expect fire", commit.as_str().unwrap()),
    ] {
        assert!(report.contains(part) && !report.contains(SECRET), "{part}:\n{report}");
    }
    bench.write("report.md", &report);
    bench.respray("new --issue report.md --keep-names -o again.yml").ends(0, "");
    let read = |name| std::fs::read_to_string(bench.path(name)).unwrap();
    assert_eq!(read("again.yml"), read("s.yml").replace(SECRET, "REDACTED"));

    bench.respray("report --bundle b.tgz").ends(0, "db_password");
    bench.write("repo/requirements.txt", "ansible-core==2.18.6\n");
    bench.commit("v2");
    let mut elsewhere = bench.command("run b.tgz --json");
    let replay = finish(elsewhere.env("RESPRAY_CACHE", bench.path("other cache")).spawn().unwrap());
    assert_eq!(&replay.gives(0, "known-error", "REDACTED")["commit"], commit);
    assert!(ran.evidence("details.json").contains("jinja2=="));
    let toolchain = |details: String| {
        serde_json::from_str::<serde_json::Value>(&details).unwrap()["steps"][0]["toolchain"].take()
    };
    assert_eq!(toolchain(replay.evidence("details.json")), toolchain(ran.evidence("details.json")));
}

fn a_bundle_of_a_vaulted_inventory_replays() {
    let bench = Bench::new("");
    output(Command::new("cp").args(["-r", "tests/fixtures/vaulted/."]).arg(bench.path("")));
    bench.run("--expect fire --junit junit.xml").gives(0, "known-error", "Locked-9f8e7d 481516");
    bench.respray("report --bundle b.tgz").ends(0, "site/unlock, which is left out");
    let replay = bench.respray("run b.tgz --json");
    replay.gives(0, "known-error", "on fire");
    let junit = std::fs::read_to_string(bench.path("junit.xml")).unwrap();
    let secret = regex::regex!("Inline|Locked|481516|Listed|192.0.2.77");
    assert!(junit.contains("on fire") && !secret.is_match(&(junit + &replay.said)));
}

fn chromium_draws_the_page() {
    let bench = bench();
    let playbook = std::fs::read_to_string(bench.path("repo/mark.yml")).unwrap();
    bench.write("repo/mark.yml", &playbook.replace("complaint is defined", "false"));
    bench.commit("v2");
    bench.respray("run s.yml --jobs 2").ends(0, "2 of 2");
    let page = output(&mut bench.command("report --format html"));
    assert!(!page.contains(SECRET));
    bench.write("page.html", &page);

    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]);
    chromium.arg(format!("--user-data-dir={}", bench.path("profile").display()));
    let drawn =
        output(chromium.arg(format!("file://{}?search=break", bench.path("page.html").display())));
    let drawn = drawn.split("<script").next().unwrap();
    for part in [
        "&lt;/script&gt;&lt;img src=x&gt;",
        "Known error: fire",
        "First difference from v2",
        "name: Break",
        "<td>10.0.0.2</td>",
        ">1 of ",
    ] {
        assert!(drawn.contains(part) && !drawn.contains("<img"), "{part}:\n{drawn}");
    }
}
