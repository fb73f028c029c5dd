//! Faults at seeded moments of short trials. None may give a wrong verdict, hang, panic or leave a container.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Bench, ONE, Ran, finish, output};
use crate::{Test, tests};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    /// Its neighbours' faults and clean-ups must not touch it.
    None,
    Signal(&'static str),
    Docker(&'static str, &'static str),
    AnsibleKilled,
    ConnectionCut,
    /// From that moment, no file can grow.
    DiskFull,
    CacheTruncated,
    Twin,
    StdoutClosed,
}

const FAULTS: [Fault; 16] = [
    Fault::ConnectionCut,
    Fault::Docker("pause", "a"),
    Fault::DiskFull,
    Fault::AnsibleKilled,
    Fault::Signal("-KILL"),
    Fault::StdoutClosed,
    Fault::Signal("-INT"),
    Fault::Signal("-TERM"),
    Fault::Docker("kill", "a"),
    Fault::Docker("kill", "the gateway"),
    Fault::Docker("kill", "controller"),
    Fault::Docker("pause", "the gateway"),
    Fault::Docker("pause", "controller"),
    Fault::CacheTruncated,
    Fault::Twin,
    Fault::None,
];
const RUN: &str = "run s.yml --json --ref v1";
/// Longer than any of respray's own time-outs.
const HANG: Duration = Duration::from_secs(420);

pub fn all() -> Vec<Test> {
    tests![
        quick,
        slow_200,
        a_run_that_says_nothing_has_not_ended_well,
        a_sweep_that_fails_is_reported_and_the_command_goes_on
    ]
}

fn quick() {
    campaign(6);
}

fn slow_200() {
    campaign(200);
}

/// `RESPRAY_FAULT_SEED` gives other moments. Prints how each kind of fault ended.
fn campaign(trials: usize) {
    let seed = std::env::var("RESPRAY_FAULT_SEED").unwrap_or_else(|_| "1".into());
    // The first also builds the images.
    trial(Fault::None, 0, Duration::ZERO).unwrap();
    let started = Instant::now();
    trial(Fault::None, 1, Duration::ZERO).unwrap();
    let (length, next) = (started.elapsed(), AtomicUsize::new(0));
    let (tally, wrong) = (Mutex::new(BTreeMap::<_, usize>::new()), Mutex::new(Vec::new()));
    let work = || {
        for number in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&number| number < trials)
        {
            let random = u32::from_be_bytes(
                Sha256::digest(format!("{seed} {number}"))[..4].try_into().unwrap(),
            );
            let fault = FAULTS[number % FAULTS.len()];
            match trial(
                fault,
                random as usize,
                length.mul_f64(f64::from(random) / f64::from(u32::MAX)),
            ) {
                Ok(ending) => *tally.lock().unwrap().entry((fault, ending)).or_default() += 1,
                Err(why) => wrong.lock().unwrap().push(format!("trial {number}, {fault:?}: {why}")),
            }
            if number % FAULTS.len() == FAULTS.len() - 1 {
                println!("{} of {trials}, {} wrong", number + 1, wrong.lock().unwrap().len());
            }
        }
    };
    std::thread::scope(|scope| _ = [scope.spawn(work), scope.spawn(work)]);
    if trials >= FAULTS.len() {
        for ((fault, ending), count) in tally.into_inner().unwrap() {
            println!("{count:>4} {fault:?}: {ending}");
        }
    }
    let wrong = wrong.into_inner().unwrap();
    assert!(wrong.is_empty(), "seed {seed}:\n{}", wrong.join("\n"));
}

