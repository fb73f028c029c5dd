//! Entering a lab that `--keep` has left running.

use std::io::IsTerminal;

use super::engine::{Engine, HOST, KEPT, LAB};
use super::{GATEWAY, controller};
use crate::error::{Context, Error, Result};
use crate::scenario::CONTROLLER;
use crate::text;
use crate::topology::CONTROLLER_USER;

impl Engine {
    /// Runs `command`, or a shell, in the newest kept lab, and returns its exit status.
    pub async fn enter(&self, host: &str, command: &[String]) -> Result<u8> {
        let kept = self.containers(Some(KEPT.to_owned())).await?;
        let label = |container: &bollard::models::ContainerSummary, name| {
            container.labels.as_ref()?.get(name).cloned()
        };
        let newest = kept
            .first()
            .ok_or_else(|| Error::Usage("no lab is kept; run a scenario with --keep".into()))?;
        let hosts: Vec<_> = kept
            .iter()
            .filter(|container| label(container, LAB) == label(newest, LAB))
            .filter_map(|container| {
                Some((label(container, HOST)?.replace(GATEWAY, "gateway"), container.id.clone()?))
            })
            .collect();
        let Some((_, id)) = hosts.iter().find(|(name, _)| name == host) else {
            let names: Vec<_> = hosts.iter().map(|(name, _)| name.as_str()).collect();
            let hint = text::suggestion(host, names.iter().copied());
            return Err(Error::Usage(format!(
                "the kept lab has no `{host}`, only {}{hint}",
                names.join(", ")
            )));
        };
        // The docker command already handles raw mode and window sizes.
        let mut docker = tokio::process::Command::new("docker");
        docker.args(["exec", if std::io::stdin().is_terminal() { "-it" } else { "-i" }]);
        if host == CONTROLLER {
            docker.args(["--user", CONTROLLER_USER, "--workdir", controller::INVENTORY]);
        }
        docker.arg(id).args(command).args(command.is_empty().then_some("bash"));
        let status = docker.kill_on_drop(true).status().await.machine("run the docker command")?;
        Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
    }
}
