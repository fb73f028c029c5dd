//! One container, and the programs that respray runs in it.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use bollard::Docker;
use bollard::container::LogOutput;
use bollard::exec::{CreateExecOptions, StartExecOptions, StartExecResults};
use bollard::models::HostConfig;
use bollard::query_parameters::{KillContainerOptions, LogsOptionsBuilder};
use futures_util::StreamExt;
use testcontainers::runners::AsyncRunner;
use testcontainers::{GenericImage, ImageExt};
use tokio::io::{AsyncRead, AsyncWriteExt};

use super::engine::Engine;
use super::with_timeout;
use crate::error::{Context, Error, Result};
use crate::text;

/// A running container. Dropping it removes it.
pub(crate) struct Container {
    docker: Docker,
    pub(super) id: String,
    pub(super) name: String,
    guard: Option<testcontainers::ContainerAsync<GenericImage>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Out,
    Err,
}

#[derive(Clone, Copy)]
pub(crate) struct Command<'a> {
    pub user: &'a str,
    pub words: &'a [&'a str],
}

impl<'a> Command<'a> {
    pub fn root(words: &'a [&'a str]) -> Self {
        Self { user: "root", words }
    }
}

pub(crate) struct Output {
    pub status: i64,
    pub stdout: String,
    pub stderr: String,
}