fn trial(fault: Fault, random: usize, delay: Duration) -> Result<&'static str, String> {
    // Any failure of the step would match, so only the checks of the lab keep a fault from passing for the bug.
    let errors = "errors: {e: {regex: '.'}}\ntimeout: 90s";
    let (complaint, expected, truth) =
        [("", "success", "success"), ("-e complaint=fire", "e", "known-error")][random % 2];
    let bench = Bench::new(&format!(
        "{ONE}setup: [run: mark.yml]\nsteps: [run: mark.yml -e seconds=1 {complaint}]\n{errors}\nexpect: {{v1: {expected}}}"
    ));
    let runs = inject(&bench, fault, random, delay)?;
    let clean = bench.respray("clean");
    let left = bench.containers(None);

    let wrong = runs.iter().find(|ran| !ended_well(ran, fault, truth));
    if let Some(ran) = wrong.or((clean.status != 0 || !left.is_empty()).then_some(&clean)) {
        return Err(format!(
            "after {delay:?}: status {}, {} containers left\n{}",
            ran.status,
            left.len(),
            ran.said
        ));
    }
    Ok(match runs[0].status {
        0 => "the right verdict",
        3 => "inconclusive",
        _ => "interrupted",
    })
}

/// Whether the run gave the outcome `truth`, or said why it could not, as far as `fault` allows.
fn ended_well(ran: &Ran, fault: Fault, truth: &str) -> bool {
    let must_judge =
        matches!(fault, Fault::None | Fault::Twin | Fault::CacheTruncated | Fault::StdoutClosed);
    let is_true = |record: &Value| {
        record["outcome"] == truth && (truth == "success" || record["failure"]["message"] == "fire")
    };
    let is_right = match (ran.status, ran.json.as_slice()) {
        (0, [record]) => is_true(record),
        // With no stdout, the verdict is only in the line for people, on stderr.
        (0, []) => fault == Fault::StdoutClosed && ran.said.contains("as expected"),
        (3, [record]) => !must_judge && record["outcome"] == "inconclusive",
        // A fault that comes before the trial begins leaves no record.
        (3, []) => !must_judge && ran.said.lines().any(|line| line.starts_with("error: ")),
        (130 | -1, _) => matches!(fault, Fault::Signal(_)),
        _ => false,
    };
    is_right && !ran.said.contains("panicked")
}

fn a_run_that_says_nothing_has_not_ended_well() {
    for (fault, status) in FAULTS.into_iter().flat_map(|fault| [(fault, 0), (fault, 3)]) {
        let silent = Ran { status, json: Vec::new(), said: String::new() };
        assert!(!ended_well(&silent, fault, "success"), "{fault:?}, status {status}");
    }
}

fn a_sweep_that_fails_is_reported_and_the_command_goes_on() {
    let bench = Bench::new(ONE);
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("socket");
    let listener = UnixListener::bind(&socket).unwrap();
    std::thread::spawn(move || listener.incoming().flatten().for_each(refuse_removal));
    let mut shell = bench.command("shell");
    shell.env("DOCKER_HOST", format!("unix://{}", socket.display()));
    finish(shell.spawn().unwrap())
        .ends(2, "warning: labs that an ended respray left may still run")
        .ends(2, "the device is busy")
        .ends(2, "no lab is kept");
}

/// Answers one request as a Docker that has a dead owner's container and cannot remove it.
fn refuse_removal(mut client: UnixStream) {
    let head = BufReader::new(&client).lines().map_while(Result::ok);
    let request: String = head.take_while(|line| !line.is_empty()).collect();
    let (status, body) = match &request {
        line if line.starts_with("DELETE") => (500, json!({"message": "the device is busy"})),
        line if line.contains("/version") => (200, json!({"ApiVersion": "1.41"})),
        line if line.contains("respray.kept") => (200, json!([])),
        _ => (200, json!([{"Id": "left", "Labels": {"respray.owner": "owner-dead"}}])),
    };
    write!(client, "HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n{body}").unwrap();
}

