//! The respray binary on real containers, with the small playbooks of tests/fixtures in kubespray's place.

mod bisect;
mod causes;
mod checkpoints;
mod differential;
mod drafts;
mod engines;
mod exactness;
mod faults;
mod hunt;
mod inventories;
mod isolation;
mod programs;
mod real;
mod reports;
mod review;
mod shrink;
mod supplies;
mod support;
mod triage;
mod verdicts;

use libtest_mimic::{Completion, Trial};
use respray::suite;

/// A test by its name. Its first word may say that it is `slow`, or needs `kubespray` or `chromium`.
type Test = (String, Box<dyn FnOnce() + Send>);

/// Lists functions as tests.
#[macro_export]
macro_rules! tests {
    ($($function:ident),* $(,)?) => {
        vec![$((stringify!($function).to_owned(), Box::new($function) as Box<dyn FnOnce() + Send>)),*]
    };
}

fn main() -> std::process::ExitCode {
    let modules = [
        ("verdicts", verdicts::all()),
        ("causes", causes::all()),
        ("inventories", inventories::all()),
        ("isolation", isolation::all()),
        ("checkpoints", checkpoints::all()),
        ("programs", programs::all()),
        ("supplies", supplies::all()),
        ("engines", engines::all()),
        ("review", review::all()),
        ("hunt", hunt::all()),
        ("real", real::all()),
        ("bisect", bisect::all()),
        ("shrink", shrink::all()),
        ("drafts", drafts::all()),
        ("triage", triage::all()),
        ("faults", faults::all()),
        ("reports", reports::all()),
        ("differential", differential::all()),
        ("exactness", exactness::all()),
    ];
    let trial = |module: &str, (name, test): Test| {
        let is_slow = name.starts_with("slow");
        let needs = match name.split('_').next() {
            Some("kubespray") => suite::kubespray,
            Some("chromium") => reports::chromium,
            _ => || Ok(()),
        };
        Trial::ignorable_test(format!("{module}::{name}"), move || {
            match suite::docker().and_then(|()| needs()) {
                Ok(()) => test(),
                Err(why) => return suite::not_run(&why),
            }
            Ok(Completion::Completed)
        })
        .with_ignored_flag(is_slow)
    };
    let trials = modules
        .into_iter()
        .flat_map(|(module, tests)| tests.into_iter().map(move |test| trial(module, test)));
    suite::run(trials.collect(), suite::docker)
}
