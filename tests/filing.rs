//! `respray new`, and bundles that are refused. Neither needs Docker.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use respray::scenario::Scenario;
use rstest::{fixture, rstest};
use serde_json::json;
use tempfile::TempDir;

#[fixture]
fn folder() -> TempDir {
    tempfile::Builder::new().prefix("with späce ").tempdir().unwrap()
}

fn respray(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_respray"));
    command.args(args).current_dir(folder).env("RESPRAY_CACHE", folder.join("cache"));
    command.env("RESPRAY_KUBESPRAY", folder.join("no-kubespray"));
    command
}

/// The exit status, stdout and stderr.
fn finish(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn from_text(folder: &Path, report: impl AsRef<[u8]>) -> (i32, String, String) {
    std::fs::write(folder.join("report"), report).unwrap();
    finish(&mut respray(folder, &["new", "--issue", "report"]))
}

fn report(name: &str) -> String {
    std::fs::read_to_string(format!("tests/fixtures/reports/{name}")).unwrap()
}

#[rstest]
#[case("collection.md", "prod-|id_rsa|\\.ssh")]
#[case("from-the-browser.txt", "k8s-[mw]1|Tr0ub4dor|sesame|svc-k8s|acme")]
#[case("bold-labels.md", "kube1|acme|/home/ops")]
#[case("no-inventory.md", "lab-master|acme")]
#[case("two-commands.md", "ctl01|wrk01|upgrade.log")]
#[case("sentences.md", "acme")]
fn a_report_gives_its_scenario_with_nothing_private(
    folder: TempDir,
    #[case] name: &str,
    #[case] private: &str,
) {
    let (status, scenario, _) = from_text(folder.path(), report(name));
    let stem = name.split('.').next().unwrap();
    assert_eq!((status, scenario.as_str()), (0, report(&format!("{stem}.yml")).as_str()));
    assert!(!regex::Regex::new(private).unwrap().is_match(&scenario));
}

#[rstest]
#[case::byte_order_mark(|text: String| format!("\u{feff}{text}"))]
#[case::crlf(|text: String| text.replace('\n', "\r\n"))]
#[case::trailing_spaces(|text: String| text.replace('\n', "  \n"))]
#[case::no_last_newline(|text: String| text.trim_end().to_owned())]
fn a_report_reads_as_people_save_it(
    folder: TempDir,
    #[values("collection", "bold-labels", "two-commands")] name: &str,
    #[case] save: fn(String) -> String,
) {
    let (_, scenario, _) = from_text(folder.path(), save(report(&format!("{name}.md"))));
    assert_eq!(scenario, report(&format!("{name}.yml")));
}

#[rstest]
fn with_no_failure_none_is_invented(folder: TempDir) {
    let (status, scenario, said) = from_text(folder.path(), "It is slow.");
    assert!(status == 0 && said.contains("shows no failure") && said.contains("has no inventory"));
    assert!(Scenario::parse("s", &scenario, None).unwrap().errors.is_empty());
}

#[rstest]
#[case("Adding a worker fails.", "- run: scale.yml --become --limit=worker2")]
#[case("It is not idempotent.", "- run: cluster.yml --become\n  - run: cluster.yml --become\n")]
#[case("ansible-playbook cluster.yml -b -C", "- run: cluster.yml -b\n  - run: cluster.yml -b -C")]
#[case("We have a separate etcd.", "[etcd]\n  etcd1\n")]
#[case("We start with no workers.", "[kube_node]\n  [k8s_cluster")]
#[case("We start with no workers.\nansible-playbook cluster.yml -b -l <x>", "no worker can")]
#[case("reset.yml fails on a clean machine.", "the hosts seem to be new")]
#[case("ansible-playbook scale.yml -b -l <new node>", "run: scale.yml -b --limit=worker2\n")]
#[case("ansible-playbook remove-node.yml -b -e node=$NODE", "node.yml -b -e node=worker2 ")]
#[case("We have three masters.", "[kube_control_plane]\n  cp1\n  cp2\n")]
#[case("- OS: Debian\n### Details\nWe have `a_b: 1`.", "a_b: 1")]
#[case("### What happened?\n```\nno\n### OS\nDebian 13", "os: debian-13")]
#[case("### What happened?\n```\nno\n### OS\n```\nDebian 13\n```\n", "os: debian-13")]
#[case("### What happened?\n```\n### OS\nDebian 13\n```\n", "names no system")]
#[case("### Command used to invoke ansible\n`ap -i a.ini reset.yml -b -t x`", "reset.yml -b -t x")]
#[case(
    "### Command used to invoke ansible\nansible-navigator run scale.yml -b",
    "run: scale.yml -b\n"
)]
#[case("### Command used to invoke ansible\nAn upgrade, from AWX", "run: upgrade-cluster.yml")]
#[case("The upgrade was limited to two workers.", "upgrade-cluster.yml --become --limit=worker1")]
#[case("The upgrade fails without `--limit`.", "upgrade-cluster.yml --become\n")]
#[case("fatal: [w -> etcd7(10.1.1.1)]: FAILED! => {}", "[etcd]\n  etcd")]
#[case("It fails with kubespray v2.21.0.", "os: debian-11")]
#[case("It fails with kubespray v2.23.0.", "os: debian-12")]
#[case("It fails with kubespray v2.21.0.\n### OS\nUbuntu 22.04", "os_fallback: debian-11")]
fn sentences_shape_the_draft(folder: TempDir, #[case] text: &str, #[case] part: &str) {
    let (status, scenario, _) = from_text(folder.path(), text);
    assert!(status == 0 && scenario.contains(part), "{scenario}");
}