fn inject(bench: &Bench, fault: Fault, random: usize, delay: Duration) -> Result<Vec<Ran>, String> {
    let mut command = bench.command(RUN);
    let proxy = (fault == Fault::ConnectionCut).then(Proxy::start);
    command.envs(proxy.as_ref().map(|proxy| ("DOCKER_HOST", proxy.address())));
    if fault == Fault::DiskFull {
        // With that signal ignored, a write fails as on a full disk.
        let mut shell = Command::new("sh");
        shell
            .args(["-c", "trap '' XFSZ; exec \"$0\" \"$@\""])
            .arg(command.get_program())
            .args(command.get_args());
        shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.current_dir(bench.path("")).stdout(Stdio::piped()).stderr(Stdio::piped());
        command = shell;
    }
    if fault == Fault::CacheTruncated {
        bench.run("").ends(0, "");
        let files = output(
            Command::new("find")
                .args([bench.path("cache/checkpoints"), bench.path("cache/locks")])
                .args(["-type", "f", "-size", "+0"]),
        );
        let files: Vec<_> = files.lines().collect();
        let file =
            std::fs::File::options().write(true).open(files[random / 2 % files.len()]).unwrap();
        file.set_len(random as u64 % file.metadata().unwrap().len()).unwrap();
    }
    let mut children = vec![command.spawn().unwrap()];
    let pid = children[0].id().to_string();
    std::thread::sleep(if fault == Fault::Twin { Duration::ZERO } else { delay });
    // The target may have gone by now, which is one of the moments.
    let attempt = |program: &str, args: &[&str]| {
        Command::new("timeout").args(["60", program]).args(args).output().unwrap();
    };
    match fault {
        Fault::None | Fault::CacheTruncated => {}
        Fault::Signal(signal) => attempt("kill", &[signal, &pid]),
        Fault::Docker("pause", host) => {
            // Docker 20.10 can never remove a container that it froze while starting a process
            // in it. So respray is held until Docker has done what it had asked for.
            attempt("kill", &["-STOP", &pid]);
            std::thread::sleep(Duration::from_secs(2));
            bench.containers(Some(host)).iter().for_each(|id| attempt("docker", &["pause", id]));
            attempt("kill", &["-CONT", &pid]);
        }
        Fault::Docker(verb, host) => {
            bench.containers(Some(host)).iter().for_each(|id| attempt("docker", &[verb, id]))
        }
        Fault::AnsibleKilled => bench
            .containers(Some("controller"))
            .iter()
            .for_each(|id| attempt("docker", &["exec", id, "pkill", "-KILL", "-f", "launch.py"])),
        Fault::ConnectionCut => proxy.iter().for_each(Proxy::cut),
        Fault::DiskFull => attempt("prlimit", &["--pid", &pid, "--fsize=100"]),
        Fault::Twin => children.push(command.spawn().unwrap()),
        Fault::StdoutClosed => drop(children[0].stdout.take()),
    }
    children.into_iter().map(unless_it_hangs).collect()
}

fn unless_it_hangs(mut child: Child) -> Result<Ran, String> {
    let started = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if started.elapsed() > HANG {
            child.kill().unwrap();
            return Err(format!("it hung:\n{}", finish(child).said));
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(finish(child))
}

/// Passes connections on to Docker's socket.
struct Proxy {
    folder: tempfile::TempDir,
    connections: Arc<Mutex<Vec<UnixStream>>>,
}

impl Proxy {
    fn start() -> Self {
        let proxy = Self { folder: tempfile::tempdir().unwrap(), connections: Arc::default() };
        let listener = UnixListener::bind(proxy.folder.path().join("socket")).unwrap();
        let docker = std::env::var("DOCKER_HOST")
            .unwrap_or_else(|_| "/var/run/docker.sock".into())
            .replace("unix://", "");
        let connections = proxy.connections.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = UnixStream::connect(&docker).unwrap();
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    std::thread::spawn(move || {
                        (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Write))
                    });
                }
                connections.lock().unwrap().extend([client, server]);
            }
        });
        proxy
    }

    fn address(&self) -> String {
        format!("unix://{}/socket", self.folder.path().display())
    }

    fn cut(&self) {
        std::fs::remove_file(self.folder.path().join("socket")).unwrap();
        self.connections
            .lock()
            .unwrap()
            .drain(..)
            .for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    }
}
