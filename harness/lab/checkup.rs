//! A small lab with no kubespray in it, to prove that this machine can run one.

use std::time::Instant;

use tokio_util::sync::CancellationToken;

use super::{Blueprint, Engine, Lab, unique};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::scenario::{CONTROLLER, Os};
use crate::topology::{Host, Topology};

pub(crate) struct Vitals {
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
) -> Result<Vitals> {
    let id = unique();
    let examine = async {
        let controller_image = engine.controller_image(Os::default(), progress).await?;
        let node_image = engine.node_image(Os::default(), progress).await?;
        let hosts: Vec<_> = (1..=nodes)
            .map(|number| Host { name: format!("node{number}"), ..Host::default() })
            .collect();
        progress.stage(&format!("booting {nodes} nodes"));
        let started = Instant::now();
        let mut lab = Lab::open(
            engine,
            Blueprint { id: id.clone(), node_image, controller_image, keep: false },
        )
        .await?;
        lab.boot(&Topology::plan(&hosts)?, None).await?;
        let seconds = started.elapsed().as_secs_f64();
        let memory = lab.shell("node1", "/opt/respray/node/memory.sh").await?;
        let login = lab.shell(CONTROLLER, "ssh node1 sudo apt-get update").await?;
        lab.release();
        match memory.stdout.trim().parse() {
            Ok(node_bytes) if login.status == 0 => Ok(Vitals { seconds, node_bytes }),
            _ => Err(Error::Machine(format!(
                "a node booted and does not work: {}{}",
                login.stdout, memory.stdout
            ))),
        }
    };
    let vitals = interrupt.run_until_cancelled(examine).await.unwrap_or(Err(Error::Interrupted));
    engine.remove_lab(&id).await?;
    vitals
}
