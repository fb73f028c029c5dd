//! The git program, pointed at one repository.

use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::error::{Context, Error, Result};

#[derive(Clone)]
pub(super) struct Git {
    folder: PathBuf,
    scratch: Option<PathBuf>,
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
        // The user's own settings must not change a tree's line ends or write to the repository.
        command.arg("-C").arg(&self.folder).args([
            "-c",
            "core.autocrlf=false",
            "-c",
            "core.splitIndex=false",
        ]);
        command.args(["-c", "core.quotePath=false", "-c", "gc.auto=0"]).args(args);
        // Hooks and `git bisect run` set these, for what may be another repository.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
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
        if output.status.success() {
            return Ok(output.stdout);
        }
        let (folder, said) = (self.folder.display(), String::from_utf8_lossy(&output.stderr));
        Err(Error::Machine(format!("git {} failed in {folder}: {}", args[0], said.trim())))
    }

    pub async fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args, b"").await?).trim().to_owned())
    }
}
