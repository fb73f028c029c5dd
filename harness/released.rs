//! What version 0.1.0 made public and respray itself no longer uses.
//!
//! Each item is a thin wrapper, and its old module re-exports it under its old path.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use crate::ansible::{Recap, TaskResult, Versions};
use crate::bisect::{self, Answer, Request, Watcher};
use crate::error::Result;
use crate::messages::Message;
use crate::report::terminal;
use crate::trial::Runner;
use crate::verdict::{Cause, Failure, StepEnd, StepJudge};

#[doc(hidden)]
#[deprecated = "read `respray::Event`s through `respray::run_with`"]
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    Start(Versions),
    Loaded,
    Task { name: String },
    Result(TaskResult),
    Error { message: String },
    Broken { reason: String },
    Until,
    Recap { hosts: Recap },
}

#[doc(hidden)]
#[deprecated = "read a `respray::Record`"]
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Passed { partial: bool },
    Failed(Vec<Failure>),
    Inconclusive(String),
}

#[doc(hidden)]
#[deprecated = "read a `respray::Record`"]
#[derive(Default)]
pub struct Observer {
    pub(crate) judge: StepJudge,
    reason: Option<String>,
}

impl Observer {
    pub fn new(step: Option<usize>, until: Option<String>, stopped: BTreeSet<String>) -> Self {
        Self { judge: StepJudge::new(step, until, stopped), reason: None }
    }

    pub fn see(&mut self, event: &Event) {
        let judge = &mut self.judge;
        match event.clone() {
            Event::Start(_) | Event::Task { .. } => {}
            Event::Loaded => judge.see(&Message::Loaded),
            Event::Result(result) => judge.see(&Message::Result(result)),
            Event::Error { message } => judge.see(&Message::Error { message }),
            Event::Broken { reason } => judge.give_up(Cause::UnsupportedCommit { detail: reason }),
            Event::Until => judge.see(&Message::Until),
            Event::Recap { hosts } => judge.see(&Message::Recap { hosts }),
        }
        self.reason = judge.cause().map(Cause::to_string);
    }

    pub fn hopeless(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    pub fn end(self, status: i64) -> Ending {
        match self.judge.end(status) {
            Ok(StepEnd::Passed { partial }) => Ending::Passed { partial },
            Ok(StepEnd::Failed(failures)) => Ending::Failed(failures),
            Err(cause) => Ending::Inconclusive(cause.to_string()),
        }
    }
}

#[doc(hidden)]
#[deprecated = "run `respray bisect --json`"]
pub async fn bisect(
    runner: &Runner,
    request: &Request,
    watcher: &dyn Watcher,
) -> Result<Result<Answer, String>> {
    let answer = bisect::find_commit(runner, request, NonZeroUsize::MIN, watcher).await?;
    Ok(answer.map_err(|refusal| terminal::describe_refusal(&refusal)))
}
