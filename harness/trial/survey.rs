//! Having Ansible read each step's inventory, and planning the lab from that.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::steps::Performance;
use super::{StepDetails, plan};
use crate::error::{Error, Result};
use crate::kubespray::Toolchain;
use crate::scenario::{Source, Step};
use crate::topology::Topology;

impl Performance<'_> {
    /// Returns the version of each package in the playbook's toolchain.
    async fn install(&mut self, playbook: usize) -> Result<String> {
        let pinned = &self.playbooks[playbook].toolchain;
        let complaint = match self.lab().require_toolchain(pinned, self.progress).await {
            Err(Error::Commit(complaint)) => complaint,
            other => return other,
        };
        let next = pinned.past_withdrawal(&complaint).ok_or(Error::Commit(complaint))?;
        self.progress.stage("a pinned release has been withdrawn, so a patch release stands in");
        self.playbooks[playbook].toolchain = next.clone();
        self.lab().require_toolchain(&next, self.progress).await
    }

    pub async fn survey(&mut self) -> Result<()> {
        let (scenario, started) = (&self.trial.scenario, Instant::now());
        self.progress.stage("reading the inventory");
        self.open().await?;
        self.evidence.spent("open", started);
        let titled = |(index, step): (usize, &Step)| StepDetails {
            step: self.number(index),
            title: step.to_string(),
            ..StepDetails::default()
        };
        self.evidence.details.steps = scenario.all_steps().enumerate().map(titled).collect();
        self.evidence.details.worktree = self.trial.revision.is_edited();
        self.evidence.details.kube_versions.clone_from(&self.conditions.kube_versions);
        let mut installed = Vec::new();
        for at in 0..self.playbooks.len() {
            let started = Instant::now();
            installed.push(self.install(at).await?);
            self.evidence.spent("build", started);
            self.unpack(at).await?;
        }
        self.provide().await?;
        let mut shown = BTreeSet::new();
        for ((playbook, survey), requirements) in
            self.playbooks.iter_mut().zip(&self.surveys).zip(installed)
        {
            playbook.request.overrides = survey.overrides.clone();
            let details = &mut self.evidence.details.steps[playbook.index];
            details.commit = Some(playbook.revision.commit.clone());
            details.toolchain = Some(Toolchain { requirements, ..playbook.toolchain.clone() });
            (details.hosts, details.limit) = (survey.hosts.clone(), survey.limit.clone());
            details.variables = survey.variables.clone();
            for (name, value) in &survey.variables {
                let line = format!("respray sets {name}: {value}");
                if shown.insert(line.clone()) {
                    self.progress.stage(&line);
                    self.evidence.log(format!("{line}\n").as_bytes())?;
                }
            }
        }
        Ok(())
    }

    /// With a `source`, they get the variables that the real tier needs with it.
    pub async fn read_inventories(&mut self, source: Option<Source>) -> Result<()> {
        match self.plan_lab(source).await {
            Err(Error::Usage(complaint)) => Err(self.blame(complaint).await),
            other => other,
        }
    }

    async fn plan_lab(&mut self, source: Option<Source>) -> Result<()> {
        let (scenario, started) = (&self.trial.scenario, Instant::now());
        for playbook in &mut self.playbooks {
            playbook.request.source = source;
            playbook.request.kube_versions.clone_from(&self.conditions.kube_versions);
        }
        let surveys = self
            .playbooks
            .iter()
            .map(|playbook| self.lab().survey(&playbook.toolchain, &playbook.request));
        // A look-up in the inventory can wait for ever.
        let surveys = tokio::time::timeout(
            scenario.timeout.max(Duration::from_secs(60)),
            futures_util::future::try_join_all(surveys),
        );
        self.surveys = surveys.await.map_err(|_| {
            Error::Machine("cannot read the inventory within the time-out".into())
        })??;
        plan::check_names(scenario, &self.surveys)?;
        self.topology = Topology::plan(self.surveys.iter().flat_map(|survey| &survey.hosts))?;
        if let Some(objection) = self.surveys.iter().find_map(|survey| survey.objection.clone()) {
            return Err(Error::Commit(objection));
        }
        let needs = self.surveys[0].needs.as_ref().filter(|_| source == Some(Source::Packages));
        self.settings.pods_subnet = needs.and_then(|needs| needs.pods_subnet.clone());
        self.evidence.spent("open", started);
        Ok(())
    }
}
