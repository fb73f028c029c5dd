//! Trials as one page with no outside files. The page's script draws the data as text nodes only.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::public::Public;
use super::{changes, comparison, terminal, vouching};
use crate::bisect::Answer;
use crate::error::Result;
use crate::privacy::Secrets;
use crate::text;
use crate::trial::{Details, Logged, Saved, StepDetails};
use crate::verdict::Outcome;

const JOURNAL_LINES: usize = 150;

/// Each task once, as `[step, name, seconds, {host: [status, message]}, source]`.
fn timeline(events: &[Logged], secrets: &mut Secrets) -> Vec<Value> {
    let mut rows: Vec<Value> = Vec::new();
    for Logged { step, result, at } in events {
        let continues = |row: &Value| {
            row[0] == json!(step)
                && row[1] == result.task.as_str()
                && row[3].get(&result.host).is_none()
        };
        if !rows.last().is_some_and(continues) {
            rows.push(json!([step, result.task, at, {}, result.source]));
        }
        let last = rows.len() - 1;
        // A secret that is cut in two would not be found, so they go first.
        let message = match result.message.as_str() {
            "" => String::new(),
            message => text::shorten(&secrets.text(&text::printable(message)), 2000),
        };
        rows[last][3][&result.host] = json!([result.status, message]);
    }
    rows
}

/// Where a failed trial first leaves the path of a successful one of the same scenario.
fn parting(saved: &Saved, events: &[Logged], all: &[Saved]) -> Result<Value> {
    let passed = all.iter().find(|other| {
        other.record.scenario == saved.record.scenario && other.record.outcome == Outcome::Success
    });
    let (Some(passed), Some(_)) = (passed, &saved.record.failure) else { return Ok(Value::Null) };
    let (bad, good) =
        (comparison::without_skips(events), comparison::without_skips(&passed.events()?));
    let time = |pair: &[Option<&Logged>; 2]| pair[0].map_or(f64::MAX, |event| event.at);
    let first =
        comparison::partings(&bad, &good).into_iter().min_by(|a, b| time(a).total_cmp(&time(b)));
    Ok(first.map_or(
        Value::Null,
        |[here, there]| json!({"other": passed.record.reference, "here": here, "there": there}),
    ))
}

/// What became of each step: it ran, a checkpoint stood in for it, or it never ran.
fn fates(saved: &Saved, events: &[Logged]) -> Vec<&'static str> {
    let (steps, Details { last_begun, checkpoint, .. }) = (&saved.details.steps, &saved.details);
    // An older folder does not say how far the trial came, so its results must.
    let seen =
        events.last().and_then(|event| steps.iter().rposition(|step| step.step == event.step));
    let last = if saved.record.outcome == Outcome::Success {
        Some(steps.len())
    } else {
        last_begun.or(seen)
    };
    let fate = |(at, step): (usize, &StepDetails)| match last {
        Some(last) if at > last => "never ran",
        None => "never ran",
        _ if *checkpoint && step.step.is_none() && step.recap.is_none() => "from a checkpoint",
        _ => "ran",
    };
    steps.iter().enumerate().map(fate).collect()
}

/// How the cluster differs from that of the scenario's first trial, if this is a later one.
fn differences(saved: &Saved, all: &[Saved]) -> Result<Option<changes::Section>> {
    match all.iter().find(|other| other.record.scenario == saved.record.scenario) {
        Some(first) if first.folder != saved.folder => changes::between(first, saved),
        _ => Ok(None),
    }
}

/// A node's files are not the scenario's, so what is wrong with them does not cost the whole page.
fn sections(saved: &Saved, all: &[Saved]) -> Vec<changes::Section> {
    let read = || -> Result<_> {
        let of_steps = changes::of_steps(saved)?.into_iter().flatten();
        Ok(differences(saved, all)?.into_iter().chain(of_steps).collect())
    };
    read().unwrap_or_else(|_| {
        let unrecorded = vec!["the changes, and `respray changes` says why".into()];
        vec![changes::Section { title: "Left out".into(), hosts: Vec::new(), unrecorded }]
    })
}

/// Returns the page, and what was replaced in it.
pub fn render(all: &[Saved], bisect: Option<&Answer>) -> Result<(String, Vec<String>)> {
    let (mut trials, mut all_secrets) = (Vec::new(), Vec::new());
    let mut bisect = json!(bisect.map(terminal::bisect_finding));
    for saved in all {
        let events = saved.events()?;
        let host = saved.record.failure.as_ref().and_then(|failure| failure.host.as_deref());
        let journal = host.and_then(|host| saved.journal(host, JOURNAL_LINES));
        let messages = events.iter().map(|event| event.result.message.as_str());
        let messages: IndexSet<_> = messages.chain(journal.as_deref()).collect();
        let Public { saved: clean, scenario, mut secrets } =
            Public::new(saved, &Vec::from_iter(messages))?;
        let record = &clean.record;
        let expected = record
            .nearest
            .as_ref()
            .map(|nearest| nearest.error.clone())
            .or(record.error.clone())
            .unwrap_or(record.expected.to_string());
        let signatures = scenario.errors.get(&expected).into_iter().flatten().map(|one| {
            json!({"task": one.task, "host": one.host, "message": one.message, "regex": one.regex.as_ref().map(regex::Regex::as_str), "step": one.step})
        });
        let mut trial = json!({
            "scenario": record.scenario, "ref": record.reference, "commit": record.commit, "title": scenario.title,
            "label": terminal::label(record), "verdict": record.verdict(), "headline": terminal::headline(record),
            "how": terminal::manner(record), "reason": record.reason, "failure": record.failure, "nearest": record.nearest,
            "parts": vouching::as_text(record), "causes": vouching::causes(record),
            "known": expected, "signatures": signatures.collect::<Vec<_>>(), "source": clean.details.task_source,
            "fates": fates(saved, &events), "journal": journal.as_deref().map(text::printable),
            "steps": clean.details.steps, "timeline": timeline(&events, &mut secrets), "parting": parting(saved, &events, all)?,
        });
        trial["changes"] = json!(sections(saved, all));
        secrets.json(&mut trial);
        secrets.json(&mut bisect);
        all_secrets.push(secrets);
        trials.push(trial);
    }
    // With no `<` in it, nothing in the data can end its script element.
    let data = json!({"trials": trials, "bisect": bisect}).to_string().replace('<', "\\u003c");
    all_secrets.iter().try_for_each(|secrets| secrets.check(&data))?;
    let replaced: IndexSet<_> = all_secrets.iter().flat_map(Secrets::replaced).collect();
    let page = include_str!("page/page.html")
        .replace("/*STYLE*/", include_str!("page/page.css"))
        .replace("/*SCRIPT*/", include_str!("page/page.js"));
    Ok((page.replacen("/*DATA*/", &data, 1), replaced.into_iter().collect()))
}
