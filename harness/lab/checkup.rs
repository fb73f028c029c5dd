//! Small labs with no kubespray in them, to prove that this machine can run one.

use std::time::Instant;

use tokio_util::sync::CancellationToken;

use super::{Blueprint, Engine, Lab, LabSettings, unique};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::scenario::{CONTROLLER, Os};
use crate::topology::{Host, Topology};

pub(crate) struct Measurements {
    /// From nothing until SSH answers on every node, with the images built.
    pub seconds: f64,
    /// The memory of one idle node's processes, each shared page counted once.
    pub node_bytes: u64,
}

pub(crate) async fn checkup(
    engine: &Engine,
    nodes: usize,
    progress: &Progress,
    interrupt: &CancellationToken,
) -> Result<Measurements> {
    let examine = async |lab: &Lab<'_>, seconds| {
        let memory = lab.shell("node1", "/opt/respray/node/memory.sh").await?;
        let login = lab.shell(CONTROLLER, "ssh node1 sudo apt-get check").await?;
        match memory.stdout.trim().parse() {
            Ok(node_bytes) if login.status == 0 => Ok(Measurements { seconds, node_bytes }),
            _ => Err(Error::Machine(format!(
                "a node booted and does not work: {}{}",
                login.stdout, memory.stdout
            ))),
        }
    };
    in_lab(engine, nodes, false, progress, interrupt, examine).await
}

/// Fails with what a node of the real tier lacks.
pub(crate) async fn real_checkup(
    engine: &Engine,
    progress: &Progress,
    interrupt: &CancellationToken,
) -> Result<()> {
    let examine = async |lab: &Lab<'_>, _| {
        let found = lab.shell("node1", "/opt/respray/node/real/fitness.sh").await?;
        if found.status == 0 { Ok(()) } else { Err(Error::Machine(found.stdout.trim().into())) }
    };
    in_lab(engine, 1, true, progress, interrupt, examine).await
}

/// `examine` also gets the seconds that the lab took to boot.
async fn in_lab<T>(
    engine: &Engine,
    nodes: usize,
    real: bool,
    progress: &Progress,
    interrupt: &CancellationToken,
    examine: impl AsyncFnOnce(&Lab<'_>, f64) -> Result<T>,
) -> Result<T> {
    let id = unique();
    let work = async {
        let controller_image = engine.controller_image(Os::default(), progress).await?;
        let node_image = engine.node_image(Os::default(), progress).await?;
        let hosts: Vec<_> = (1..=nodes)
            .map(|number| Host { name: format!("node{number}"), ..Host::default() })
            .collect();
        progress.stage(&format!("booting {nodes} nodes"));
        let started = Instant::now();
        let blueprint =
            Blueprint { id: id.clone(), node_image, controller_image, kept_as: None, real };
        let mut lab = Lab::open(engine, blueprint).await?;
        lab.boot(&Topology::plan(&hosts)?, &LabSettings::default(), None).await?;
        let found = examine(&lab, started.elapsed().as_secs_f64()).await;
        lab.release();
        found
    };
    let found = interrupt.run_until_cancelled(work).await.unwrap_or(Err(Error::Interrupted));
    engine.remove_lab(&id).await?;
    found
}

/// Refuses an engine that cannot run a lab.
pub(crate) fn describe_docker(info: &bollard::models::SystemInfo) -> Result<String> {
    if info.security_options.iter().flatten().any(|option| option.contains("rootless")) {
        let cure = "point DOCKER_HOST at an engine that runs as root";
        return Err(Error::Machine(format!(
            "this Docker is rootless, where systemd cannot own a node's cgroup; {cure}"
        )));
    }
    let cgroups = info.cgroup_version.map(|version| version.to_string()).unwrap_or_default();
    let text = |field: &Option<String>| field.clone().unwrap_or_default();
    Ok(format!("{} on {}, cgroup v{cgroups}", text(&info.server_version), text(&info.architecture)))
}

#[cfg(test)]
mod tests {
    use super::describe_docker as docker;

    #[test]
    fn rootless_docker_gets_a_cure() {
        let info = bollard::models::SystemInfo {
            security_options: Some(vec!["name=rootless".into()]),
            ..Default::default()
        };
        assert!(docker(&info).unwrap_err().to_string().contains("point DOCKER_HOST"));
    }
}
