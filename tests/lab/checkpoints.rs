//! That a checkpoint is the state that `setup` left, and is used only where it is.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::support::{Bench, ONE, TWO, finish};
use crate::{Test, tests};

pub fn all() -> Vec<Test> {
    tests![
        it_holds_every_change_and_a_week_does_not_age_it,
        it_holds_attributes_replaced_folders_and_changes_to_the_tree,
        files_may_vanish_while_it_is_saved,
        the_room_that_etcd_reserves_is_not_stored,
        its_key_is_what_setup_sees,
        its_key_covers_a_group_that_setup_fills,
        another_tree_uses_it_only_where_setup_saw_no_difference,
        slow_another_tree_uses_it_on_the_newest_ansible,
        two_processes_build_it_once,
        an_upgrade_starts_from_the_release_before
    ]
}

fn age_by_a_week(checkpoint: &Path) {
    const WEEK: u64 = 7 * 24 * 3600;
    let manifest = checkpoint.join("manifest.json");
    let mut digests: BTreeMap<String, String> =
        serde_json::from_slice(&std::fs::read(&manifest).unwrap()).unwrap();
    for part in checkpoint
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "tar"))
    {
        let (old, mut new) = (std::fs::read(&part).unwrap(), tar::Builder::new(Vec::new()));
        for entry in tar::Archive::new(old.as_slice()).entries().unwrap() {
            let mut entry = entry.unwrap();
            let (mut header, path, mut content) =
                (entry.header().clone(), entry.path().unwrap().into_owned(), Vec::new());
            entry.read_to_end(&mut content).unwrap();
            header.set_mtime(header.mtime().unwrap().saturating_sub(WEEK));
            if path.ends_with("saved-at") {
                content = format!(
                    "{}\n",
                    String::from_utf8(content).unwrap().trim().parse::<u64>().unwrap() - WEEK
                )
                .into_bytes();
            }
            new.append_data(&mut header, path, content.as_slice()).unwrap();
        }
        let new = new.into_inner().unwrap();
        *digests
            .values_mut()
            .find(|digest| **digest == hex::encode(Sha256::digest(&old)))
            .unwrap() = hex::encode(Sha256::digest(&new));
        std::fs::write(part, new).unwrap();
    }
    std::fs::write(manifest, serde_json::to_vec(&digests).unwrap()).unwrap();
}

fn it_holds_every_change_and_a_week_does_not_age_it() {
    let bench = Bench::new(&format!(
        r#"{ONE}
setup:
  - host: a
    shell: |
      rm /etc/issue; echo 10.1.1.1 added >>/etc/hosts; install -o ansible -m 640 /dev/null /srv/own
      printf '[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target' >/etc/systemd/system/d.service
      systemctl enable --now d
  - {{host: controller, shell: echo kept >credential}}
  - run: facts.yml
steps:
  - run: cached.yml
  - {{host: controller, shell: grep kept credential}}
  - host: a
    shell: test ! -e /etc/issue; grep added /etc/hosts; stat -c %U%a /srv/own | grep ansible640; systemctl is-active d
"#
    ));
    assert_eq!(bench.run("").succeeds()["checkpoint"], false);
    age_by_a_week(
        &bench.path("cache/checkpoints").read_dir().unwrap().next().unwrap().unwrap().path(),
    );
    assert_eq!(bench.run("").gives(0, "success", "from a checkpoint")["checkpoint"], true);
}

fn files_may_vanish_while_it_is_saved() {
    let bench = Bench::new(&format!(
        r#"{ONE}
setup:
  - host: a
    shell: |
      echo 'while mkdir -p /srv/job$((++n))/part; do rm -rf /srv/job$((n - 9)); done' >/srv/jobs
      systemd-run bash /srv/jobs
  - run: facts.yml
steps:
  - run: cached.yml
  - {{host: a, shell: test -s /srv/jobs}}
"#
    ));
    bench.run("").gives(0, "success", "saving a checkpoint");
}

