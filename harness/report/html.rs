//! Trials as one page with no outside files. The page's script draws the data as text nodes only.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::{comparison, terminal};
use crate::bisect::Answer;
use crate::error::Result;
use crate::privacy::Secrets;
use crate::text;
use crate::trial::{Logged, Saved};
use crate::verdict::Outcome;

/// Each task once, as `[step, name, seconds, {host: [status, message]}]`.
fn timeline(events: &[Logged]) -> Vec<Value> {
    let mut rows: Vec<Value> = Vec::new();
    for Logged { step, result, at } in events {
        let continues = |row: &Value| {
            row[0] == json!(step)
                && row[1] == result.task.as_str()
                && row[3].get(&result.host).is_none()
        };
        if !rows.last().is_some_and(continues) {
            rows.push(json!([step, result.task, at, {}]));
        }
        let last = rows.len() - 1;
        rows[last][3][&result.host] = json!([result.status, text::shorten(&result.message, 2000)]);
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

fn redact(value: &mut Value, secrets: &mut Secrets) {
    match value {
        // A status or a host's name is too short to hold a secret, and there are many thousands.
        Value::String(text) if text.len() > 11 => *text = secrets.replace(&text::printable(text)),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, secrets)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact(field, secrets)),
        _ => {}
    }
}

/// Returns the page, and what was replaced in it.
pub fn render(all: &[Saved], bisect: Option<&Answer>) -> Result<(String, Vec<String>)> {
    let (mut trials, mut replaced) = (Vec::new(), IndexSet::new());
    for saved in all {
        let (record, scenario, events) = (&saved.record, saved.scenario()?, saved.events()?);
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
            "known": expected, "signatures": signatures.collect::<Vec<_>>(), "source": saved.details.task_source,
            "steps": saved.details.steps, "timeline": timeline(&events), "parting": parting(saved, &events, all)?,
        });
        let mut secrets = Secrets::of(&scenario);
        redact(&mut trial, &mut secrets);
        replaced.extend(secrets.replaced);
        trials.push(trial);
    }
    // With no `<` in it, nothing in the data can end its script element.
    let data = json!({"trials": trials, "bisect": bisect.map(terminal::bisect_finding)})
        .to_string()
        .replace('<', "\\u003c");
    let page = include_str!("page/page.html")
        .replace("/*STYLE*/", include_str!("page/page.css"))
        .replace("/*SCRIPT*/", include_str!("page/page.js"));
    Ok((page.replacen("/*DATA*/", &data, 1), replaced.into_iter().collect()))
}
