//! From a scenario to the commit that broke it, or that fixed it.

mod driver;
mod hints;
mod judge;
pub mod search;
mod shorten;
mod trials;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::cache;
use crate::error::Result;
use crate::kubespray::Summary;
use crate::progress::Progress;
use crate::scenario::Scenario;
use crate::trial::{Options, Record, Runner};
use driver::Driver;
use trials::Trials;

pub use crate::released::bisect;
pub use judge::{Judgement, choose_error, judge};

/// In the folder of each trial that proves the answer.
pub(crate) const FILE: &str = "bisect.json";

pub struct Request {
    pub scenario: Arc<Scenario>,
    pub good: String,
    pub bad: String,
    pub error: String,
    pub jobs: usize,
    /// With `fresh`, no kept result is used either.
    pub options: Options,
}

/// Whoever shows the search as it goes.
pub trait Watcher {
    fn progress(&self, reference: &str) -> Progress;
    fn judged(&self, record: &Record, judgement: Judgement, full: bool);
    fn note(&self, text: &str);
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// `None` if skips leave several candidates, or if the failure is flaky.
    pub commit: Option<String>,
    pub candidates: Vec<String>,
    pub trials: usize,
    pub seconds: f64,
    /// The commit ended the error. Otherwise it brought it.
    pub fix: bool,
    pub error: String,
    /// One for each candidate, unless the failure is flaky.
    pub summaries: Vec<Summary>,
    /// The full trials of the commit's parents, then that of the commit. If the failure is flaky,
    /// two trials of one commit that disagree.
    pub proof: Vec<Record>,
    /// One commit gave different results, so every commit between the ends is a candidate.
    #[serde(default)]
    pub flaky: bool,
}

/// Why the ends that were given cannot be searched.
pub(crate) enum Refusal {
    /// These trials of the good end and the bad one are not a success and `error`.
    WrongEnds { error: String, ends: Vec<Record> },
    /// `commit` is an ancestor of the end `older`, and acts like the end `newer`.
    ChangeIsOlder { commit: String, older: String, newer: String },
}

/// A bug may show only in some runs, so a commit is good after `repeat` successes.
pub(crate) async fn find_commit(
    runner: &Runner,
    request: &Request,
    repeat: NonZeroUsize,
    watcher: &dyn Watcher,
) -> Result<Result<Answer, Refusal>> {
    let started = Instant::now();
    let (count, is_scenario_sound) = Default::default();
    let trials =
        Trials { runner, request, repeat: repeat.get(), watcher, count, is_scenario_sound };
    let driver = Driver { trials, request };
    let mut answer = match driver.answer().await? {
        Ok(answer) => answer,
        refusal => return Ok(refusal),
    };
    answer.trials = driver.trials.count.load(Ordering::Relaxed);
    answer.seconds = (started.elapsed().as_secs_f64() * 10.0).round() / 10.0;
    let json = serde_json::json!(answer).to_string();
    std::fs::create_dir_all(&runner.folder).ok();
    let folders = answer.proof.iter().map(|record| &record.dir).filter(|folder| folder.is_dir());
    for folder in folders.chain([&runner.folder]) {
        cache::write_whole(&folder.join(FILE), json.as_bytes())?;
    }
    Ok(Ok(answer))
}
