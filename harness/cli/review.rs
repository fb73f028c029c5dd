//! `respray review`, and the record of coverage that it chooses by.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Context, UPSTREAM, args, exit};
use crate::error::{Context as _, Result};
use crate::playbooks::Outline;
use crate::progress::Progress;
use crate::report::review as show;
use crate::review::{self, Coverage, Request, Watcher};
use crate::scenario::Scenario;
use crate::text;
use crate::trial::{Record, Saved};
use crate::verdict::Outcome;

struct Console<'a> {
    context: &'a Context,
    json: bool,
}

impl Watcher for Console<'_> {
    fn progress(&self, trial: &str) -> Progress {
        self.context.meter.line(trial)
    }

    fn tried(&self, record: &Record) {
        self.context.meter.err(&format!("{}: {}", record.name(), record.verdict()));
        if self.json {
            self.context.meter.out(&serde_json::json!(record).to_string());
        }
    }
}

pub(super) async fn review(context: &Context, args: args::Review) -> Result<u8> {
    let scenarios =
        args.scenarios.iter().map(|name| Scenario::find(name)).collect::<Result<_>>()?;
    let write_markdown = |text: &str| {
        let Some(path) = &args.markdown else { return Ok(()) };
        std::fs::write(path, text).usage(format_args!("write {}", path.display()))
    };
    // Now, so that a wrong path costs no trial and an old result never stands for this one.
    write_markdown("")?;
    let runner = context.runner_for(args.worktree).await?;
    let resolve = async {
        let repository = &runner.repository;
        let revision = match &args.reference {
            Some(reference) => repository.resolve(reference).await?,
            None => repository.worktree().await?,
        };
        let base = match &args.base {
            Some(base) => repository.resolve(base).await?,
            None => repository.base_of(&revision).await?,
        };
        Ok(Request { base, revision, scenarios, jobs: args.jobs.get() })
    };
    let request = context.unless_interrupted(resolve).await?;
    if args.plan {
        let (chosen, review) = review::plan(&runner, &request).await?;
        for definition in chosen {
            context.meter.out(&text::printable(&format!(
                "# {}\n{}",
                definition.name,
                definition.to_yaml()
            )));
        }
        let files = show::describe_files(&review).replace("Did not run:", "Would not run:");
        context.meter.out(files.replace("Ran:", "Should run:").trim_end());
        return Ok(exit::OK);
    }
    let timer = context.stop_after(args.limit);
    let review = review::review(&runner, &request, &Console { context, json: args.json }).await?;
    write_markdown(&show::markdown(&review))?;
    if args.json {
        context.meter.err(&show::describe(&review));
        context.meter.out(&serde_json::json!(review).to_string());
    } else {
        context.meter.out(&show::describe(&review));
    }
    Ok(match review.regressions.is_empty() {
        false => exit::MISMATCH,
        true if review.stopped && !timer.is_finished() => exit::INTERRUPTED,
        true if review.is_whole() => exit::OK,
        true => exit::INCONCLUSIVE,
    })
}

/// Of several successes of one scenario, the one in the first of `runs` counts.
pub(super) async fn coverage(context: &Context, runs: &[PathBuf]) -> Result<u8> {
    let runner = context.runner(UPSTREAM).await?;
    let mut by_commit: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut names = std::collections::BTreeSet::new();
    for folder in runs {
        for saved in Saved::all_in(folder)? {
            if saved.record.outcome == Outcome::Success
                && names.insert(saved.record.scenario.clone())
            {
                by_commit.entry(saved.record.commit.clone()).or_default().push(saved);
            }
        }
    }
    let mut coverage = Coverage::built_in();
    for (commit, trials) in by_commit {
        let tree = runner.repository.tree(&runner.repository.resolve(&commit).await?).await?;
        let outline = Outline::new(&tree);
        trials.iter().try_for_each(|saved| coverage.add(saved, &outline))?;
    }
    context.meter.out(&format!("{:#}", serde_json::json!(coverage)));
    Ok(exit::OK)
}
