//! What a trial's steps changed, and how two trials' clusters differ, with no secret in either.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Serialize;

use super::public::Public;
use crate::changes::{self, Change, Kind, StepChanges};
use crate::error::Result;
use crate::privacy::Secrets;
use crate::text;
use crate::trial::Saved;

/// One step, or the comparison of two trials.
#[derive(Serialize)]
pub(crate) struct Section {
    pub title: String,
    /// Those outside the limit come first, and the cluster's objects last.
    pub hosts: Vec<HostChanges>,
    pub unrecorded: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct HostChanges {
    /// `None` for the cluster's objects.
    pub host: Option<String>,
    pub outside_limit: bool,
    pub changes: Vec<Shown>,
}

#[derive(Serialize)]
pub(crate) struct Shown {
    pub kind: Kind,
    pub name: String,
    /// Such as `restarted`, or `1.2 to 1.3`.
    pub how: String,
    pub diff: String,
}

fn show(change: Change) -> Shown {
    let Change { kind, name, before, after, .. } = change;
    let is_unit = matches!(kind, Kind::Service | Kind::StaticPod);
    let how = match (&before, &after) {
        (None, _) if is_unit => "started".into(),
        (_, None) if is_unit => "stopped".into(),
        _ if is_unit => "restarted".into(),
        (None, Some(version)) if kind == Kind::Package => format!("installed, {version}"),
        (Some(old), Some(new)) if kind == Kind::Package => format!("{old} to {new}"),
        (None, _) => "added".into(),
        (_, None) => "removed".into(),
        _ if before == after => "changed, in keys or times only".into(),
        _ => "changed".into(),
    };
    let mut diff = String::new();
    if let Some(after) = after.filter(|_| matches!(kind, Kind::File | Kind::Object)) {
        let lines = similar::TextDiff::from_lines(before.as_deref().unwrap_or(""), &after);
        diff = lines.unified_diff().context_radius(2).missing_newline_hint(false).to_string();
    }
    Shown { kind, name, how, diff }
}

/// `changes` are folded, and `in_limit` is `None` if there was no limit.
fn section(title: String, found: StepChanges, in_limit: Option<BTreeSet<&str>>) -> Section {
    let mut hosts: Vec<HostChanges> = Vec::new();
    for change in found.changes {
        if hosts.last().is_none_or(|last| last.host != change.host) {
            let host = change.host.clone();
            let outside_limit = in_limit
                .as_ref()
                .zip(host.as_deref())
                .is_some_and(|(all, host)| !all.contains(host));
            hosts.push(HostChanges { host, outside_limit, changes: Vec::new() });
        }
        let last = hosts.len() - 1;
        hosts[last].changes.push(show(change));
    }
    hosts.sort_by_key(|one| (!one.outside_limit, one.host.is_none()));
    Section { title, hosts, unrecorded: found.unrecorded }
}

/// The secrets go from both sides before the diff is made, which could cut one in two.
fn clean(changes: &mut [Change], secrets: &mut Secrets) {
    for Change { name, before, after, .. } in changes {
        for text in [Some(name), before.as_mut(), after.as_mut()].into_iter().flatten() {
            *text = secrets.text(&text::printable(text));
        }
    }
}

fn secrets_of<'a>(saved: &Saved, changes: impl Iterator<Item = &'a Change>) -> Result<Secrets> {
    let texts = changes.flat_map(|change| [&change.before, &change.after]).flatten();
    let texts: BTreeSet<_> = texts.map(String::as_str).collect();
    Ok(Public::new(saved, &Vec::from_iter(texts))?.secrets)
}

fn checked(sections: Vec<Section>, secrets: &Secrets) -> Result<Vec<Section>> {
    secrets.check(&describe(&sections, true)).map(|()| sections)
}

/// One for each step that has run. `None` if the trial recorded no changes.
pub(crate) fn of_steps(saved: &Saved) -> Result<Option<Vec<Section>>> {
    let Some(mut steps) = saved.changes()? else { return Ok(None) };
    for step in &mut steps {
        step.changes = step.changes.drain(..).map(Change::folded).collect();
    }
    let mut secrets = secrets_of(saved, steps.iter().flat_map(|step| &step.changes))?;
    let (events, mut sections) = (saved.events()?, Vec::new());
    for mut found in steps {
        let number = Some(found.step);
        let Some(step) = saved.details.steps.iter().find(|step| step.step == number) else {
            continue;
        };
        // Ansible gives a result to each host in the limit, and to no other, whatever it delegates.
        let results = events.iter().filter(|event| event.step == number);
        let in_limit = step.limit.as_ref().map(|_| results.map(|one| &*one.result.host).collect());
        clean(&mut found.changes, &mut secrets);
        let title = secrets.text(&format!("step {}: {}", found.step, step.title));
        sections.push(section(title, found, in_limit));
    }
    checked(sections, &secrets).map(Some)
}

/// `None` unless both trials recorded their clusters.
pub(crate) fn between(one: &Saved, other: &Saved) -> Result<Option<Section>> {
    let Some((before, after)) = one.cluster()?.zip(other.cluster()?) else { return Ok(None) };
    let mut found = changes::differences(&before, &after);
    let mut secrets = secrets_of(other, found.changes.iter())?;
    clean(&mut found.changes, &mut secrets);
    let (from, to) = (&one.record, &other.record);
    let mut title = format!("{}: from {} to {}", to.scenario, from.reference, to.reference);
    if from.verdict() != to.verdict() {
        let _ = write!(title, ", which ended in {} and {}", from.verdict(), to.verdict());
    }
    Ok(checked(vec![section(title, found, None)], &secrets)?.pop())
}

pub(crate) fn describe(sections: &[Section], with_diffs: bool) -> String {
    let mut out = String::new();
    for Section { title, hosts, unrecorded } in sections {
        let _ = writeln!(out, "{title}");
        if hosts.is_empty() {
            out += "  no difference\n";
        }
        for HostChanges { host, outside_limit, changes } in hosts {
            let mark = if *outside_limit { ", OUTSIDE THE LIMIT" } else { "" };
            let _ = writeln!(out, "  {}{mark}", host.as_deref().unwrap_or("Kubernetes objects"));
            for Shown { kind, name, how, diff } in changes {
                let kind = match kind {
                    Kind::Service => "service ",
                    Kind::StaticPod => "static pod ",
                    Kind::Package => "package ",
                    Kind::File | Kind::Object => "",
                };
                let _ = writeln!(out, "    {kind}{name}: {how}");
                for line in diff.lines().filter(|_| with_diffs) {
                    let _ = writeln!(out, "      {line}");
                }
            }
        }
        if !unrecorded.is_empty() {
            let _ = writeln!(out, "  not recorded: {}", unrecorded.join(", "));
        }
    }
    text::printable(&out)
}
