//! Where two trials of one scenario differ, result by result.

use std::collections::BTreeMap;

use super::agreement::Agreement;
use crate::ansible::Status;
use crate::error::Result;
use crate::text;
use crate::trial::{Logged, Saved};
use crate::written::Written;

pub struct Comparison {
    /// How many results the first trial has.
    pub results: usize,
    pub differences: Vec<String>,
}

/// Hosts run side by side, so only each host's own results have an order.
fn by_host(events: &[Logged]) -> BTreeMap<&str, Vec<&Logged>> {
    let mut hosts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    events
        .iter()
        .for_each(|event| hosts.entry(event.result.host.as_str()).or_default().push(event));
    hosts
}

/// For each host whose results differ in task or status, the first pair that does.
pub(crate) fn partings<'a>(one: &'a [Logged], other: &'a [Logged]) -> Vec<[Option<&'a Logged>; 2]> {
    let (one, other) = (by_host(one), by_host(other));
    let hosts: std::collections::BTreeSet<_> = one.keys().chain(other.keys()).collect();
    let essence = |event: Option<&'a Logged>| {
        event.map(|event| (event.step, &event.result.task, event.result.status))
    };
    let parting = |host| {
        let pair = |at| {
            [&one, &other].map(|side| side.get(host).and_then(|events| events.get(at)).copied())
        };
        (0..)
            .map(pair)
            .take_while(|pair| pair.iter().any(Option::is_some))
            .find(|[a, b]| essence(*a) != essence(*b))
    };
    hosts.into_iter().filter_map(parting).collect()
}

pub fn compare(one: &Saved, other: &Saved) -> Result<Comparison> {
    let events = [one.events()?, other.events()?];
    let names = [one, other].map(|saved| if saved.record.stock { "stock" } else { "fast" });
    let mut differences = Agreement::between([&events[0], &events[1]], names).differences;

    let failures = |saved: &Saved| {
        let mut all: Vec<_> = saved
            .record
            .failures
            .iter()
            .map(|failure| (failure.host.clone(), text::fold(&failure.message)))
            .collect();
        all.sort();
        all
    };
    if failures(one) != failures(other) {
        differences.push(format!(
            "failure text: {:?} against {:?}",
            failures(one),
            failures(other)
        ));
    }
    for (a, b) in
        one.details.steps.iter().zip(&other.details.steps).filter(|(a, b)| a.recap != b.recap)
    {
        differences.push(format!("recap of `{}`: {:?} against {:?}", a.title, a.recap, b.recap));
    }
    if let (Some(one), Some(other)) = (one.written()?, other.written()?) {
        for (host, files) in &one {
            let found = files.differences(other.get(host).unwrap_or(&Written::default()), names);
            differences.extend(found.into_iter().map(|difference| format!("{host}:{difference}")));
        }
    }
    Ok(Comparison { results: events[0].len(), differences })
}

/// The results that did something.
pub(crate) fn without_skips(events: &[Logged]) -> Vec<Logged> {
    events
        .iter()
        .filter(|event| event.step.is_some() && event.result.status != Status::Skipped)
        .cloned()
        .collect()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn events(lines: &str) -> Vec<Logged> {
        let event = |line: &str| {
            let [host, task, status] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            serde_json::from_value(serde_json::json!({"step": 1, "at": 0, "host": host, "task": task, "status": status})).unwrap()
        };
        lines.split(", ").map(event).collect()
    }

    #[test]
    fn the_order_between_hosts_is_no_difference() {
        assert!(partings(&events("a t ok, b t ok"), &events("b t ok, a t ok")).is_empty());
    }

    #[test]
    fn another_status_and_a_missing_result_are() {
        let (one, other) =
            (events("a t ok, a u ok, b t ok, b u ok"), events("a t changed, a u failed, b t ok"));
        let found: Vec<_> = partings(&one, &other)
            .iter()
            .map(|pair| pair.map(|side| side.map(|event| event.result.task.as_str())))
            .collect();
        assert_eq!(found, [[Some("t"), Some("t")], [Some("u"), None]]);
    }
}
