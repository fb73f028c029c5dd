//! Images, containers and checkpoints. The only code that knows Docker.
//!
//! A lab is on no Docker network. The gateway has a network namespace with nothing in it but a
//! bridge, the controller shares that, and each node plugs itself into the bridge.

mod bootstrap;
pub(crate) mod checkpoint;
mod checkup;
mod container;
mod controller;
mod courier;
mod depot;
pub(crate) mod endpoint;
mod engine;
mod images;
mod kept;
pub(crate) mod payload;
mod roles;
mod state;
mod toolchains;
mod volumes;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use futures_util::future::{select_all, try_join_all};
use indexmap::IndexMap;
use tokio::io::empty;

use crate::error::{Context, Error, Result};
use crate::messages::{
    GatewayConfig, GatewayReady, Inspection, InspectionAnswer, LabSettings, NodeConfig,
};
use crate::scenario::CONTROLLER;
use crate::topology::{Node, Topology};
use checkpoint::{Checkpoint, Draft};
use container::{Command, Container};
use payload::RUN;

pub(crate) use checkup::{Measurements, checkup, describe_docker, real_checkup};
pub(crate) use container::{Output, Stream};
pub use engine::Engine;
pub(crate) use engine::unique;

/// No host can have this name, since it holds a space.
const GATEWAY: &str = "the gateway";
const PATIENCE: &str = "RESPRAY_BOOT_SECONDS";

#[derive(Clone)]
pub(crate) struct Blueprint {
    /// Labels every container, so that all can be found even if respray loses track of one.
    pub id: String,
    pub node_image: String,
    pub controller_image: String,
    /// The trial's name, if the lab is to be kept.
    pub kept_as: Option<String>,
    /// Nodes can run containers, and the gateway serves the depot.
    pub real: bool,
}

/// A call that nothing in the lab could answer.
pub(crate) struct Unmodelled {
    pub call: String,
    pub at: Option<Instant>,
}

pub(crate) struct Lab<'a> {
    engine: &'a Engine,
    blueprint: Blueprint,
    gateway: Container,
    controller: Container,
    nodes: IndexMap<String, Container>,
    stopped: BTreeSet<String>,
    /// It is outside the lab, and starts with the first errand.
    courier: tokio::sync::OnceCell<Container>,
}

async fn with_timeout<T>(doing: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    within(patience()?, doing, work).await
}

async fn within<T>(
    limit: Duration,
    doing: &str,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    tokio::time::timeout(limit, work).await.map_err(|_| {
        let seconds = limit.as_secs();
        Error::Machine(format!(
            "cannot {doing} in {seconds} s; on a slow machine, raise {PATIENCE}"
        ))
    })?
}

/// How long one part of a lab may take to start or to answer.
fn patience() -> Result<Duration> {
    let given = std::env::var(PATIENCE).unwrap_or_else(|_| "180".into());
    let seconds = given.parse::<u16>().map_err(|_| {
        Error::Usage(format!(
            "{PATIENCE} is `{given}`, and must be a number of seconds up to 65535"
        ))
    })?;
    Ok(Duration::from_secs(seconds.into()))
}

impl<'a> Lab<'a> {
    /// Starts the gateway and the controller, idle.
    pub async fn open(engine: &'a Engine, blueprint: Blueprint) -> Result<Self> {
        let programs = payload::programs(&[]);
        let start = async |name: &str, config| {
            let container = Container::start(
                engine,
                name,
                &blueprint.controller_image,
                blueprint.labels(name),
                Vec::new(),
                config,
            )
            .await?;
            container.upload(&programs, &[]).await.map(|()| container)
        };
        let gateway = start(GATEWAY, roles::gateway()).await?;
        let controller = start(CONTROLLER, roles::controller(&gateway.id)).await?;
        Ok(Self {
            engine,
            blueprint,
            gateway,
            controller,
            nodes: IndexMap::new(),
            stopped: BTreeSet::new(),
            courier: Default::default(),
        })
    }

    /// Opens another lab like this one, and meanwhile removes this.
    pub async fn replace(self) -> Result<Self> {
        let (engine, blueprint) = (self.engine, self.blueprint.clone());
        self.release();
        let old = with_timeout("list the lab", engine.containers_of(&blueprint.id)).await?;
        let remove = with_timeout("remove the lab", engine.remove(&old));
        let (removed, new) = tokio::join!(remove, Self::open(engine, blueprint));
        removed.and(new)
    }

