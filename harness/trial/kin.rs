//! Using a checkpoint that was built from another tree, where `setup` saw none of the differences.

use std::ops::Range;

use super::Event;
use super::key::Milestone;
use super::steps::Steps;
use super::stop::Result;
use crate::lab::checkpoint::{Checkpoint, Store};
use crate::messages::ReadingAnswer;
use crate::scenario::{CONTROLLER, Step};

/// Each costs a fraction of a second.
const MOST_TRIED: usize = 12;

impl Steps<'_, '_> {
    /// What these steps of `setup`, which have just run and end with a playbook, saw of the trees.
    pub async fn reading(&self, steps: Range<usize>) -> Result<ReadingAnswer> {
        let playbook = self.plan.before(steps.end).last().expect("the last step is one");
        let is_local = |step: &Step| matches!(step, Step::Shell(shell) if shell.host == CONTROLLER);
        let why = if self.job.trial.scenario.setup[steps].iter().any(is_local) {
            "it has a shell step on the controller"
        } else if playbook.request.collection {
            "a collection is built from every file"
        } else if !playbook.request.notes_reads {
            "stock Ansible is not watched"
        } else {
            return Ok(self.lab.reading(&playbook.toolchain, &playbook.request).await?);
        };
        Ok(ReadingAnswer::Unknown(why.into()))
    }

    /// Must come before the first boot, while the trees are as git has them.
    pub async fn borrow(&self, store: &Store, milestone: &Milestone) -> Result<Option<Checkpoint>> {
        let mut first_reason = None;
        for key in store.keys(&milestone.kin).iter().take(MOST_TRIED) {
            let claim = store.claim(key).await?;
            let Some(readings) = claim.readings() else { continue };
            match self.difference(&readings).await? {
                Some(reason) => first_reason = first_reason.or(Some(reason)),
                None => {
                    if let Some(found) = claim.open() {
                        return Ok(Some(found));
                    }
                }
            }
        }
        if let Some(reason) = &first_reason {
            self.job.events.send(Event::CheckpointRefused(reason));
        }
        Ok(None)
    }

    /// Why `setup` might go otherwise with this trial's trees.
    async fn difference(&self, readings: &[ReadingAnswer]) -> Result<Option<String>> {
        for (reading, playbook) in readings.iter().zip(&self.plan.playbooks) {
            let reading = match reading {
                ReadingAnswer::Known(reading) => reading,
                ReadingAnswer::Unknown(why) => {
                    return Ok(Some(format!("setup may read any file, since {why}")));
                }
            };
            if let Some(path) = self.lab.first_change(&playbook.toolchain, reading).await? {
                let within = path.split_once(&format!("{}/", playbook.request.tree));
                let path = within.map_or("the tree's top folder", |(_, path)| path);
                return Ok(Some(format!("setup looks at {path}, which differs")));
            }
        }
        Ok(None)
    }
}
