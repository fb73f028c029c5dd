//! `respray run`.

use std::path::Path;
use std::sync::Arc;

use futures_util::{StreamExt, stream};

use super::{Context, args, exit};
use crate::error::{Context as _, Error, Result};
use crate::report::{bundle, junit, terminal};
use crate::scenario::{Expected, Scenario};
use crate::trial::{Conditions, Options, Record, Runner, Trial};

pub(super) async fn run(context: &Context, args: args::Run) -> Result<u8> {
    let expected = args.expect.clone().map(Expected::from);
    let mut scenarios = Vec::new();
    for name in &args.scenarios {
        let (scenario, bundled) = match bundle::open(Path::new(name))? {
            Some((scenario, manifest)) => (scenario, Some(manifest)),
            None => (Scenario::find(name)?, None),
        };
        if let Some(Expected::Error(name)) = &expected {
            scenario.require_error(name)?;
        }
        if scenario.expect.is_empty() && bundled.is_none() && args.refs.is_empty() && !args.worktree
        {
            return Err(Error::Usage(format!(
                "{} has no `expect` entry; say where to run it with --ref",
                scenario.name
            )));
        }
        scenarios.push((Arc::new(args.manner.apply(scenario)?), bundled));
    }
    let write_junit = |records: &[Record]| {
        let Some(path) = &args.junit else { return Ok(()) };
        std::fs::write(path, junit::render(records)).usage(format_args!("write {}", path.display()))
    };
    // Now, so that a wrong path costs no trial and an old report never stands for this run.
    write_junit(&[])?;

    let runner = context.runner_for(args.worktree).await?;
    let trials = context.unless_interrupted(trials(&runner, &scenarios, &args, expected)).await?;
    let run_one = async |(trial, conditions): &(Trial, Conditions)| {
        let progress =
            context.meter.line(&format!("{}::{}", trial.scenario.name, trial.revision.reference));
        runner.run_under(trial, conditions, &progress).await
    };
    let mut results = stream::iter(&trials).map(run_one).buffer_unordered(args.jobs.get());
    let (mut records, mut refusal) = (Vec::new(), None);
    while let Some(result) = results.next().await {
        match result {
            Ok(record) => {
                show(context, &record, args.json);
                records.push(record);
                write_junit(&records)?;
            }
            Err(error) => {
                // The others end at once, and remove their labs.
                runner.interrupt.cancel();
                refusal.get_or_insert(error);
            }
        }
    }
    if let Some(error) = refusal {
        return Err(error);
    }
    if records.len() > 1 {
        let matched = records.iter().filter(|record| record.matched).count();
        context.meter.err(&format!("{matched} of {} trials as expected", records.len()));
    }
    if args.keep {
        context.meter.err("The lab is kept: enter it with `respray shell [HOST]`, and remove it with `respray clean`.");
    }
    Ok(exit::of_trials(&records))
}

async fn trials(
    runner: &Runner,
    scenarios: &[(Arc<Scenario>, Option<bundle::Manifest>)],
    args: &args::Run,
    expected: Option<Expected>,
) -> Result<Vec<(Trial, Conditions)>> {
    let repository = &runner.repository;
    let worktree = if args.worktree { Some(repository.worktree().await?) } else { None };
    let options = Options {
        keep: args.keep,
        ansible_args: args.ansible_args.clone(),
        ..args.manner.options()
    };
    let mut trials = Vec::new();
    for (scenario, bundled) in scenarios {
        let mut conditions =
            Conditions { records_changes: true, ..args.manner.versions.conditions() };
        if let Some(bundled) = bundled.as_ref().filter(|_| conditions.kube_versions.is_empty()) {
            conditions.kube_versions.clone_from(&bundled.kube_versions);
        }
        if let Some(bundled) = bundled.as_ref().filter(|_| args.refs.is_empty() && !args.worktree) {
            let ansible_args = [bundled.ansible_args.clone(), args.ansible_args.clone()].concat();
            let trial = Trial {
                scenario: scenario.clone(),
                revision: repository.resolve(&bundled.commit).await?,
                expected: expected.clone().unwrap_or_else(|| bundled.expected.clone()),
                options: Options { ansible_args, pins: bundled.pins.clone(), ..options.clone() },
            };
            trials.push((trial, conditions));
            continue;
        }
        let mut revisions = Vec::from_iter(worktree.clone());
        let entries = scenario.expect.keys().filter(|_| args.refs.is_empty() && !args.worktree);
        for reference in args.refs.iter().chain(entries) {
            revisions.push(repository.resolve(reference).await?);
        }
        for revision in revisions {
            let expected = match &expected {
                Some(expected) => expected.clone(),
                None => repository.expectation(&scenario.expect, &revision).await?,
            };
            let (scenario, options) = (scenario.clone(), options.clone());
            trials.push((Trial { scenario, revision, expected, options }, conditions.clone()));
        }
    }
    Ok(trials)
}

/// With `json`, stdout has only that, and the text goes to stderr.
pub(super) fn show(context: &Context, record: &Record, json: bool) {
    let (label, text) = (terminal::label(record), terminal::describe(record));
    if json {
        context.meter.err(&format!("{label} {text}"));
        context.meter.out(&serde_json::json!(record).to_string());
    } else {
        let colour = if record.matched { console::Color::Green } else { console::Color::Red };
        context.meter.out(&format!("{} {text}", console::style(label).fg(colour).bold()));
    }
}
