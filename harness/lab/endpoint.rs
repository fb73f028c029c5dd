//! Finding the engine that the `docker` command would talk to.
//!
//! testcontainers knows only `DOCKER_HOST`, and only a socket or plain TCP there. For a context, for
//! `ssh://` and for TLS, the `docker` command itself says where the engine is or carries each connection.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use crate::error::{Context, Error, Result};

const VARIABLES: [&str; 4] = ["DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_TLS", "DOCKER_TLS_VERIFY"];

/// Why the engine could not be adopted. A command that needs no Docker never hears of it.
static TROUBLE: OnceLock<Error> = OnceLock::new();

/// The folder of the socket that stands for a far engine, which goes when this is dropped.
pub(crate) struct Adopted(#[expect(dead_code)] Option<tempfile::TempDir>);

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// As for the `docker` command, `DOCKER_HOST` comes before any context.
fn context() -> Option<String> {
    let current = || {
        let home = || dirs::home_dir().map(|home| home.join(".docker"));
        let file = variable("DOCKER_CONFIG").map(PathBuf::from).or_else(home)?.join("config.json");
        let config: serde_json::Value = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
        config["currentContext"].as_str().map(str::to_owned)
    };
    let named = variable("DOCKER_CONTEXT").or_else(current);
    named.filter(|name| {
        variable("DOCKER_HOST").is_none() && !["", "default"].contains(&name.as_str())
    })
}

/// What chooses an engine that testcontainers would miss, if anything does.
fn beyond_testcontainers() -> Option<String> {
    let host = variable("DOCKER_HOST").unwrap_or_default();
    let has_tls = VARIABLES[2..].iter().any(|name| variable(name).is_some());
    let is_far = host.starts_with("ssh:") || has_tls && !host.starts_with("unix:");
    context()
        .map(|name| format!("the Docker context {name}"))
        .or(is_far.then(|| format!("DOCKER_HOST={host}")))
}

fn docker(words: &[&str], given: &[(&str, Option<OsString>)]) -> Command {
    let mut command = Command::new("docker");
    for (name, value) in given {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.args(words);
    command
}

fn carry(connection: UnixStream, mut dial: Command) -> std::io::Result<()> {
    let both_ways = OwnedFd::from(connection);
    let child = dial.stdin(both_ways.try_clone()?).stdout(both_ways).spawn();
    // The command holds its copies of the connection, which must end when the child does.
    drop(dial);
    child?.wait().map(drop)
}

fn address(chooser: &str) -> Result<String> {
    let mut ask = docker(&["context", "inspect", "--format={{.Endpoints.docker.Host}}"], &[]);
    let answer =
        ask.output().machine(format_args!("run the docker command, which {chooser} needs"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    match answer.status.success() {
        true => Ok(text(&answer.stdout)),
        false => Err(Error::Machine(format!(
            "cannot reach Docker through {chooser}: {}",
            text(&answer.stderr)
        ))),
    }
}

/// The address for `DOCKER_HOST`, and what must listen there once that is set.
fn find(chooser: &str) -> Result<(String, Option<(tempfile::TempDir, UnixListener)>)> {
    let host = address(chooser)?;
    if host.starts_with("unix:") {
        return Ok((host, None));
    }
    let folder = tempfile::tempdir().machine("make a scratch folder")?;
    let path = folder.path().join("docker.sock");
    let listener = UnixListener::bind(&path).machine("listen for Docker's connections")?;
    Ok((format!("unix://{}", path.display()), Some((folder, listener))))
}

/// Points `DOCKER_HOST` at that engine.
///
/// # Safety
///
/// No other thread may run yet, since this changes the environment.
pub(crate) unsafe fn adopt() -> Adopted {
    let Some(chooser) = beyond_testcontainers() else { return Adopted(None) };
    let Ok((host, far)) = find(&chooser).map_err(|error| TROUBLE.set(error)) else {
        return Adopted(None);
    };
    let given = VARIABLES.map(|name| (name, std::env::var_os(name)));
    // SAFETY: The caller has no other thread.
    unsafe {
        VARIABLES.iter().for_each(|name| std::env::remove_var(name));
        std::env::set_var("DOCKER_HOST", host);
    }
    Adopted(far.map(|(folder, listener)| {
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let dial = docker(&["system", "dial-stdio"], &given);
                std::thread::spawn(move || carry(connection, dial));
            }
        });
        folder
    }))
}

/// As `adopt`, where the system shows that this is the only thread.
pub(crate) fn adopt_if_alone() -> Adopted {
    match std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1) {
        // SAFETY: Only this thread could start another.
        true => unsafe { adopt() },
        false => Adopted(None),
    }
}

/// Refuses to go on with another engine than the user's own `docker` would take.
pub(super) fn require_adopted() -> Result<()> {
    TROUBLE.get().cloned().map_or(Ok(()), Err)?;
    let Some(chooser) = beyond_testcontainers() else { return Ok(()) };
    let host = address(&chooser)?;
    let usual = std::fs::canonicalize("/var/run/docker.sock").ok();
    match host.strip_prefix("unix://").and_then(|path| std::fs::canonicalize(path).ok()) {
        Some(socket) if Some(&socket) == usual.as_ref() => Ok(()),
        _ => Err(Error::Machine(format!(
            "cannot reach Docker through {chooser}, at {host}, from within another program; run \
             the respray program, or point DOCKER_HOST at a socket that leads there"
        ))),
    }
}

/// Refuses an engine or a platform on which no node can boot.
pub(super) fn require_fit(version: &bollard::models::SystemVersion) -> Result<()> {
    let own = version.arch.as_deref().unwrap_or_default();
    let platform = variable("DOCKER_DEFAULT_PLATFORM");
    let is_own = |platform: &String| {
        let named = platform.replace("x86_64", "amd64").replace("aarch64", "arm64");
        named == "linux" || named.split('/').any(|part| part == own)
    };
    if version.components.iter().flatten().any(|part| part.name.contains("Podman")) {
        Err(Error::Machine(
            "this engine is Podman, on which no lab has run; use a Docker that runs as root".into(),
        ))
    } else if let Some(platform) = platform.filter(|platform| !is_own(platform)) {
        Err(Error::Machine(format!(
            "DOCKER_DEFAULT_PLATFORM is {platform} and the engine is {own}; nodes do not run under \
             emulation, so unset it for respray"
        )))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn podman_is_refused_by_name() {
        let version =
            serde_json::json!({"Components": [{"Name": "Podman Engine", "Version": "4"}]});
        let refusal = super::require_fit(&serde_json::from_value(version).unwrap()).unwrap_err();
        assert!(refusal.to_string().starts_with("this engine is Podman"));
    }
}
