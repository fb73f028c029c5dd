//! Running the trials of a search, each scenario once at each commit.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use super::Watcher;
use crate::cache;
use crate::error::{Error, Result};
use crate::kubespray::Revision;
use crate::scenario::{Definition, Expected};
use crate::trial::{Options, Record, Runner, Trial};
use crate::verdict::Cause;

pub(super) struct Trials<'a> {
    runner: &'a Runner,
    watcher: &'a dyn Watcher,
    records: RefCell<HashMap<String, Option<Record>>>,
    pub count: Cell<usize>,
}

fn key(definition: &Definition, revision: &Revision, options: &Options) -> String {
    cache::key(&(definition, &revision.commit, options.stock, options.fresh))
}

impl<'a> Trials<'a> {
    pub fn new(runner: &'a Runner, watcher: &'a dyn Watcher) -> Self {
        Self { runner, watcher, records: RefCell::default(), count: Cell::new(0) }
    }

    /// What `run` has given, if it has run.
    pub fn known(
        &self,
        definition: &Definition,
        revision: &Revision,
        options: &Options,
    ) -> Option<Option<Record>> {
        self.records.borrow().get(&key(definition, revision, options)).cloned()
    }

    /// As `run_valid`, and `None` if respray or Ansible refuses the scenario.
    pub async fn run(
        &self,
        definition: &Definition,
        revision: &Revision,
        options: &Options,
        expected: &Expected,
    ) -> Result<Option<Record>> {
        match self.known(definition, revision, options) {
            Some(known) => Ok(known),
            None => match self.run_valid(definition, revision, options, expected).await {
                Err(Error::Usage(_)) => {
                    self.records.borrow_mut().insert(key(definition, revision, options), None);
                    Ok(None)
                }
                other => other.map(Some),
            },
        }
    }

    /// A lab that breaks twice in a row ends the search, since no later trial would say anything.
    pub async fn run_valid(
        &self,
        definition: &Definition,
        revision: &Revision,
        options: &Options,
        expected: &Expected,
    ) -> Result<Record> {
        if let Some(Some(known)) = self.known(definition, revision, options) {
            return Ok(known);
        }
        let trial = Trial {
            scenario: Arc::new(definition.check()?),
            revision: revision.clone(),
            expected: expected.clone(),
            options: options.clone(),
        };
        let attempt = async || {
            self.count.set(self.count.get() + 1);
            let number = self.count.get();
            let record = self.runner.run(&trial, &self.watcher.progress(number)).await?;
            self.watcher.tried(number, super::Size::of(definition), &record);
            match &record.cause {
                Some(cause @ (Cause::Machine { .. } | Cause::ContainerLost { .. })) => {
                    Err(cause.to_error())
                }
                _ => Ok(record),
            }
        };
        let record = match attempt().await {
            Err(Error::Machine(_)) => attempt().await?,
            other => other?,
        };
        self.records.borrow_mut().insert(key(definition, revision, options), Some(record.clone()));
        Ok(record)
    }
}
