//! Having Ansible read each step's inventory, and planning the lab from that.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;

use super::job::Job;
use super::open_lab::OpenLab;
use super::plan::{self, Plan, Playbook};
use super::stop::{Result, Stop};
use super::{Event, Phase, StepDetails, blame, limits, supply};
use crate::error::Error;
use crate::kubespray::Toolchain;
use crate::lab::Lab;
use crate::messages::{LabSettings, Survey};
use crate::scenario::{Scenario, Source, Tier};
use crate::topology::Topology;
use crate::verdict::Cause;

pub(super) async fn plan(
    job: Job<'_>,
    lab: &mut OpenLab<'_>,
    playbooks: Vec<Playbook>,
) -> Result<Plan> {
    let started = Instant::now();
    for warning in job.trial.scenario.warnings() {
        job.events.send(Event::Warning(&warning));
    }
    job.events.send(Event::Phase(Phase::ReadingInventory));
    lab.open().await?;
    job.events.spent("open", started);
    let (surveys, topology, settings) = Default::default();
    let mut plan = Plan { playbooks, surveys, topology, settings };
    let mut installed = Vec::new();
    for playbook in &mut plan.playbooks {
        let started = Instant::now();
        installed.push(install(job, lab, &mut playbook.toolchain).await?);
        job.events.spent("build", started);
        lab.require_tree(playbook).await?;
    }
    match job.trial.scenario.kubernetes {
        Tier::Simulated => read_inventories(job, lab, &mut plan, job.conditions.source).await?,
        Tier::Real => supply::real_tier(job, lab, &mut plan).await?,
    }
    limits::announce(job, &plan)?;
    supply::programs(job, lab, &mut plan).await?;
    announce(job, &plan, installed);
    Ok(plan)
}

/// Returns the version of each package in the toolchain.
async fn install(job: Job<'_>, lab: &Lab<'_>, toolchain: &mut Toolchain) -> Result<String> {
    let progress = &job.events.for_builds();
    let mut installed = lab.require_toolchain(toolchain, progress).await;
    if let Err(Error::Commit(complaint)) = &installed
        && let Some(next) = toolchain.past_withdrawal(complaint)
    {
        job.events.send(Event::ReleaseWithdrawn);
        *toolchain = next;
        installed = lab.require_toolchain(toolchain, progress).await;
    }
    installed.map_err(Stop::as_cause(|detail| Cause::Toolchain { detail }))
}

/// `installed` has each playbook's packages.
fn announce(job: Job, plan: &Plan, installed: Vec<String>) {
    let (steps, mut said) = (Vec::from_iter(job.trial.scenario.all_steps()), BTreeSet::new());
    let playbooks = plan.playbooks.iter().zip(&plan.surveys).zip(installed);
    for ((playbook, survey), requirements) in playbooks {
        let step = &StepDetails {
            step: job.trial.number(playbook.index),
            title: steps[playbook.index].to_string(),
            commit: Some(playbook.revision.commit.clone()),
            toolchain: Some(Toolchain { requirements, ..playbook.toolchain.clone() }),
            hosts: survey.hosts.clone(),
            limit: survey.limit.clone(),
            variables: survey.variables.clone(),
            ..StepDetails::default()
        };
        job.events.send(Event::Planned { index: playbook.index, step });
        for (name, value) in &survey.variables {
            if said.insert((name, value.to_string())) {
                job.events.send(Event::VariableSet { name, value });
            }
        }
    }
}

/// With a `source`, the inventories get the variables that the real tier needs with it.
pub(super) async fn read_inventories(
    job: Job<'_>,
    lab: &Lab<'_>,
    plan: &mut Plan,
    source: Option<Source>,
) -> Result<()> {
    let (scenario, started) = (&job.trial.scenario, Instant::now());
    for Playbook { request, .. } in &mut plan.playbooks {
        (request.source, request.overrides) = (source, String::new());
        request.kube_versions.clone_from(&job.conditions.kube_versions);
    }
    let surveys = plan.playbooks.iter().map(|one| lab.survey(&one.toolchain, &one.request));
    (plan.surveys, plan.topology) = match read(scenario, surveys).await {
        Err(Stop::Usage(complaint)) => {
            return Err(blame::blame(scenario, lab, &plan.playbooks, complaint).await);
        }
        other => other?,
    };
    if let Some(detail) = plan.surveys.iter().find_map(|survey| survey.objection.clone()) {
        return Err(Cause::UnsupportedSetting { detail }.into());
    }
    for (playbook, survey) in plan.playbooks.iter_mut().zip(&plan.surveys) {
        playbook.request.overrides.clone_from(&survey.overrides);
    }
    let needs = plan.surveys[0].needs.as_ref().filter(|_| source == Some(Source::Packages));
    plan.settings = LabSettings {
        pods_subnet: needs.and_then(|needs| needs.pods_subnet.clone()),
        cluster_subnets: plan.surveys.iter().flat_map(|one| one.wants.subnets.clone()).collect(),
        feature_gates: plan
            .surveys
            .iter()
            .flat_map(|one| one.wants.feature_gates.clone())
            .collect(),
        sources: plan.surveys.iter().map(|one| one.wants.sources.clone()).collect(),
        asks_upstream: supply::sources(job)?.contains(&Source::Upstream),
        ..LabSettings::default()
    };
    job.events.spent("open", started);
    Ok(())
}

/// Waits for the surveys, and checks that a lab can be made of them.
pub(super) async fn read(
    scenario: &Scenario,
    surveys: impl Iterator<Item = impl Future<Output = crate::Result<Survey>>>,
) -> Result<(Vec<Survey>, Topology)> {
    // A look-up in the inventory can wait for ever.
    let limit = scenario.timeout.max(Duration::from_secs(60));
    let surveys = tokio::time::timeout(limit, try_join_all(surveys)).await;
    let surveys = surveys.map_err(|_| Cause::InventoryTimeOut)??;
    plan::check_names(scenario, &surveys)?;
    let hosts = surveys.iter().flat_map(|survey| &survey.hosts);
    let urls = surveys.iter().flat_map(|survey| survey.wants.sources.urls());
    let topology = Topology::plan_with_servers(hosts, urls)?;
    Ok((surveys, topology))
}
