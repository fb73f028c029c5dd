//! `respray changes`.

use super::filing::trials_of;
use super::{Context, args, exit};
use crate::error::{Error, Result};
use crate::report::changes;

pub(super) fn changes(context: &Context, args: args::Changes) -> Result<u8> {
    let mut all = trials_of(args.runs.first().cloned())?.1;
    for folder in args.runs.iter().skip(1) {
        all.extend(trials_of(Some(folder.clone()))?.1);
    }
    let mut sections = Vec::new();
    for (at, saved) in all.iter().enumerate() {
        let is_twin = |other: &&crate::Saved| {
            args.runs.len() > 1 || other.record.scenario == saved.record.scenario
        };
        match all[..at].iter().find(is_twin).filter(|_| !args.steps) {
            Some(first) => sections.extend(changes::between(first, saved)?),
            None if !args.steps && all[at + 1..].iter().any(|other| is_twin(&other)) => {}
            None => {
                for mut section in changes::of_steps(saved)?.into_iter().flatten() {
                    section.title = format!("{}, {}", saved.record.name(), section.title);
                    sections.push(section);
                }
            }
        }
    }
    if sections.is_empty() {
        return Err(Error::Usage(
            "no changes were recorded there; `respray run` and `respray review` record them for \
             each step under `steps` that ends with a verdict"
                .into(),
        ));
    }
    context.meter.out(
        match args.json {
            true => serde_json::json!(sections).to_string(),
            false => changes::describe(&sections, !args.names),
        }
        .trim_end(),
    );
    Ok(exit::OK)
}
