//! A review's result, for the terminal and for a pull request.

use std::fmt::Write;

use super::markdown::{block, inline};
use super::{changes, public, vouching};
use crate::review::{Pair, Review, Verdict};
use crate::text;
use crate::trial::{Record, Saved};

/// A pull request's comment has room for about this much of each comparison.
const DIFFERENCE_CHARS: usize = 8000;

fn headline(review: &Review) -> String {
    let (ran, files) = (review.covered.len(), review.covered.len() + review.uncovered.len());
    let extent = format!("{ran} of {} ran", text::count(files, "changed file"));
    match review.regressions.len() {
        0 if files == 0 && review.pairs().next().is_none() => {
            "The change has nothing to run.".into()
        }
        0 if review.is_whole() => format!("No regression, and all that can run did: {extent}."),
        0 if review.stopped => format!("No regression so far, but it was stopped: {extent}."),
        0 => format!("No regression was seen, but not all was tried: {extent}."),
        count => format!("{}: {extent}.", text::count(count, "regression")),
    }
}

fn commits(review: &Review) -> String {
    let dirty = if review.dirty { " with uncommitted edits" } else { "" };
    format!("{:.9}{dirty} against {:.9}", review.commit, review.base)
}

fn verdict(pair: &Pair) -> &'static str {
    match pair.verdict {
        Verdict::BothPass => "passes at both commits",
        Verdict::Regression => "REGRESSION",
        Verdict::Fixed => "fixed",
        Verdict::BothFail => "fails at both commits",
        Verdict::Unknown => "no verdict",
    }
}

/// Why a trial did not pass, with no secret in it.
fn cause(record: &Record) -> String {
    let lines = |record: &Record| {
        let failure = record.failure.iter().flat_map(|failure| {
            let place = [&failure.task, &failure.source, &failure.host].map(Option::as_deref);
            [
                Vec::from_iter(place.into_iter().flatten()).join(", "),
                text::abridge(failure.message.trim(), 1500),
            ]
        });
        let causes = vouching::causes(record)
            .into_iter()
            .map(|(name, text)| format!("{name}: {}", text::abridge(&text, 1000)));
        Vec::from_iter(record.reason.clone().into_iter().chain(failure).chain(causes))
    };
    public::show_record(record, lines).join("\n")
}

/// What there is to say of a pair beyond its verdict.
fn details(pair: &Pair) -> String {
    let sides = [("at the base", &pair.at_base), ("with the change", &pair.with_change)];
    let shown = sides.into_iter().skip(usize::from(pair.verdict == Verdict::BothFail));
    let failed = shown.filter(|(_, record)| !record.matched);
    let causes = failed.map(|(side, record)| format!("{side}: {}", cause(record)));
    Vec::from_iter(causes.chain(pair.doubt.clone())).join("\n")
}

/// How the clusters differ, if both were built whole.
fn differences(pair: &Pair, with_diffs: bool) -> Option<String> {
    let [one, other] =
        [&pair.at_base, &pair.with_change].map(|record| Saved::open(&record.dir).ok());
    let compare = || changes::between(&one?, &other?).ok()?;
    let section = (pair.verdict == Verdict::BothPass).then(compare)??;
    Some(changes::describe(&[section], with_diffs))
}

/// Each changed file by what became of it, as a heading and its lines.
fn files(review: &Review, quote: fn(&str) -> String) -> Vec<(&'static str, Vec<String>)> {
    let with_gaps = |paths: &[String]| {
        let line = |path: &String| {
            let gaps = review
                .gaps
                .get(path)
                .map(|gaps| format!(" (not run: {})", quote(&gaps.join("; "))));
            quote(path) + &gaps.unwrap_or_default()
        };
        paths.iter().map(line).collect()
    };
    let inert = review.inert.iter().map(|(path, why)| format!("{} ({why})", quote(path)));
    let all = [
        ("Did not run", with_gaps(&review.uncovered)),
        ("Ran", with_gaps(&review.covered)),
        ("Nothing to run", inert.collect()),
        ("Notes", review.notes.clone()),
    ];
    all.into_iter().filter(|(_, lines): &(_, Vec<_>)| !lines.is_empty()).collect()
}

pub(crate) fn describe_files(review: &Review) -> String {
    let list = |(heading, lines): (_, Vec<_>)| format!("{heading}:\n  {}\n", lines.join("\n  "));
    text::printable(&String::from_iter(files(review, str::to_owned).into_iter().map(list)))
}

pub(crate) fn describe(review: &Review) -> String {
    let mut out = String::new();
    for pair in review.pairs() {
        let _ = writeln!(out, "{}: {}", pair.scenario, verdict(pair));
        let names = differences(pair, false).map(|text| text::abridge(&text, 3000));
        let file = pair.file.iter().map(|file| format!("saved as {}", file.display()));
        for part in [details(pair)].into_iter().chain(names).chain(file) {
            part.lines().for_each(|line| out.extend(["  ", line, "\n"]));
        }
    }
    text::printable(&format!(
        "{out}{}{} ({})",
        describe_files(review),
        headline(review),
        commits(review)
    ))
}

pub(crate) fn markdown(review: &Review) -> String {
    let mut out = format!("**{}**\n\nrespray compared {}.\n", headline(review), commits(review));
    for pair in review.pairs() {
        let _ = write!(out, "\n### {}: {}\n", inline(&pair.scenario), verdict(pair));
        let scenario = pair.file.as_ref().and_then(|_| {
            let saved = Saved::open(&pair.with_change.dir).ok()?;
            Some(public::Public::new(&saved, &[]).ok()?.scenario.text)
        });
        let folded = [
            ("The scenario", "yaml", scenario),
            ("How the clusters differ", "text", differences(pair, true)),
            ("What was real", "text", Some(vouching::as_text(&pair.with_change))),
        ];
        if !details(pair).is_empty() {
            let _ = write!(out, "\n{}\n", block("text", &details(pair)));
        }
        for (summary, language, text) in folded {
            let Some(text) = text.filter(|text| !text.is_empty()) else { continue };
            let text = block(language, &text::shorten(&text, DIFFERENCE_CHARS));
            let _ =
                write!(out, "\n<details><summary>{summary}</summary>\n\n{text}\n\n</details>\n");
        }
    }
    for (heading, lines) in files(review, inline) {
        let _ = write!(out, "\n### {heading}\n\n- {}\n", lines.join("\n- "));
    }
    text::shorten(&out, super::markdown::MAX_CHARS - 1)
}
