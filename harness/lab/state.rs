//! Asking the nodes what has run and what is down, and the gateway what it has refused.

use futures_util::future::{try_join, try_join_all};
use serde::de::DeserializeOwned;
use tokio::io::empty;

use super::container::{Command, Container};
use super::{Lab, patiently};
use crate::error::{Context, Result};
use crate::verdict::causes::LabState;

/// A scenario may have taken Python off a node, which then has nothing to say.
const IF_PYTHON: &str =
    r#"if command -v python3 >/dev/null; then exec python3 -S "$@"; fi; echo null"#;

async fn ask<T: DeserializeOwned + Default>(container: &Container, words: &[&str]) -> Result<T> {
    let command = [&["sh", "-c", IF_PYTHON, "sh"], words].concat();
    let answer = container.must(Command::root(&command), empty()).await?;
    let answer = serde_json::from_str::<Option<T>>(&answer);
    Ok(answer.machine(format_args!("read the answer of {}", words[0]))?.unwrap_or_default())
}

impl Lab<'_> {
    pub async fn state(&self) -> Result<LabState> {
        self.examine(&["/opt/respray/node/state.py"]).await
    }

    /// As `state`, but it waits to see which of the cluster's units stay down, and has only those.
    pub async fn lasting_state(&self) -> Result<LabState> {
        self.examine(&["/opt/respray/node/state.py", "--lasting"]).await
    }

    async fn examine(&self, words: &[&str]) -> Result<LabState> {
        let running = self.nodes.values().filter(|node| !self.stopped.contains(&node.name));
        let nodes = running.map(async |node| Ok((node.name.clone(), ask(node, words).await?)));
        let refusals = ask(&self.gateway, &["/opt/respray/gateway/refusals.py"]);
        let all = try_join(try_join_all(nodes), refusals);
        let (nodes, refusals) = patiently("examine the lab", all).await?;
        Ok(LabState { nodes: nodes.into_iter().collect(), refusals })
    }
}
