//! No report has a secret in it. The evidence is written here, so these need no Docker.

#![allow(deprecated)]

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use respray::report::{bundle, html, junit, markdown};
use respray::trial::Saved;
use rstest::rstest;
use serde_json::{Value, json};
use tempfile::TempDir;

const HOST: &str = "inventory: a ansible_host=10.0.0.1\n";

fn write(folder: &Path, name: &str, content: &str) {
    std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    std::fs::write(folder.join(name), content).unwrap();
}

/// The folder of a trial that failed with `message`.
fn evidence(scenario: &str, files: &[(&str, &str)], message: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let failure = json!({"step": 1, "task": "Log in", "host": "a", "message": message});
    let record = json!({
        "scenario": "s", "ref": "v1", "commit": "c0ffee", "outcome": "unknown-failure",
        "expected": "success", "matched": false, "failure": failure, "failures": [failure],
        "reason": message, "partial": false, "kubernetes": "simulated", "seconds": 1,
        "dir": folder.path(), "stock": false, "checkpoint": false,
    });
    let toolchain = json!({"core": 16, "requirements": "ansible-core==2.16.14\n", "date": "2026-01-01T00:00:00Z"});
    let step = json!({"step": 1, "title": message, "commit": "c0ffee", "toolchain": toolchain});
    let event = json!({"step": 1, "at": 0, "task": "Log in", "host": "a", "status": "failed", "message": message});
    for (name, content) in [
        ("scenario.yml", scenario.to_owned()),
        ("result.json", record.to_string()),
        ("details.json", json!({"format": 1, "steps": [step]}).to_string()),
        ("events.jsonl", event.to_string()),
        (
            "ansible.log",
            format!("\nTASK [Log in]\nfatal: [a]: FAILED! => {}", json!({"msg": message})),
        ),
    ] {
        write(folder.path(), name, &content);
    }
    files.iter().for_each(|(name, content)| write(&folder.path().join("scenario"), name, content));
    folder
}

fn bundled(folder: &TempDir) -> BTreeMap<String, String> {
    let (archive, _) = bundle::pack(&Saved::open(folder.path()).unwrap()).unwrap();
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(archive.as_slice()));
    let entries = archive.entries().unwrap().map(Result::unwrap);
    entries
        .filter(|entry| entry.header().entry_type().is_file())
        .map(|mut entry| {
            let mut content = String::new();
            entry.read_to_string(&mut content).unwrap();
            (entry.path().unwrap().display().to_string(), content)
        })
        .collect()
}

#[track_caller]
fn assert_in_no_report(folder: &TempDir, secrets: &str) {
    let saved = [Saved::open(folder.path()).unwrap()];
    let records = [saved[0].record.clone()];
    let reports = [
        markdown::render(&saved[0], None).unwrap().0,
        html::render(&saved, None).unwrap().0,
        markdown::summary(&records),
        junit::render(&records),
    ];
    assert!(reports.iter().all(|report| report.contains("denied")), "{reports:?}");
    for report in reports.into_iter().chain(bundled(folder).into_values()) {
        // The folder's random name may have a short secret in it.
        let report = report.replace(folder.path().to_str().unwrap(), "");
        let left: Vec<_> = secrets.split(' ').filter(|secret| report.contains(secret)).collect();
        assert!(left.is_empty(), "{left:?} in\n{report}");
    }
}

#[rstest]
fn a_password_of_any_length_is_in_no_report(
    #[values("qz", "zq7", "zqxjkv", "Short-pw123", "correcthorsebattery", "Zq<&>'\"7x")]
    secret: &str,
    #[values(0, 1490, 1990, 2990)] before: usize,
) {
    let scenario = format!("{HOST}vars:\n  all:\n    db_password: {secret}\nsteps: [run: a.yml]\n");
    let message = format!("denied {} {secret}", ".".repeat(before));
    assert_in_no_report(
        &evidence(&scenario, &[], &message),
        &secret[..secret.len().min(4).min(secret.find('<').unwrap_or(4))],
    );
}

#[test]
fn only_the_files_that_a_replay_needs_leave() {
    let scenario = "inventory: {path: site}\nsteps:\n  - run: a.yml -e cli_password=Cli-99zz -e @more.yml --vault-password-file open.txt\n";
    let key =
        "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXk\n-----END OPENSSH PRIVATE KEY-----\n";
    let files = [
        ("open.txt", "Vault-81x\n"),
        ("more.yml", "file_password: File-77aa\n"),
        ("site/hosts.ini", "[all]\na ansible_password=Ini-31b\n"),
        (
            "site/group_vars/all.yml",
            "db_password: \"{{ lookup('file', inventory_dir + '/db.txt') }}\"\n",
        ),
        ("site/group_vars/all.yml.bak", "db_password: Old-52c\n"),
        ("site/db.txt", "Looked-up-3\n"),
        ("site/deploy", key),
        ("site/sudo", "Sudo-63d\n"),
        ("site/notes.txt", "Ask Bob, or try Note-74e.\n"),
        ("site/artifacts/admin.conf", "client-key-data: Conf-85f\n"),
        ("site/credentials/kube_user.creds", "Creds-96g\n"),
        ("site/patches/kube-apiserver.yaml", "spec: {priority: 1}\n"),
    ];
    let shown = "Vault-81x Cli-99zz File-77aa Ini-31b Looked-up-3 Sudo-63d b3BlbnNzaC1rZXk Conf-85f Creds-96g";
    let folder = evidence(scenario, &files, &format!("denied {shown}"));
    assert_in_no_report(&folder, &format!("{shown} Old-52c Note-74e"));
    let names: Vec<_> =
        bundled(&folder).into_keys().map(|name| name.replace("scenario/", "")).collect();
    let expected = "bundle.json scenario.yml more.yml site/db.txt site/group_vars/all.yml site/hosts.ini site/patches/kube-apiserver.yaml";
    assert_eq!(names.join(" "), expected);
}