    /// Starts the gateway's servers and the nodes, with the checkpoint's files if there is one.
    pub async fn boot(
        &mut self,
        topology: &Topology,
        settings: &LabSettings,
        checkpoint: Option<&Checkpoint>,
    ) -> Result<()> {
        let credentials = with_timeout("start the gateway", async {
            tokio::try_join!(
                restore(&self.gateway, checkpoint),
                restore(&self.controller, checkpoint)
            )?;
            let request = serde_json::to_vec(&GatewayConfig { topology, settings })
                .expect("it is plain data");
            let answer = self
                .gateway
                .must(Command::root(&["python3", RUN, "gateway/main.py"]), request.as_slice())
                .await?;
            serde_json::from_str::<GatewayReady>(&answer).machine("read the gateway's answer")
        })
        .await?;
        let trust = with_timeout("set the controller up", async {
            let files = [
                ("run/respray/id_ed25519", &credentials.private_key),
                ("run/respray/ca.crt", &credentials.ca),
            ];
            let files = files.map(|(name, text)| (name.to_owned(), text.clone().into_bytes()));
            let tar = crate::archive::tar(&files.into());
            self.controller.upload(&tar, &["/opt/respray/controller/trust.sh"]).await
        });
        // Booting more nodes at once would only make each wait longer for the same cores.
        let turns = tokio::sync::Semaphore::new(8);
        let boot = async |node: &Node| {
            let _turn = turns.acquire().await;
            // The node's own limit comes first, since it says what is wrong.
            let boot = Box::pin(self.boot_node(node, settings, &credentials, checkpoint));
            let container = within(2 * patience()?, &format!("boot {}", node.name), boot).await?;
            Ok((node.name.clone(), container))
        };
        // A task gives a download only seconds to start.
        let fetch = async {
            match credentials.errands.as_slice() {
                [] => Ok(()),
                errands => self.send_courier(&errands.join("\n")).await.map(drop),
            }
        };
        let (_, _, nodes) =
            tokio::try_join!(trust, fetch, try_join_all(topology.nodes.iter().map(boot)))?;
        self.nodes = nodes.into_iter().collect();
        self.require_room().await?;
        if checkpoint.is_some() && !settings.supply.programs.is_empty() {
            let resume = Command::root(&["/opt/respray/node/resume.sh"]);
            let all = try_join_all(self.nodes.values().map(|node| node.must(resume, empty())));
            with_timeout("start the restored cluster", all).await?;
        }
        Ok(())
    }

    async fn boot_node(
        &self,
        node: &Node,
        settings: &LabSettings,
        credentials: &GatewayReady,
        checkpoint: Option<&Checkpoint>,
    ) -> Result<Container> {
        let (image, labels) = (&self.blueprint.node_image, self.blueprint.labels(&node.name));
        let role =
            if self.blueprint.real { roles::real_node } else { roles::node }(&self.gateway.id);
        let container =
            Container::start(self.engine, &node.name, image, labels, Vec::new(), role).await?;
        let config = serde_json::to_vec(&NodeConfig {
            node,
            ca: &credentials.ca,
            public_key: &credentials.public_key,
            real: self.blueprint.real,
            pods_subnet: settings.pods_subnet.as_deref(),
        })
        .expect("it is plain data");
        let settings = serde_json::to_vec(settings).expect("they are plain data");
        let programs = payload::programs(&[
            ("run/respray/node.json", &config),
            ("run/respray/settings.json", &settings),
        ]);
        container.upload(&programs, &["/opt/respray/node/detach.sh"]).await?;
        restore(&container, checkpoint).await?;
        let seconds = patience()?.as_secs().to_string();
        let start = ["/opt/respray/node/start.sh", &seconds];
        let Err(error) = container.must(Command::root(&start), empty()).await else {
            return Ok(container);
        };
        self.require_room().await?;
        let console = container.console().await;
        Err(Error::Machine(format!("{} did not boot: {error}\n{console}", node.name)))
    }

    async fn require_room(&self) -> Result<()> {
        let check = Command::root(&["python3", "-S", "/opt/respray/common/inotify.py"]);
        match with_timeout("check the machine", self.gateway.output(check, empty())).await? {
            output if output.status == 1 => Err(Error::Machine(output.stderr.trim().into())),
            _ => Ok(()),
        }
    }

    fn running(&self) -> impl Iterator<Item = &Container> {
        let nodes = self.nodes.values().filter(|node| !self.stopped.contains(&node.name));
        [&self.gateway, &self.controller].into_iter().chain(nodes)
    }

    fn node(&self, name: &str) -> Result<&Container> {
        let node = self.nodes.get(name).filter(|_| !self.stopped.contains(name));
        node.ok_or_else(|| Error::Usage(format!("{name} is stopped, so no later step can use it")))
    }

    /// Runs a script on a node as root, or on the controller in the inventory's folder.
    pub async fn shell(&self, host: &str, script: &str) -> Result<Output> {
        let program = "/opt/respray/common/shell-step.sh";
        if host == CONTROLLER {
            return self
                .controller
                .output(controller::as_user(&[program, controller::INVENTORY]), script.as_bytes())
                .await;
        }
        self.node(host)?.output(Command::root(&[program, "/root"]), script.as_bytes()).await
    }

    /// Has a control plane answer an inspection of its real cluster.
    pub async fn inspect(
        &self,
        host: &str,
        inspection: &Inspection<'_>,
    ) -> Result<InspectionAnswer> {
        let words = ["python3", RUN, "node/real/verify.py"];
        let question = serde_json::to_vec(inspection).expect("an inspection is plain data");
        let answer = self.node(host)?.must(Command::root(&words), question.as_slice()).await?;
        serde_json::from_str(&answer).machine("read the inspection")
    }