#[rstest]
fn a_reports_text_stays_text(folder: TempDir) {
    let task = r#"a: "b" # {c} $(d)"#;
    let text =
        format!("TASK [{task}] ***\nfatal: [h]: FAILED! => {}", json!({"msg": "x: [\"y\" #z"}));
    let scenario = Scenario::parse("s", &from_text(folder.path(), text).1, None).unwrap();
    let signature = &scenario.errors["reported"][0];
    assert_eq!(
        (signature.task.as_deref(), signature.message.as_deref()),
        (Some(task), Some("x: [\"y\" #z"))
    );
}

#[rstest]
fn parts_give_a_scenario_and_nothing_is_overwritten(folder: TempDir) {
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    write("site/hosts.ini", "[kube_control_plane]\nm1\n[kube_node]\nw[1:2]\n");
    write("site/group_vars/kube_node.yml", "api_token: abc\nswitch: yes\n");
    write("site/host_vars/w1.yml", "ip: 10.1.1.1\n");
    write("log", "TASK [r : Go] ***\nfatal: [w2]: FAILED! => {\"msg\": \"no way\"}\n");
    let args = "new --inventory site --command 'scale.yml -b -l w2' --log log --ref v2.26.0 --keep-names -o s.yml";
    let args = shlex::split(args).unwrap();
    let new = || finish(respray(folder.path(), &[]).args(&args));
    let (status, _, said) = new();
    assert_eq!(status, 0, "{said}");
    let scenario = std::fs::read_to_string(folder.path().join("s.yml")).unwrap();
    for part in [
        "  kube_node:\n    api_token: REDACTED\n    switch: yes",
        "w1 ip=10.1.1.1",
        "without: [w2]",
        "host: w2",
        "v2.26.0: reported",
    ] {
        assert!(scenario.contains(part), "{part} is not in\n{scenario}");
    }
    write("s.yml", "mine");
    assert!(matches!(new(), (2, _, said) if said.contains("overwrites nothing")));
    assert_eq!(std::fs::read_to_string(folder.path().join("s.yml")).unwrap(), "mine");
}

#[rstest]
fn a_log_past_the_limit_is_refused(folder: TempDir) {
    std::fs::File::create(folder.path().join("log")).unwrap().set_len(65 << 20).unwrap();
    let (status, _, said) = finish(&mut respray(folder.path(), &["new", "--issue", "log"]));
    assert!(status == 2 && said.contains("larger than 64 MiB"), "{said}");
}

/// Gives each request the next reply: a status with any headers, and a body. Returns the requests' first lines too.
fn from_github(
    folder: &Path,
    replies: Vec<(&'static str, serde_json::Value)>,
) -> ((i32, String, String), Vec<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let api = format!("http://{}", listener.local_addr().unwrap());
    let mut command = respray(folder, &["new", "--issue", "https://github.com/o/r/issues/7"]);
    command
        .env("GITHUB_API_URL", &api)
        .env("NO_PROXY", "127.0.0.1")
        .env("no_proxy", "127.0.0.1")
        .env_remove("GITHUB_TOKEN");
    let (seen, requests) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for (head, body) in replies {
            let (mut stream, _) = listener.accept().unwrap();
            let lines: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            seen.send(lines[0].clone()).unwrap();
            write!(
                stream,
                "HTTP/1.1 {}\r\nConnection: close\r\n\r\n{body}",
                head.replace("API", &api)
            )
            .unwrap();
        }
    });
    (finish(&mut command), requests.try_iter().collect())
}

