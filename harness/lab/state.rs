//! Asking the nodes what has run, is down or was written, and the gateway what it has refused.

use std::collections::BTreeMap;
use std::io::{BufReader, Seek};

use futures_util::future::{try_join, try_join_all};
use serde::de::DeserializeOwned;
use tokio::io::empty;

use super::container::{Command, Container};
use super::payload::RUN;
use super::{Lab, with_timeout};
use crate::changes::{self, Snapshot};
use crate::error::{Context, Result};
use crate::messages::{LabState, NodeSnapshot};
use crate::written::{self, Written};

/// A scenario may have taken Python off a node, which then has nothing to say.
const IF_PYTHON: &str =
    r#"if command -v python3 >/dev/null; then exec python3 -s "$@"; fi; echo null"#;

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

    /// The first of `control_planes` that can also lists the cluster's objects.
    pub async fn snapshot(&self, control_planes: &[&str]) -> Result<Snapshot> {
        let take = async |node: &Container, with_objects: bool| {
            let flag = with_objects.then_some("--objects");
            let words = [&["node/snapshot.py"], flag.as_slice(), written::LEFT_OUT].concat();
            let taken: Option<NodeSnapshot> = ask(node, &words).await?;
            Ok(taken.map(|taken| (node.name.clone(), taken)))
        };
        let mut planes = control_planes.iter().filter_map(|name| self.node(name).ok());
        let all = async {
            let first = planes.next().map(|node| &node.name);
            let running = self.nodes.values().filter(|node| !self.stopped.contains(&node.name));
            let taken = try_join_all(running.map(|node| take(node, Some(&node.name) == first)));
            let mut all = Snapshot::from_iter(taken.await?.into_iter().flatten());
            while let Some(node) = planes.next().filter(|_| changes::lacks_objects(&all)) {
                all.extend(take(node, true).await?);
            }
            Ok(all)
        };
        with_timeout("record what the nodes hold", all).await
    }

    async fn examine(&self, words: &[&str]) -> Result<LabState> {
        let running = self.nodes.values().filter(|node| !self.stopped.contains(&node.name));
        let nodes = running.map(async |node| Ok((node.name.clone(), ask(node, words).await?)));
        let all = try_join(try_join_all(nodes), ask(&self.gateway, &["gateway/state.py"]));
        let (nodes, gateway) = with_timeout("examine the lab", all).await?;
        Ok(LabState { nodes: nodes.into_iter().collect(), gateway })
    }
}
