//! A trial without its secrets. Every report is made from this, and none from the evidence.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::error::{Error, Result};
use crate::privacy::Secrets;
use crate::scenario::{Definition, Scenario};
use crate::trial::{Record, Saved};

pub(super) struct Public {
    /// Its record and its details are clean. Pass its events and its log through `secrets`.
    pub saved: Saved,
    pub scenario: Scenario,
    pub secrets: Secrets,
}

impl Public {
    /// `more` is any other text of the trial that the report will show.
    pub fn new(saved: &Saved, more: &[&str]) -> Result<Self> {
        let (scenario, args) = (saved.scenario()?, &saved.details.ansible_args);
        let mut secrets = gather(saved, &scenario, more);
        let (text, files) = secrets.publish(&scenario, args);
        let record = clean(&saved.record, &mut secrets);
        let mut details = clean(&saved.details, &mut secrets);
        details.ansible_args = secrets.arguments(args);
        secrets.check(&format!("{text}\n{:?}", files.keys()))?;
        let scenario = Definition::parse(&record.scenario, &text, files)
            .and_then(|definition| definition.check())
            .map_err(|error| {
                Error::Usage(format!("the scenario is not valid without its secrets: {error}"))
            })?
            .in_tier(Some(record.kubernetes));
        let saved = Saved { folder: saved.folder.clone(), record, details };
        Ok(Self { saved, scenario, secrets })
    }
}

fn gather(saved: &Saved, scenario: &Scenario, more: &[&str]) -> Secrets {
    Secrets::gather(|secrets| {
        secrets.publish(scenario, &saved.details.ansible_args);
        secrets.arguments(&saved.details.ansible_args);
        secrets.json(&mut json!([saved.record, more]));
    })
}

/// Cleans every text in a value, so that a field which is added later is covered too.
fn clean<T: Serialize + DeserializeOwned + Clone>(value: &T, secrets: &mut Secrets) -> T {
    let mut all = json!(value);
    let mut clean = all.clone();
    secrets.json(&mut clean);
    for (key, new) in clean.as_object().into_iter().flatten() {
        let old = std::mem::replace(&mut all[key], new.clone());
        // A password may be a word such as `success`, which a field of respray's own must keep.
        if old != *new && T::deserialize(&all).is_err() {
            all[key] = old;
        }
    }
    T::deserialize(&all).expect("each change was tried")
}

/// What `show` makes of a record without its secrets, which are found through its evidence folder.
///
/// If that cannot be done, `show` gets the record without any text of the run, and the reason.
pub(super) fn show_record<T: AsRef<[String]>>(record: &Record, show: impl Fn(&Record) -> T) -> T {
    let attempt = || {
        let mut secrets = match record.dir.is_dir() {
            true => {
                let saved = Saved::open(&record.dir)?;
                let saved = Saved { record: record.clone(), ..saved };
                gather(&saved, &saved.scenario()?, &[])
            }
            // A trial that ended before it ran anything has no folder.
            false => Secrets::gather(|secrets| secrets.json(&mut json!(record))),
        };
        let shown = show(&clean(record, &mut secrets));
        secrets.check(&shown.as_ref().join("\n")).map(|()| shown)
    };
    attempt().unwrap_or_else(|_: Error| {
        let reason = "The text of this trial is left out, since respray cannot remove its secrets. \
                      `respray report` says why.";
        let mut bare = json!({"reason": reason, "failures": [], "dir": ""});
        let whole = json!(record);
        for key in "scenario ref commit dirty outcome error expected matched partial kubernetes seconds stock checkpoint".split(' ') {
            bare[key] = whole[key].clone();
        }
        show(&serde_json::from_value(bare).expect("the first format's records have no other fields"))
    })
}