#[rstest]
fn an_issue_is_read_with_each_page_of_its_comments(folder: TempDir) {
    let replies = vec![
        ("200 OK", json!({"title": "It: breaks", "body": null})),
        (
            "200 OK\r\nLink: <API/more?page=2>; rel=\"next\", <API/more?page=2>; rel=\"last\"",
            json!([{"body": "Logs?"}]),
        ),
        (
            "200 OK",
            json!([{"body": "TASK [Go] ***\r\nfatal: [h]: FAILED! => {\"msg\": \"no way\"}"}]),
        ),
    ];
    let ((status, scenario, said), requests) = from_github(folder.path(), replies);
    assert_eq!(status, 0, "{said}");
    let scenario = Scenario::parse("s", &scenario, None).unwrap();
    assert_eq!(scenario.errors["reported"][0].message.as_deref(), Some("no way"));
    assert_eq!(
        (scenario.title.unwrap(), scenario.issue.unwrap()),
        ("It: breaks".into(), "https://github.com/o/r/issues/7".into())
    );
    let paths =
        ["/repos/o/r/issues/7", "/repos/o/r/issues/7/comments?per_page=100", "/more?page=2"];
    assert_eq!(requests, paths.map(|path| format!("GET {path} HTTP/1.1")));
}

#[rstest]
fn a_linked_gist_is_read_and_a_missing_one_is_named(folder: TempDir) {
    let [found, missing] = ["a", "b"].map(|digit| digit.repeat(32));
    let body = format!("https://gist.github.com/me/{found} https://gist.github.com/{missing}");
    let log = "TASK [Go] ***\nfatal: [h]: FAILED! => {\"msg\": \"no way\"}";
    let replies = vec![
        ("200 OK", json!({"body": body})),
        ("200 OK", json!([])),
        ("200 OK", json!({"files": {"run.log": {"content": log}}})),
        ("404 Not Found", json!({})),
    ];
    let ((status, scenario, said), requests) = from_github(folder.path(), replies);
    assert!(status == 0 && said.contains("a linked gist is left out"), "{said}");
    assert!(scenario.contains("message: no way"), "{scenario}");
    assert_eq!(requests[2], format!("GET /gists/{found} HTTP/1.1"));
}

#[rstest]
#[case("404 Not Found", 2, "GitHub has no")]
#[case("403 Forbidden\r\nx-ratelimit-remaining: 0", 3, "rate limit")]
#[case("429 Too Many Requests\r\nretry-after: 60", 3, "rate limit")]
#[case("502 Bad Gateway", 3, "status 502")]
fn githubs_refusal_is_explained(
    folder: TempDir,
    #[case] head: &'static str,
    #[case] status: i32,
    #[case] saying: &str,
) {
    let (found, _) = from_github(folder.path(), vec![(head, json!({"message": "no"}))]);
    assert!(found.0 == status && found.1.is_empty() && found.2.contains(saying), "{found:?}");
}

