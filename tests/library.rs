//! respray as a library, in a plain test target.

use std::sync::mpsc;

use respray::{Cause, Event, Outcome, Saved, Scenario, Settings};
use rstest::rstest;

#[rstest]
#[case("v2.23.0", Outcome::Success)]
#[case("v2.24.0", Outcome::KnownError)]
#[ignore = "needs Docker and kubespray"]
fn the_proxy_bug_came_with_v2_24(#[case] reference: &str, #[case] outcome: Outcome) {
    let scenario = Scenario::find("proxy-before-facts").unwrap();
    let record = respray::run(&scenario, reference).unwrap();
    assert_eq!(record.outcome, outcome, "{record}");
}

#[test]
#[ignore = "needs Docker and kubespray"]
fn the_events_are_what_the_evidence_and_the_record_are_made_of() {
    let (sender, heard) = mpsc::channel();
    let read = move |event: Event| match event {
        Event::TaskEnded { result, .. } => sender.send(result.task.clone()).unwrap(),
        Event::Finished(record) => sender.send(record.verdict()).unwrap(),
        _ => {}
    };
    let scenario = Scenario::find("proxy-before-facts").unwrap();
    let record = respray::run_with(&scenario, "v2.24.0", &Settings::default(), read).unwrap();
    let logged = Saved::open(&record.dir).unwrap().events().unwrap();
    assert!(record.matched && !logged.is_empty(), "{record}");
    let tasks = logged.into_iter().map(|line| line.result.task);
    assert_eq!(Vec::from_iter(heard.try_iter()), Vec::from_iter(tasks.chain([record.verdict()])));
}

#[tokio::test]
#[ignore = "needs kubespray"]
async fn a_commit_that_is_too_old_has_a_cause_even_within_another_runtime() {
    let record = respray::run(&Scenario::find("scale").unwrap(), "v2.15.0").unwrap();
    assert!(matches!(record.cause, Some(Cause::UnsupportedCommit { .. })), "{record}");
    assert_eq!(Saved::open(&record.dir).unwrap().record.cause, record.cause);
}
