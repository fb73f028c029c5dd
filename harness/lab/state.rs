//! Asking the nodes what has run, is down or was written, and the gateway what it has refused.

use std::collections::BTreeMap;
use std::io::{BufReader, Seek};

use futures_util::future::{try_join, try_join_all};
use serde::de::DeserializeOwned;
use tokio::io::empty;

use super::container::{Command, Container};
use super::payload::RUN;
use super::{Lab, with_timeout};
use crate::error::{Context, Result};
use crate::messages::LabState;
use crate::written::{self, Written};

/// A scenario may have taken Python off a node, which then has nothing to say.
const IF_PYTHON: &str =
    r#"if command -v python3 >/dev/null; then exec python3 -S "$@"; fi; echo null"#;

async fn ask<T: DeserializeOwned + Default>(container: &Container, words: &[&str]) -> Result<T> {
    let command = [&["sh", "-c", IF_PYTHON, "sh", RUN], words].concat();
    let answer = container.must(Command::root(&command), empty()).await?;
    let answer = serde_json::from_str::<Option<T>>(&answer);
    Ok(answer.machine(format_args!("read the answer of {}", words[0]))?.unwrap_or_default())
}

impl Lab<'_> {
    pub async fn state(&self) -> Result<LabState> {
        self.examine(&["node/state.py"]).await
    }

    /// As `state`, but it waits to see which of the cluster's units stay down, and has only those.
    pub async fn lasting_state(&self) -> Result<LabState> {
        self.examine(&["node/state.py", "--lasting"]).await
    }

    /// The files that each running node has written.
    pub async fn written(&self) -> Result<BTreeMap<String, Written>> {
        let words = [&["/opt/respray/node/written.sh"], written::LEFT_OUT].concat();
        let read = async |node: &Container| {
            let doing = format!("read the files of {}", node.name);
            let mut tar = tempfile::tempfile().machine(&doing)?;
            node.must_write(Command::root(&words), &mut tar).await?;
            let written = tar.rewind().and_then(|()| Written::from_tar(BufReader::new(tar)));
            Ok((node.name.clone(), written.machine(&doing)?))
        };
        let running = self.nodes.values().filter(|node| !self.stopped.contains(&node.name));
        let all = with_timeout("read the nodes' files", try_join_all(running.map(read))).await?;
        Ok(all.into_iter().collect())
    }

    async fn examine(&self, words: &[&str]) -> Result<LabState> {
        let running = self.nodes.values().filter(|node| !self.stopped.contains(&node.name));
        let nodes = running.map(async |node| Ok((node.name.clone(), ask(node, words).await?)));
        let refusals = ask(&self.gateway, &["gateway/refusals.py"]);
        let all = try_join(try_join_all(nodes), refusals);
        let (nodes, refusals) = with_timeout("examine the lab", all).await?;
        Ok(LabState { nodes: nodes.into_iter().collect(), refusals })
    }
}