fn vaulted(message: &str) -> TempDir {
    let folder = evidence(include_str!("fixtures/vaulted/s.yml"), &[], message);
    let mut copy = Command::new("cp");
    assert!(
        copy.args(["-r", "tests/fixtures/vaulted"])
            .arg(folder.path().join("scenario"))
            .status()
            .unwrap()
            .success()
    );
    folder
}

#[test]
fn a_vault_leaves_as_made_up_values_of_the_same_shape() {
    let shown =
        "Vaultpw-Zq81x Inline-5e6f7a Locked-9f8e7d 481516 Listed-1a2b 192.0.2.77 Creds4Kubeadm77";
    let folder = vaulted(&format!("denied {shown}"));
    assert_in_no_report(&folder, &format!("{shown} Commented-41x ANSIBLE_VAULT"));
    let files = bundled(&folder);
    let read = |name| -> Value {
        serde_yaml::from_str(&files[&format!("scenario/site/group_vars/all/{name}.yml")]).unwrap()
    };
    let (locked, open) = (read("locked"), read("open"));
    let word = regex::regex!(r"^[A-Z][a-z]{5}-(\d[a-z]){3}$");
    assert!(
        [&locked["locked_word"], &open["inline_word"]]
            .iter()
            .all(|value| word.is_match(value.as_str().unwrap()))
    );
    assert!((100_000..1_000_000).contains(&locked["locked_number"].as_u64().unwrap()));
    assert!(
        locked["locked_address"]
            .as_str()
            .unwrap()
            .parse::<std::net::Ipv4Addr>()
            .unwrap()
            .is_private()
    );
    assert_eq!(locked["locked_switch"], true);
    assert_ne!(locked["locked_map"]["names"][0], locked["locked_map"]["names"][1]);
    let signature = format!(
        "on fire {} {}",
        open["inline_word"].as_str().unwrap(),
        locked["locked_word"].as_str().unwrap()
    );
    assert!(files["scenario.yml"].contains(&signature), "{files:?}");
}

#[track_caller]
fn assert_refused(folder: &TempDir, args: &[&str], saying: &str) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_respray"));
    let output =
        command.args(["report", "."]).args(args).current_dir(folder.path()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains(saying), "{said}");
    assert!(output.stdout.is_empty() && !folder.path().join("b.tgz").exists());
}

#[rstest]
fn a_secret_that_cannot_be_replaced_stops_the_report(
    #[values(&[], &["--bundle", "b.tgz"])] args: &[&str],
) {
    let scenario = format!("{HOST}steps: [run: a.yml -e @Named-12x.yml]\n");
    let folder = evidence(&scenario, &[("Named-12x.yml", "db_password: Named-12x\n")], "denied");
    assert_refused(&folder, args, "the secret in `db_password` would still be in the output");
}

#[test]
fn so_does_a_vault_that_only_the_run_could_open() {
    let folder = vaulted("denied Locked-9f8e7d");
    std::fs::remove_file(folder.path().join("scenario/site/unlock")).unwrap();
    assert_refused(&folder, &["--format", "html"], "unlock is not beside the scenario");
    let xml = junit::render(&[Saved::open(folder.path()).unwrap().record]);
    assert!(xml.contains("is left out") && !xml.contains("Locked"), "{xml}");
}

#[rstest]
fn a_password_that_is_one_of_resprays_words_breaks_nothing(
    #[values("simulated", "a", "steps", "1")] secret: &str,
) {
    let scenario = format!("{HOST}vars: {{all: {{pw: {secret}}}}}\nsteps: [run: a.yml -l a]\n");
    let files = bundled(&evidence(&scenario, &[], "denied"));
    assert_eq!(files["scenario.yml"], scenario.replace(&format!("pw: {secret}"), "pw: REDACTED"));
}

#[test]
fn junit_has_no_character_that_xml_forbids() {
    let forbidden = |c: &char| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    let odd: String = ('\0'..=char::MAX).filter(forbidden).rev().collect();
    let folder = evidence(&format!("{HOST}steps: [run: a.yml]\n"), &[], &format!("é𝄞<{odd}"));
    let mut record = Saved::open(folder.path()).unwrap().record;
    record.reference += &odd;
    let xml = junit::render(&[record]);
    assert!(xml.contains("é𝄞&lt;") && !xml.chars().any(|c| forbidden(&c)), "{xml:?}");
}
