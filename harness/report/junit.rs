//! JUnit XML: a mismatch is a failure, and an inconclusive trial an error.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{public, terminal};
use crate::trial::Record;
use crate::verdict::Outcome;

/// A record's secrets are found through its evidence folder, and removed.
pub fn render(records: &[Record]) -> String {
    let mut suite = TestSuite::new("scenarios");
    for record in records {
        let mut status = match record.outcome {
            _ if record.matched => TestCaseStatus::success(),
            Outcome::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
            _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        let [name, class, headline, description] = public::show_record(record, |record| {
            [
                record.name(),
                record.scenario.clone(),
                terminal::headline(record),
                terminal::describe(record),
            ]
        });
        status
            .set_message(headline)
            .set_type(record.outcome.to_string())
            .set_description(description.as_str());
        let mut case = TestCase::new(name, status);
        case.set_classname(class).set_time(Duration::from_secs_f64(record.seconds));
        case.set_system_out(description);
        suite.add_test_case(case);
    }
    let mut report = Report::new("respray");
    report.add_test_suite(suite);
    report.to_string().expect("writing to memory succeeds").replace(is_forbidden, "\u{fffd}")
}

/// XML 1.0 has no way to write these, not even as a character reference.
fn is_forbidden(c: char) -> bool {
    !matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}