fn the_room_that_etcd_reserves_is_not_stored() {
    let bench = Bench::new(&format!(
        r#"{ONE}
setup:
  - host: a
    shell: |
      mkdir -p /srv/member/wal; cd /srv/member/wal
      for log in read.wal 0.wal; do echo entry >$log; fallocate -l 64000000 $log; done
      chown ansible 0.wal; touch -d @1000 0.wal; sha256sum read.wal >/srv/sum
  - run: mark.yml
steps:
  - host: a
    shell: |
      cd /srv/member/wal; sha256sum -c /srv/sum; cmp read.wal 0.wal
      test $(stat -c %U%Y 0.wal) = ansible1000
"#
    ));
    bench.run("").succeeds();
    let checkpoint = bench.path("cache/checkpoints").read_dir().unwrap().next().unwrap().unwrap();
    let parts = checkpoint.path().read_dir().unwrap();
    let bytes: u64 = parts.map(|part| part.unwrap().metadata().unwrap().len()).sum();
    assert!(bytes < 8 << 20, "{bytes}");
}

fn its_key_is_what_setup_sees() {
    let rest = "steps: [run: cached.yml]\nerrors: {e: {task: Need facts}}\n";
    let bench = Bench::new(&format!("{ONE}setup: [run: mark.yml]\n{rest}"));
    let used = |options: &str| {
        bench.respray(&format!("run s.yml --json --expect e {options}")).gives(0, "known-error", "")
            ["checkpoint"]
            == true
    };
    assert!(!used("--ref v1"));
    assert!(!used("--ref v1 --fresh"));

    bench.commit("same-tree");
    bench.write("s.yml", &format!("{TWO}setup: [{{run: mark.yml, without: [b]}}]\n{rest}"));
    assert!(used("--ref same-tree"));
    assert!(!used("--ref same-tree --stock"));

    bench.write("repo/README", "another tree");
    assert!(used("--worktree"));
    assert!(!used("--worktree --stock"));
    bench.write(
        "s.yml",
        &format!("{ONE}vars: {{all: {{mark: other}}}}\nsetup: [run: mark.yml]\n{rest}"),
    );
    assert!(!used("--ref v1"));
}

fn its_key_covers_a_group_that_setup_fills() {
    let bench = Bench::new("");
    let run = |inventory: &str, vars: &str| {
        bench.write(
            "s.yml",
            &format!(
                "inventory: \"a\\n[k8s_cluster]\\n[k8s_cluster:vars]\\n{inventory}\"\nvars: {{k8s_cluster: {{{vars}}}}}\n\
                 setup: [run: group.yml mark.yml]\nsteps: [{{host: a, shell: 'cat /tmp/mark; grep -qx one /tmp/mark'}}]"
            ),
        );
        bench.run("")
    };
    assert_eq!(run("mark=one", "").succeeds()["checkpoint"], false);
    assert_eq!(run("mark=one", "").succeeds()["checkpoint"], true);
    assert_eq!(run("mark=two", "").gives(1, "unknown-failure", "")["failure"]["message"], "two");
    assert_eq!(
        run("mark=one", "mark: six").gives(1, "unknown-failure", "")["failure"]["message"],
        "six"
    );
}

const READER: &str = "\
- hosts: all
  gather_facts: false
  tasks:
    - copy: {src: copied, dest: /tmp/copied}
    - shell: echo ran {{ query('fileglob', 'listed/*') | length }} {{ 'absent' is exists }} >/tmp/seen
    - name: Idle
      lineinfile:
        path: /tmp/seen
        line: idle
      when: 1 > 2
    - shell: echo {{ lookup('pipe', 'ls | wc -l') }} >>/tmp/seen
      when: asks is defined
";

/// Makes each edit in turn, and says for each why the checkpoint may not be used, if it may not.
fn edit_in_turn(bench: &Bench, edits: &[(&str, &str, Option<&str>)]) {
    for (path, content, reason) in edits {
        bench.write(&format!("repo/{path}"), content);
        let ran = bench.respray("run s.yml --json --worktree");
        let used = &ran.gives(0, "success", reason.unwrap_or_default())["checkpoint"];
        assert_eq!(*used, reason.is_none(), "{path}: {}", ran.said);
    }
}