impl Container {
    /// `name` is for messages. No port is published, whatever `config` says.
    pub(super) async fn start(
        engine: &Engine,
        name: &str,
        image: &str,
        labels: Vec<(&'static str, String)>,
        environment: Vec<(String, String)>,
        mut config: HostConfig,
    ) -> Result<Self> {
        // SELinux would give each container a label that keeps it from the others' namespace and volumes.
        config.security_opt.get_or_insert_default().push("label=disable".into());
        let (repository, tag) = image.split_once(':').expect("respray tags its images");
        let mut request = GenericImage::new(repository, tag)
            .with_labels(engine.labels().into_iter().chain(labels))
            .with_startup_timeout(Duration::from_secs(300))
            .with_host_config_modifier(move |whole| *whole = config.clone());
        for (key, value) in environment {
            request = request.with_env_var(key, value);
        }
        let guard = Box::pin(request.start()).await.machine(format_args!("start {name}"))?;
        Ok(Self {
            docker: engine.docker.clone(),
            id: guard.id().to_owned(),
            name: name.to_owned(),
            guard: Some(guard),
        })
    }

    /// Gives up the container without removing it.
    pub(super) fn release(&mut self) {
        std::mem::forget(self.guard.take());
    }

    /// Runs a command to its end, and hands its output to `sink` as it comes.
    pub async fn stream(
        &self,
        command: Command<'_>,
        input: impl AsyncRead + Unpin,
        sink: impl FnMut(Stream, &[u8]) -> Result<()>,
    ) -> Result<i64> {
        // In a paused container a command would never end.
        tokio::select! {
            status = Box::pin(self.exec(command, input, sink)) => status,
            error = Box::pin(self.lost()) => Err(error),
        }
    }

    async fn exec(
        &self,
        command: Command<'_>,
        mut input: impl AsyncRead + Unpin,
        mut sink: impl FnMut(Stream, &[u8]) -> Result<()>,
    ) -> Result<i64> {
        let doing = format!("run {} on {}", command.words[0], self.name);
        let options = CreateExecOptions {
            cmd: Some(command.words.to_vec()),
            user: Some(command.user),
            // With no seed, filters such as `difference` give another order in each run.
            env: Some(vec!["LANG=C.UTF-8", "PYTHONHASHSEED=0", "PYTHONUNBUFFERED=1"]),
            attach_stdin: Some(true),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            ..Default::default()
        };
        let exec = self.docker.create_exec(&self.id, options).await.machine(&doing)?.id;
        let options = StartExecOptions { output_capacity: Some(1 << 16), ..Default::default() };
        let StartExecResults::Attached { mut output, input: mut stdin } =
            self.docker.start_exec(&exec, Some(options)).await.machine(&doing)?
        else {
            unreachable!("the command was not detached");
        };
        let feed = async {
            // If the command stops reading, its exit status says why.
            let _ = tokio::io::copy(&mut input, &mut stdin).await;
            let _ = stdin.shutdown().await;
            std::future::pending::<()>().await
        };
        let read = async {
            while let Some(chunk) = output.next().await {
                match chunk.machine(&doing)? {
                    LogOutput::StdErr { message } => sink(Stream::Err, &message)?,
                    other => sink(Stream::Out, &other.into_bytes())?,
                }
            }
            Ok(())
        };
        tokio::select! {
            read = read => read?,
            () = feed => {}
        }
        // Docker may close the stream a moment before it records the status.
        for _ in 0..200 {
            let state = self.docker.inspect_exec(&exec).await.machine(&doing)?;
            if let (Some(false), Some(status)) = (state.running, state.exit_code) {
                return Ok(status);
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Err(Error::Machine(format!(
            "cannot {doing}: the connection to Docker ended before the command did"
        )))
    }

    /// Keeps the last megabytes of each stream.
    pub async fn output(
        &self,
        command: Command<'_>,
        input: impl AsyncRead + Unpin,
    ) -> Result<Output> {
        const KEPT: usize = 8 << 20;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let collect = |stream, bytes: &[u8]| {
            let all = if stream == Stream::Out { &mut stdout } else { &mut stderr };
            all.extend_from_slice(bytes);
            if all.len() > 2 * KEPT {
                all.drain(..KEPT);
            }
            Ok(())
        };
        let status = self.stream(command, input, collect).await?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(Output { status, stdout: text(&stdout), stderr: text(&stderr) })
    }

    /// The output of a command of respray's own, which must succeed.
    pub async fn must(
        &self,
        command: Command<'_>,
        input: impl AsyncRead + Unpin,
    ) -> Result<String> {
        let output = self.output(command, input).await?;
        if output.status == 0 {
            return Ok(output.stdout);
        }
        let said = text::last_lines(&(output.stdout + &output.stderr), 15);
        Err(Error::Machine(format!(
            "`{}` ended with status {} on {}: {said}",
            command.words.join(" "),
            output.status,
            self.name
        )))
    }

    /// As `must`, for output of any kind and length.
    pub(super) async fn must_write(&self, command: Command<'_>, to: &mut File) -> Result<()> {
        let (doing, mut said) = (format!("save the files of {}", self.name), Vec::new());
        let write = |stream, bytes: &[u8]| match stream {
            Stream::Out => to.write_all(bytes).machine(&doing),
            Stream::Err => Write::write_all(&mut said, bytes).machine(&doing),
        };
        match self.stream(command, tokio::io::empty(), write).await? {
            0 => Ok(()),
            _ => Err(Error::Machine(format!("cannot {doing}: {}", String::from_utf8_lossy(&said)))),
        }
    }

    /// Unpacks a tar at `/` and runs some programs, all in one command, since each exec is slow.
    pub(super) async fn upload(&self, tar: &[u8], then: &[&str]) -> Result<()> {
        let script = [&["tar -x --touch -C /"], then].concat().join(" && ");
        self.must(Command::root(&["sh", "-c", &script]), tar).await.map(drop)
    }

    /// Fails unless the container runs and is not paused.
    pub(super) async fn require_running(&self) -> Result<()> {
        let state = self
            .docker
            .inspect_container(&self.id, None)
            .await
            .machine(format_args!("find {}", self.name))?
            .state
            .unwrap_or_default();
        match (state.running, state.paused) {
            (Some(true), Some(false)) => Ok(()),
            (_, Some(true)) => Err(Error::Machine(format!("{} was paused", self.name))),
            _ => {
                Err(Error::Machine(format!("{} died, and the scenario did not stop it", self.name)))
            }
        }
    }

    /// Returns once the container has died or been paused, or Docker no longer answers for it.
    pub(super) async fn lost(&self) -> Error {
        loop {
            tokio::time::sleep(Duration::from_secs(3)).await;
            if let Err(error) = with_timeout("watch the lab", self.require_running()).await {
                return error;
            }
        }
    }

    pub(super) async fn kill(&self) -> Result<()> {
        self.docker
            .kill_container(&self.id, None::<KillContainerOptions>)
            .await
            .machine(format_args!("stop {}", self.name))
    }

    /// What PID 1 has printed.
    pub(super) async fn console(&self) -> String {
        let options = LogsOptionsBuilder::new().stdout(true).stderr(true).tail("15").build();
        let lines = self.docker.logs(&self.id, Some(options));
        lines.map(|line| line.map(|line| line.to_string()).unwrap_or_default()).collect().await
    }
}
