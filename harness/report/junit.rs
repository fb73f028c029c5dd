//! JUnit XML: a mismatch is a failure, and an inconclusive trial an error.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::terminal;
use crate::trial::Record;
use crate::verdict::Outcome;

pub fn render(records: &[Record]) -> String {
    let mut suite = TestSuite::new("scenarios");
    for record in records {
        let mut status = match record.outcome {
            _ if record.matched => TestCaseStatus::success(),
            Outcome::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
            _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        status
            .set_message(terminal::headline(record))
            .set_type(record.outcome.to_string())
            .set_description(terminal::describe(record));
        let mut case = TestCase::new(record.name(), status);
        case.set_classname(record.scenario.as_str())
            .set_time(Duration::from_secs_f64(record.seconds));
        case.set_system_out(terminal::describe(record));
        suite.add_test_case(case);
    }
    let mut report = Report::new("respray");
    report.add_test_suite(suite);
    report.to_string().expect("writing to memory succeeds")
}
