//! A folder with a scenario and a playbook repository, and the binary run in it.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// Two nodes in `k8s_cluster`.
pub const TWO: &str =
    "inventory: |\n  [k8s_cluster]\n  a ansible_host=10.0.0.1\n  b ansible_host=10.0.0.2\n";
pub const ONE: &str = "inventory: |\n  [k8s_cluster]\n  a ansible_host=10.0.0.1\n";

pub struct Bench {
    folder: tempfile::TempDir,
}

pub struct Ran {
    pub status: i32,
    /// Each line of stdout that is JSON.
    pub json: Vec<Value>,
    /// stdout, then stderr.
    pub said: String,
}

impl Bench {
    /// The repository has one commit, tagged `v1`.
    pub fn new(scenario: &str) -> Self {
        let bench =
            Self { folder: tempfile::Builder::new().prefix("with späce ").tempdir().unwrap() };
        bench.write("s.yml", scenario);
        output(
            Command::new("cp").arg("-r").arg("tests/fixtures/playbooks").arg(bench.path("repo")),
        );
        bench.git(&["init", "--quiet", "--initial-branch=master"]);
        bench.commit("v1");
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.arg("-C").arg(self.path("repo")).args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
        ]);
        // A toolchain is kept by the date of its requirements, so all tests share one.
        output(git.args(args).env("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z"))
    }

    /// Commits all that has been written, with `tag` as its subject too.
    pub fn commit(&self, tag: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message", tag]);
        self.git(&["tag", "--no-sign", tag]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// With a cache of its own, so that no test meets another's checkpoints or containers.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_respray"));
        command.args(shlex::split(line).unwrap()).current_dir(self.folder.path());
        command
            .env("RESPRAY_KUBESPRAY", self.path("repo"))
            .env("RESPRAY_CACHE", self.path("cache"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn respray(&self, line: &str) -> Ran {
        finish(self.command(line).spawn().unwrap())
    }

    pub fn run(&self, options: &str) -> Ran {
        self.respray(&format!("run s.yml --json --ref v1 {options}"))
    }

    /// The ids of this bench's containers, or of those for one host.
    pub fn containers(&self, host: Option<&str>) -> Vec<String> {
        let Ok(id) = std::fs::read_to_string(self.path("cache/locks/cache-id")) else {
            return Vec::new();
        };
        let mut docker = Command::new("timeout");
        docker.args([
            "60",
            "docker",
            "ps",
            "--all",
            "--quiet",
            &format!("--filter=label=respray.cache={id}"),
        ]);
        docker.args(host.map(|host| format!("--filter=label=respray.host={host}")));
        output(&mut docker).lines().map(str::to_owned).collect()
    }

    /// Starts a run, and returns once it has left `/tmp/mark` on that host, as mark.yml does.
    pub fn start_until_marked(&self, host: &str) -> Child {
        let mut child = self.command("run s.yml --json --ref v1").spawn().unwrap();
        let marked = |id: &String| {
            Command::new("docker")
                .args(["exec", id, "test", "-e", "/tmp/mark"])
                .output()
                .unwrap()
                .status
                .success()
        };
        let deadline = Instant::now() + Duration::from_secs(900);
        while !self.containers(Some(host)).iter().any(marked) {
            if child.try_wait().unwrap().is_some() || Instant::now() > deadline {
                child.kill().unwrap();
                panic!("no mark was left: {}", finish(child).said);
            }
            std::thread::sleep(Duration::from_millis(500));
        }
        child
    }
}

pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let json = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    Ran { status: output.status.code().unwrap_or(-1), json, said: stdout + &stderr }
}

impl Ran {
    #[track_caller]
    pub fn ends(&self, status: i32, saying: &str) -> &Self {
        assert!(
            self.status == status && self.said.contains(saying),
            "status {}:\n{}",
            self.status,
            self.said
        );
        self
    }

    /// Checks the first trial.
    #[track_caller]
    pub fn gives(&self, status: i32, outcome: &str, saying: &str) -> &Value {
        assert_eq!(self.ends(status, saying).json[0]["outcome"], outcome, "{}", self.said);
        &self.json[0]
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Value {
        self.gives(0, "success", "")
    }

    pub fn evidence(&self, name: &str) -> String {
        std::fs::read_to_string(Path::new(self.json[0]["dir"].as_str().unwrap()).join(name))
            .unwrap()
    }
}
