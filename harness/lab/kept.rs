//! The labs that `--keep` has left running.

use std::io::IsTerminal;

use indexmap::IndexMap;

use super::engine::{Engine, HOST, KEPT, LAB, TRIAL};
use super::{GATEWAY, controller};
use crate::error::{Context, Error, Result};
use crate::scenario::CONTROLLER;
use crate::text;
use crate::topology::CONTROLLER_USER;

#[derive(Default)]
pub(crate) struct KeptLab {
    pub id: String,
    /// Such as `scale::v2.31.0`.
    pub trial: String,
    /// In seconds since 1970.
    pub created: i64,
    /// Each container's id, by its host's name.
    pub hosts: IndexMap<String, String>,
}

impl Engine {
    /// The newest comes first.
    pub(crate) async fn kept_labs(&self) -> Result<Vec<KeptLab>> {
        let mut labs: IndexMap<String, KeptLab> = IndexMap::new();
        for container in self.containers(Some(KEPT.to_owned())).await? {
            let labels = container.labels.unwrap_or_default();
            let label = |name| labels.get(name).cloned().unwrap_or_default();
            let lab = labs.entry(label(LAB)).or_default();
            (lab.id, lab.trial) = (label(LAB), label(TRIAL));
            lab.created = container.created.unwrap_or_default();
            let host = label(HOST).replace(GATEWAY, "gateway");
            lab.hosts.insert_sorted(host, container.id.unwrap_or_default());
        }
        Ok(labs.into_values().collect())
    }

    /// `name` is the start of its id, its trial's name or its scenario's. With none, the newest.
    pub(crate) async fn kept_lab(&self, name: Option<&str>) -> Result<KeptLab> {
        let mut labs = self.kept_labs().await?;
        if labs.is_empty() {
            return Err(Error::Usage("no lab is kept; run a scenario with --keep".into()));
        }
        let Some(name) = name else { return Ok(labs.swap_remove(0)) };
        let is_called = |lab: &KeptLab| {
            lab.trial == name || lab.trial.split_once("::").is_some_and(|(own, _)| own == name)
        };
        match labs.iter().any(is_called) {
            true => labs.retain(is_called),
            false => labs.retain(|lab| !name.is_empty() && lab.id.starts_with(name)),
        }
        let advice = "name one by its id from `respray list --labs`";
        match labs.len() {
            1 => Ok(labs.swap_remove(0)),
            count => Err(Error::Usage(format!("{count} kept labs are `{name}`; {advice}"))),
        }
    }

    /// Runs `command`, or a shell, in the newest kept lab, and returns its exit status.
    pub async fn enter(&self, host: &str, command: &[String]) -> Result<u8> {
        self.kept_lab(None).await?.enter(host, command).await
    }
}

impl KeptLab {
    pub async fn enter(&self, host: &str, command: &[String]) -> Result<u8> {
        let Some(id) = self.hosts.get(host) else {
            let names = Vec::from_iter(self.hosts.keys().map(String::as_str));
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