    pub async fn stop(&mut self, node: &Node) -> Result<()> {
        self.node(&node.name)?.kill().await?;
        self.stopped.insert(node.name.clone());
        // With no route, each attempt to connect fails at once, not after ARP has given up.
        for address in &node.addresses {
            self.gateway
                .must(
                    Command::root(&["ip", "route", "delete", &address.to_string(), "dev", "lab"]),
                    empty(),
                )
                .await?;
        }
        Ok(())
    }

    pub fn stopped(&self) -> &BTreeSet<String> {
        &self.stopped
    }

    /// Returns once a container that should run does not.
    pub async fn lost_container(&self) -> Error {
        select_all(self.running().map(|container| Box::pin(container.lost()))).await.0
    }

    /// The calls that the simulation could not model. Fails if a part of the lab has died.
    pub async fn unmodelled(&self) -> Result<Vec<Unmodelled>> {
        let ask = async |container: &Container| {
            container.require_running().await?;
            let calls =
                container.must(Command::root(&["/opt/respray/common/health.sh"]), empty()).await?;
            let read = |line: &str| {
                let (age, call) = line.split_once(' ')?;
                let age = Duration::try_from_secs_f64(age.parse().ok()?).ok()?;
                Some((Instant::now().checked_sub(age), call.to_owned()))
            };
            let describe = |line: &str| {
                let (at, call) = read(line).unwrap_or_else(|| (None, line.to_owned()));
                Unmodelled { call: format!("{call} (on {})", container.name), at }
            };
            Ok(Vec::from_iter(calls.lines().map(describe)))
        };
        let all = with_timeout("check the lab", try_join_all(self.running().map(ask))).await?;
        Ok(all.into_iter().flatten().collect())
    }

    /// Writes the files of the gateway, the controller and `nodes`, and returns those names.
    pub async fn save(&self, draft: &Draft, nodes: &BTreeSet<String>) -> Result<Vec<String>> {
        let save = async |container: &Container| {
            let mut file =
                std::fs::File::create(draft.part(&container.name)).machine("write a checkpoint")?;
            container
                .must_write(Command::root(&["/opt/respray/common/save.sh"]), &mut file)
                .await?;
            Ok(container.name.clone())
        };
        let wanted = |container: &&Container| {
            nodes.contains(&container.name) || !self.nodes.contains_key(&container.name)
        };
        try_join_all(self.running().filter(wanted).map(save)).await
    }

    /// Logs by file name, from whatever still answers.
    pub async fn logs(&self, journals: bool) -> Vec<(String, String)> {
        let read = async |name: String, container: &Container, words: &[&str]| {
            let output = tokio::time::timeout(
                Duration::from_secs(20),
                container.output(Command::root(words), empty()),
            )
            .await;
            Some((name, output.ok()?.ok()?.stdout)).filter(|(_, text)| !text.is_empty())
        };
        let mut logs = Vec::new();
        for name in ["downloads.log", "gateway.log"] {
            logs.extend(
                read(name.into(), &self.gateway, &["cat", &format!("/var/lib/respray/{name}")])
                    .await,
            );
        }
        for (name, node) in self.nodes.iter().filter(|_| journals) {
            let name = journal_name(name);
            logs.extend(read(name, node, &["journalctl", "--no-pager", "--lines=5000"]).await);
        }
        logs
    }

    /// Lets go of the containers. `Engine::remove_lab` removes them, faster than dropping would.
    pub fn release(mut self) {
        self.nodes
            .values_mut()
            .chain([&mut self.gateway, &mut self.controller])
            .for_each(Container::release);
    }
}

pub(crate) fn journal_name(host: &str) -> String {
    format!("journal-{}.log", host.replace(|c: char| !c.is_alphanumeric() && c != '.', "-"))
}

async fn restore(container: &Container, checkpoint: Option<&Checkpoint>) -> Result<()> {
    let Some(part) = checkpoint.and_then(|checkpoint| checkpoint.parts.get(&container.name)) else {
        return Ok(());
    };
    let part = tokio::io::BufReader::with_capacity(
        1 << 18,
        tokio::fs::File::from_std(part.try_clone().machine("read a checkpoint")?),
    );
    container
        .must(Command::root(&["python3", "-S", RUN, "common/restore.py"]), part)
        .await
        .map(drop)
}

impl Blueprint {
    fn labels(&self, host: &str) -> Vec<(&'static str, String)> {
        let kept = self
            .kept_as
            .iter()
            .flat_map(|trial| [(engine::KEPT, "true".to_owned()), (engine::TRIAL, trial.clone())]);
        [(engine::LAB, self.id.clone()), (engine::HOST, host.to_owned())]
            .into_iter()
            .chain(kept)
            .collect()
    }
}

impl Engine {
    pub(crate) async fn remove_lab(&self, id: &str) -> Result<()> {
        with_timeout("remove the lab", async { self.remove(&self.containers_of(id).await?).await })
            .await
    }

    async fn containers_of(&self, lab: &str) -> Result<Vec<bollard::models::ContainerSummary>> {
        self.containers(Some(format!("{}={lab}", engine::LAB))).await
    }
}