fn reader(requirements: Option<&str>) -> Bench {
    let bench = Bench::new(&format!("{ONE}setup: [run: read.yml]\nsteps: [run: mark.yml]"));
    for (path, content) in [("read.yml", READER), ("copied", "1"), ("listed/a", "")] {
        bench.write(&format!("repo/{path}"), content);
    }
    requirements.inspect(|text| bench.write("repo/requirements.txt", text));
    bench.commit("reader");
    bench.respray("run s.yml --json --ref reader").succeeds();
    bench
}

fn another_tree_uses_it_only_where_setup_saw_no_difference() {
    let bench = reader(None);
    let idle = format!("# Moved down.\n{}", READER.replace("line: idle", "line: other"));
    let asking = idle.replace("asks is defined", "true");
    edit_in_turn(
        &bench,
        &[
            ("read.yml", &idle, None),
            ("absent", "", Some("setup looks at absent")),
            ("listed/b", "", Some("setup looks at listed")),
            ("read.yml", &asking, Some("setup looks at read.yml")),
            ("README", "", Some("it runs a program on the controller")),
        ],
    );
}

fn slow_another_tree_uses_it_on_the_newest_ansible() {
    for version in ["2.19.3", "2.20.0"] {
        edit_in_turn(
            &reader(Some(&format!("ansible-core=={version}\n"))),
            &[
                ("read.yml", &READER.replace("line: idle", "line: other"), None),
                ("read.yml", &READER.replace("echo ran", "echo other"), Some("at read.yml")),
                ("copied", "2", Some("setup looks at copied")),
                ("absent", "", Some("setup looks at absent")),
                ("listed/b", "", Some("setup looks at listed")),
            ],
        );
    }
}

fn two_processes_build_it_once() {
    let bench =
        Bench::new(&format!("{ONE}setup: [run: mark.yml -e seconds=3]\nsteps: [run: facts.yml]"));
    let children = [(); 2].map(|()| bench.command("run s.yml --json --ref v1").spawn().unwrap());
    let mut used = children.map(|child| finish(child).succeeds()["checkpoint"] == true);
    used.sort_unstable();
    assert_eq!(used, [false, true]);
}

fn an_upgrade_starts_from_the_release_before() {
    let bench = Bench::new(&format!(
        "{ONE}setup: [{{run: 'mark.yml -e mark={{{{narrow}}}}{{{{ansible_version.minor}}}}', ref: previous}}]\nsteps:\n  \
         - run: mark.yml -e mark={{{{narrow}}}}{{{{ansible_version.minor}}}}\n  - {{host: a, shell: 'xargs </tmp/mark | grep \"sample16 newer18\"'}}"
    ));
    bench.write("repo/requirements.txt", "ansible-core==2.18.6\n");
    bench.write("repo/inventory/sample/group_vars/k8s_cluster/k8s-cluster.yml", "narrow: newer");
    bench.commit("v2");
    bench.respray("run s.yml --json --ref v2").succeeds();
}

fn it_holds_attributes_replaced_folders_and_changes_to_the_tree() {
    let bench = Bench::new(&format!(
        r#"{ONE}setup:
  - host: a
    shell: |
      cp /bin/true /opt/able
      python3 - <<END
      import os, struct
      os.setxattr('/opt/able', 'user.mark', b'1')
      os.setxattr('/opt/able', 'security.capability', struct.pack('<5I', 0x02000001, 1024, 0, 0, 0))
      END
      mv /usr/share/base-files /opt/moved
      rm -r /usr/share/common-licenses
      ln -s /opt/moved /usr/share/common-licenses
      touch /opt/moved/GPL-3
      touch -d @1000000000 /opt/dated
  - {{host: controller, shell: 'cd /kubespray/*; echo new >added; rm prompt.yml'}}
  - run: mark.yml
  - run: mark.yml
steps:
  - host: a
    shell: |
      python3 -c "import os; print(sorted(os.listxattr('/opt/able')))" | grep 'security.capability.*user.mark'
      test -e /usr/share/common-licenses/GPL-3 -a -e /opt/moved/motd -a ! -e /usr/share/base-files
      test "$(stat -c %Y /opt/dated)" = 1000000000
  - {{host: controller, shell: 'cd /kubespray/*; grep new added; test ! -e prompt.yml'}}
  - run: mark.yml
"#
    ));
    bench.run("").succeeds();
    assert_eq!(bench.run("").succeeds()["checkpoint"], true);
}