#[rstest]
#[case(1, "scenario/../../marker", "outside its folder")]
#[case(1, "ROOT/marker", "outside its folder")]
#[case(2, "scenario/hosts", "its format is 2")]
fn a_bundle_that_cannot_be_trusted_is_refused(
    folder: TempDir,
    #[case] format: u32,
    #[case] name: &str,
    #[case] saying: &str,
) {
    let manifest = json!({"format": format, "scenario": "s", "commit": "c", "expected": "success", "ansible_args": [], "pins": []});
    let file = std::fs::File::create(folder.path().join("b.tgz")).unwrap();
    let mut archive =
        tar::Builder::new(flate2::write::GzEncoder::new(file, flate2::Compression::fast()));
    let name = name.replace("ROOT", &folder.path().to_string_lossy());
    for (name, content) in [
        ("bundle.json", manifest.to_string().as_str()),
        ("scenario.yml", "inventory: a\nsteps: [run: a.yml]"),
        (&name, "x"),
    ] {
        // The library's own setter refuses such names.
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap();
    std::fs::create_dir(folder.path().join("tmp")).unwrap();
    let (status, _, said) =
        finish(respray(folder.path(), &["run", "b.tgz"]).env("TMPDIR", folder.path().join("tmp")));
    assert!(
        status == 2 && said.contains(saying) && !folder.path().join("marker").exists(),
        "{said}"
    );
}

#[rstest]
fn new_removes_what_only_the_inventorys_folder_shows_to_be_secret(folder: TempDir) {
    let log = "TASK [Go] ***\nfatal: [a]: FAILED! => {\"msg\": \"no Inline-5e6f7a or Creds4Kubeadm77 or Vaultpw-Zq81x or horse\"}";
    std::fs::write(folder.path().join("log"), log).unwrap();
    let site = std::path::absolute("tests/fixtures/vaulted/site").unwrap();
    let command = "cluster.yml -b -e db_pass=horse --vault-password-file site/unlock";
    let mut new = respray(folder.path(), &["new", "--log", "log", "--command", command]);
    let (status, scenario, said) = finish(new.arg("--inventory").arg(site));
    assert!(status == 0 && said.contains("locked.yml is encrypted"), "{said}");
    assert!(scenario.contains("or REDACTED or REDACTED or REDACTED"), "{scenario}");
    assert!(
        !regex::regex!("Inline|Creds4|Vaultpw|horse|ANSIBLE_VAULT").is_match(&scenario),
        "{scenario}"
    );
}

#[rstest]
fn new_reads_pasted_variables_as_yaml(folder: TempDir) {
    let pasted =
        "[kube_node]\nw\nfirst: &pw Anchored-1\ndb_password: *pw\ntoken: !!str |+\n  Block-2x\n";
    let (status, scenario, said) = from_text(folder.path(), format!("```\n{pasted}```\n"));
    assert_eq!(status, 0, "{said}");
    assert!(
        scenario.contains("first: &pw REDACTED\n    token: !!str |+\n      REDACTED"),
        "{scenario}"
    );
}

#[rstest]
fn pasted_variables_keep_their_types(folder: TempDir) {
    let variables =
        "mode: 0644\ntext: '0644'\nspan: 1:30\nday: 2024-01-31\nraw: !unsafe '{{ a }}'\n";
    let report = format!("<details>\n```\n[kube_node]\nw\n{variables}```\n</details>\n");
    let (status, scenario, said) = from_text(folder.path(), report);
    let indented: String = variables.lines().map(|line| format!("    {line}\n")).collect();
    assert!(status == 0 && scenario.contains(&indented), "{said}{scenario}");
}

#[rstest]
fn broken_yaml_in_a_report_is_left_out(folder: TempDir, #[values("[!tag,", "\"a\\")] value: &str) {
    let report = format!("```\n[kube_node]\nw\nbroken: {value}\n```\n");
    let (status, _, said) = from_text(folder.path(), report);
    assert!(status == 0 && said.contains("`broken` in the report is not valid YAML"), "{said}");
}

fn lines(count: usize, line: fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[rstest]
#[case::ini(format!("[kube_node]\n{}", lines(20_000, |at| format!("w{at}\n"))), "1000 hosts")]
#[case::yaml(format!("all:\n  hosts:\n{}", lines(20_000, |at| format!("    w{at}:\n"))), "1000 hosts")]
#[case::dump(json!({"all": (0..20_000).map(|at| format!("w{at}")).collect::<Vec<_>>()}).to_string(), "1000 hosts")]
#[case::range("[kube_node]\nw[1:20000]\n".into(), "1000 hosts")]
#[case::variables(format!("[kube_node]\nw\nlong: {}\n", "x".repeat(1 << 20)), "1 MiB")]
#[case::commands(lines(200, |_| "ansible-playbook scale.yml\n".into()), "100 commands")]
fn a_report_past_a_limit_is_refused(folder: TempDir, #[case] text: String, #[case] limit: &str) {
    let heading = if limit.ends_with("commands") {
        "Command used to invoke ansible"
    } else {
        "Full inventory with variables"
    };
    let (status, scenario, said) =
        from_text(folder.path(), format!("### {heading}\n```\n{text}\n```\n"));
    assert!(
        status == 2 && scenario.is_empty() && said.contains(&format!("more than {limit}")),
        "{said}"
    );
}

#[rstest]
fn a_command_that_is_blocked_stops_at_a_signal(
    folder: TempDir,
    #[values("INT", "TERM", "HUP")] signal: &str,
    #[values(("new --issue pipe -o s.yml", 130), ("check pipe", 130), ("run pipe", 130), ("probe pipe", 128))]
    command: (&str, i32),
) {
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let args: Vec<_> = command.0.split(' ').collect();
    let mut child = respray(folder.path(), &args).stderr(Stdio::null()).spawn().unwrap();
    // This returns once respray has opened the pipe, where it then waits for input.
    let _writer = std::fs::File::create(&pipe).unwrap();
    let sent = Instant::now();
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    while child.try_wait().unwrap().is_none() && sent.elapsed() < Duration::from_secs(10) {
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(command.1));
    assert!(!folder.path().join("s.yml").exists());
}
