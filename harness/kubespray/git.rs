//! The git program, pointed at one repository.

use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::error::{Context, Error, Result};

/// The user's own settings must not change a tree's files, or write to the repository.
const SETTINGS: [&str; 8] = [
    "core.attributesFile=/dev/null",
    "core.autocrlf=false",
    "core.eol=lf",
    "core.quotePath=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "safe.bareRepository=all",
    "tar.umask=022",
];

#[derive(Clone)]
pub(super) struct Git {
    folder: PathBuf,
    scratch: Option<PathBuf>,
}

pub(crate) async fn version() -> Result<String> {
    let output = Command::new("git").arg("--version").output().await;
    let output = output.machine("run git; install it, and put it on PATH")?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

impl Git {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, scratch: None }
    }

    /// The same repository, with the index and all new objects in `scratch`.
    pub fn with_scratch(&self, scratch: &Path) -> Self {
        Self { folder: self.folder.clone(), scratch: Some(scratch.to_owned()) }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    async fn run(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.folder);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args);
        // Hooks and `git bisect run` set these, for what may be another repository.
        for name in ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
        command.env("GIT_ATTR_NOSYSTEM", "1").env("GIT_DEFAULT_HASH", "sha1");
        if let Some(scratch) = &self.scratch {
            command
                .env("GIT_INDEX_FILE", scratch.join("index"))
                .env("GIT_OBJECT_DIRECTORY", scratch);
        }
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let mut child = command.spawn().machine("run git; is it installed and on PATH?")?;
        let mut stdin = child.stdin.take().expect("stdin is piped");
        // If git stops reading, its exit status says why.
        let feed = async move { stdin.write_all(input).await.ok() };
        tokio::join!(feed, child.wait_with_output()).1.machine("run git")
    }

    /// The inner error is what git said when it refused.
    pub async fn try_text(&self, args: &[&str]) -> Result<Result<String, String>> {
        let output = self.run(args, b"").await?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        Ok(if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(text(&output.stderr))
        })
    }

    pub async fn bytes(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.run(args, input).await?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(args, &output)) }
    }

    /// For a question to which git answers no with status 1, and fails with any other.
    pub async fn holds(&self, args: &[&str]) -> Result<bool> {
        let output = self.run(args, b"").await?;
        match output.status.code() {
            Some(status @ (0 | 1)) => Ok(status == 0),
            _ => Err(self.failure(args, &output)),
        }
    }

    fn failure(&self, args: &[&str], output: &Output) -> Error {
        let (folder, said) = (self.folder.display(), String::from_utf8_lossy(&output.stderr));
        Error::Machine(format!("git {} failed in {folder}: {}", args[0], said.trim()))
    }

    pub async fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args, b"").await?).trim().to_owned())
    }
}
