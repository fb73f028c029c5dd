//! The respray binary on real containers, with the small playbooks of tests/fixtures in kubespray's place.

mod bisect;
mod checkpoints;
mod exactness;
mod inventories;
mod isolation;
mod support;
mod verdicts;

use libtest_mimic::{Completion, Trial};
use respray::suite;

/// A test by its name.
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
        ("inventories", inventories::all()),
        ("isolation", isolation::all()),
        ("checkpoints", checkpoints::all()),
        ("bisect", bisect::all()),
        ("exactness", exactness::all()),
    ];
    let trial = |module: &str, (name, test): Test| {
        let needs_kubespray = name.starts_with("kubespray");
        Trial::ignorable_test(format!("{module}::{name}"), move || {
            match suite::docker()
                .and_then(|()| if needs_kubespray { suite::kubespray() } else { Ok(()) })
            {
                Ok(()) => test(),
                Err(why) => return suite::not_run(&why),
            }
            Ok(Completion::Completed)
        })
    };
    let trials = modules
        .into_iter()
        .flat_map(|(module, tests)| tests.into_iter().map(move |test| trial(module, test)));
    suite::run(trials.collect(), suite::docker)
}
