//! What a trial needs before its first node starts: commits, images, and the inventory as read.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::job::Job;
use super::{Event, stop};
use crate::error::{Error, Result};
use crate::kubespray::{Revision, Toolchain};
use crate::lab::Blueprint;
use crate::messages::{LabSettings, Program, Request, Survey};
use crate::scenario::{CONTROLLER, Os, Scenario, Step, Tier};
use crate::text;
use crate::topology::Topology;

/// Groups that kubespray makes as it runs, so that an inventory need not have them.
const MADE_GROUPS: [&str; 5] =
    ["k8s_cluster", "kube_control_plane", "kube_node", "calico_rr", "no_floating"];

/// A `run` step, bound to its commit.
pub(super) struct Playbook {
    /// Among all steps, `setup` first.
    pub index: usize,
    pub revision: Revision,
    pub toolchain: Toolchain,
    pub request: Request,
}

/// What a trial runs and on which lab. It does not change once the first node starts.
pub(super) struct Plan {
    pub playbooks: Vec<Playbook>,
    /// One for each of `playbooks`.
    pub surveys: Vec<Survey>,
    pub topology: Topology,
    pub settings: LabSettings,
}

impl Plan {
    /// The real programs that the playbook at this index asks for.
    pub fn programs(&self, at: usize) -> Vec<Program> {
        let wants = &self.surveys[at].wants.programs;
        let is_wanted = |program: &Program| {
            wants.iter().any(|(name, asked, _)| (name, asked) == (&program.name, &program.asked))
        };
        self.settings.supply.all().into_iter().filter(is_wanted).collect()
    }

    /// The playbooks of the steps before the one at this index.
    pub fn before(&self, index: usize) -> &[Playbook] {
        &self.playbooks[..self.playbooks.partition_point(|playbook| playbook.index < index)]
    }
}

/// Binds each `run` step to its commit, and builds the images of the lab `id`.
pub(super) async fn resolve(job: Job<'_>, id: String) -> stop::Result<(Vec<Playbook>, Blueprint)> {
    let (runner, trial, progress) = (job.runner, job.trial, &job.events.for_builds());
    let (scenario, options) = (&trial.scenario, &trial.options);
    let mut playbooks: Vec<Playbook> = Vec::new();
    for (index, step) in scenario.all_steps().enumerate() {
        let Some(run) = step.as_run() else { continue };
        let (revision, mut toolchain) = match options.pins.get(playbooks.len()) {
            Some((commit, toolchain)) => {
                (runner.repository.resolve(commit).await?, toolchain.clone())
            }
            None => {
                let revision = runner
                    .repository
                    .resolve_step(run.reference.as_deref(), &trial.revision)
                    .await?;
                (revision.clone(), runner.repository.toolchain(&revision, scenario.install).await?)
            }
        };
        // A playbook can write its own path to a node, so that does not depend on the content.
        let same = playbooks.iter().position(|earlier| earlier.revision.tree == revision.tree);
        let folder = format!("tree{:03}", same.unwrap_or(playbooks.len()) + 1);
        let mut request = Request::new(scenario, run, &folder, options.stock);
        request.notes_reads = index < scenario.setup.len() && !options.stock && !request.collection;
        if options.mitogen {
            request.mitogen = true;
            // Its releases of the commit's day cannot render kubespray's connection variables.
            toolchain.requirements += "mitogen\n";
            toolchain.date =
                format!("{:.10}", humantime::format_rfc3339(SystemTime::now()).to_string());
        }
        request.speedups_off.clone_from(&options.speedups_off);
        if index >= scenario.setup.len() {
            request.args.extend(options.ansible_args.iter().cloned());
        }
        playbooks.push(Playbook { index, revision, toolchain, request });
    }
    // One controller serves all steps, and the other Ansible of an upgrade runs on this one's Python.
    let mut systems = playbooks.iter().map(|playbook| playbook.toolchain.os());
    let controller = systems.rfind(|&os| os != Os::Debian12).unwrap_or(Os::Debian12);
    let engine = runner.engine().await?;
    let controller_image = engine.controller_image(controller, progress).await?;
    let (os, node_image) = node_image(job).await?;
    playbooks.iter_mut().for_each(|playbook| playbook.request.os = os);
    let kept_as = options.keep.then(|| format!("{}::{}", scenario.name, trial.revision.reference));
    let real = scenario.kubernetes == Tier::Real;
    Ok((playbooks, Blueprint { id, node_image, controller_image, kept_as, real }))
}

/// The scenario's own system, or else the one that it lets stand in.
async fn node_image(job: Job<'_>) -> Result<(Os, String)> {
    let (engine, progress) = (job.runner.engine().await?, &job.events.for_builds());
    let os = job.trial.scenario.os;
    let error = match engine.node_image(os, progress).await {
        Ok(image) => return Ok((os, image)),
        Err(error) => error,
    };
    let Some(other) = job.trial.scenario.definition()?.os_fallback else { return Err(error) };
    let why = text::shorten(error.to_string().lines().next().unwrap_or_default(), 200);
    job.events.send(Event::Warning(&format!("the nodes are {other}, and not {os}: {why}")));
    Ok((other, engine.node_image(other, progress).await?))
}

/// Refuses a host or group that the scenario names and no inventory has. `surveys` follow its `run` steps.
pub(super) fn check_names(scenario: &Scenario, surveys: &[Survey]) -> Result<()> {
    let require = |name: &str, known: &BTreeSet<&str>, kind: &str, place: &str| {
        if known.contains(name) {
            return Ok(());
        }
        let hint = text::suggestion(name, known.iter().copied());
        Err(Error::Usage(format!(
            "{place} names `{name}`, which is no {kind} of the inventory{hint}"
        )))
    };
    let hosts: BTreeSet<_> =
        surveys.iter().flat_map(|survey| &survey.hosts).map(|host| host.name.as_str()).collect();
    let with = |extra: &[&'static str]| hosts.iter().chain(extra).copied().collect();
    for (run, survey) in scenario.all_steps().filter_map(Step::as_run).zip(surveys) {
        let everyone = survey.everyone.iter().map(String::as_str).collect();
        let mut unlisted = run.without.iter().filter(|name| !run.inventory.has_line_for(name));
        unlisted.try_for_each(|name| require(name, &everyone, "host", "`without`"))?;
    }
    let mut stopped = BTreeSet::new();
    for step in scenario.all_steps() {
        let host = match step {
            Step::Shell(shell) => {
                require(&shell.host, &with(&[CONTROLLER]), "host", "a shell step")
                    .map(|()| &shell.host)?
            }
            Step::Stop(host) => require(host, &hosts, "host", "`stop`").map(|()| host)?,
            _ => continue,
        };
        if stopped.contains(host) {
            return Err(Error::Usage(format!("`{step}` comes after {host} is stopped")));
        }
        stopped.extend(matches!(step, Step::Stop(_)).then_some(host));
    }
    for (name, signatures) in &scenario.errors {
        for host in signatures.iter().filter_map(|signature| signature.host.as_ref()) {
            require(
                host,
                &with(&[CONTROLLER, "localhost", "127.0.0.1"]),
                "host",
                &format!("the error `{name}`"),
            )?;
        }
    }
    let groups = surveys
        .iter()
        .flat_map(|survey| &survey.groups)
        .map(String::as_str)
        .chain(MADE_GROUPS)
        .collect();
    scenario.var_groups.iter().try_for_each(|group| require(group, &groups, "group", "`vars`"))
}
