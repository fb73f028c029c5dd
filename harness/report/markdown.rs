//! A trial as a bug report, under the headings of kubespray's form.

use super::public::{self, Public};
use super::{terminal, vouching};
use crate::bisect::Answer;
use crate::error::Result;
use crate::scenario::{FILE_LINE, RUN_LINE, Scenario, Step, Tier};
use crate::text::{self, regex};
use crate::trial::Saved;

/// GitHub's limit for an issue's text.
pub const MAX_CHARS: usize = 65_536;

fn backticks(text: &str, at_least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or_default().max(at_least),
    )
}

pub(super) fn block(language: &str, text: &str) -> String {
    let (text, fence) = (text::printable(text), backticks(text, 3));
    format!("{fence}{language}\n{}\n{fence}", text.trim_matches('\n'))
}

pub(super) fn inline(text: &str) -> String {
    let (text, ticks) =
        (text::shorten(&text::fold(&text::printable(text)), 300), backticks(text, 1));
    let space = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).map(String::from).unwrap_or_default()
}

/// From the last task that failed on, or the end of the log.
fn failing_output(log: &str) -> String {
    let log = text::printable(log);
    let step = log.rsplit("\n==== ").next().unwrap_or_default();
    let step = step.split("\n===============").next().unwrap_or_default();
    let failure =
        regex(r"(?m)^(fatal|failed): |^ERROR! ").find_iter(step).last().map(|found| found.start());
    match failure
        .and_then(|at| step[..at].rfind("\nTASK [").max(step[..at].rfind("\nRUNNING HANDLER [")))
    {
        Some(start) => step[start..].to_owned(),
        None => text::last_lines(step, 40),
    }
}

fn reproduction(saved: &Saved, scenario: &Scenario) -> String {
    let (record, name) = (&saved.record, format!("{}.yml", scenario.name));
    let mut out =
        format!("{FILE_LINE} {}:\n\n{}\n\n", inline(&name), block("yaml", &scenario.text));
    for (name, content) in &scenario.files {
        out += &format!(
            "{FILE_LINE} {}:\n\n{}\n\n",
            inline(name),
            block("", &String::from_utf8_lossy(content))
        );
    }
    let expected = record.error.clone().unwrap_or_else(|| "success".into());
    let mut command = format!(
        "respray run {} --ref {} --expect {}",
        quoted(&name),
        record.commit,
        quoted(&expected)
    );
    command += if record.stock { " --stock" } else { "" };
    if record.kubernetes == Tier::Real || regex(r"(?m)^kubernetes:").is_match(&scenario.text) {
        command += &format!(" --kubernetes {}", record.kubernetes);
    }
    if !saved.details.kube_versions.is_empty() {
        command += &format!(" --kube-version {}", quoted(&saved.details.kube_versions.join(",")));
    }
    if !saved.details.ansible_args.is_empty() {
        command += &format!(
            " -- {}",
            saved
                .details
                .ansible_args
                .iter()
                .map(|word| quoted(word))
                .collect::<Vec<_>>()
                .join(" ")
        );
    }
    out + &format!("{RUN_LINE}\n\n{}", block("sh", &command))
}

/// Returns the report, and what was replaced in it.
pub fn render(saved: &Saved, bisect: Option<&Answer>) -> Result<(String, Vec<String>)> {
    let output = failing_output(&saved.log()?);
    let Public { saved, scenario, mut secrets } = Public::new(saved, &[&output])?;
    let (record, details) = (&saved.record, &saved.details);
    let reproduction = reproduction(&saved, &scenario);

    let ended_at =
        record.failure.as_ref().and_then(|failure| failure.step).unwrap_or(scenario.steps.len())
            + scenario.setup.len();
    let runs = scenario
        .all_steps()
        .zip(&details.steps)
        .take(ended_at)
        .filter_map(|(step, details)| Some((step.as_run()?, details)));
    let last = runs.last();
    let versions = last.and_then(|(_, details)| details.versions.clone()).unwrap_or_default();
    let inventory = last.iter().flat_map(|(run, _)| {
        run.inventory.sources.iter().map(|name| String::from_utf8_lossy(&run.inventory.files[name]))
    });
    let inventory = inventory.collect::<Vec<_>>().join("\n");
    let commands = scenario
        .steps
        .iter()
        .filter_map(Step::as_run)
        .map(|run| format!("ansible-playbook -i inventory {}", text::fold(&run.command)));
    let plugin = regex(r#"kube_network_plugin\W+([\w-]+)"#)
        .captures(&scenario.text)
        .map_or("calico".into(), |found| found[1].to_owned());

    let mut happened = format!(
        "respray's verdict on {} is {}.",
        inline(scenario.title.as_ref().unwrap_or(&scenario.name)),
        inline(&record.verdict())
    );
    if let Some(failure) = &record.failure {
        let place =
            failure.task.iter().zip(&failure.host).map(|(task, host)| {
                format!(" The task {} failed on {}:", inline(task), inline(host))
            });
        happened += &format!(
            "{}\n\n{}",
            text::shorten(&place.collect::<String>(), 700),
            block("text", &text::abridge(&failure.message, 3000))
        );
    }
    happened.extend(
        record
            .reason
            .iter()
            .map(|reason| format!("\n\n{}", block("text", &text::shorten(reason, 3000)))),
    );
    for (heading, text) in vouching::causes(record).iter().take(5) {
        happened +=
            &format!("\n\n{}", block("text", &format!("{heading}: {}", text::abridge(text, 1500))));
    }
    let parts = vouching::as_text(record);
    let make_up = match (&record.real, record.kubernetes) {
        (Some(real), _) => format!(
            " Kubernetes came from {}. Stand-ins: {}. respray set {}.",
            real.source,
            terminal::stand_ins(real),
            inline(&serde_json::json!(record.variables).to_string())
        ),
        (None, Tier::Real) => String::new(),
        (None, Tier::Simulated) => " kubespray, Ansible, SSH and systemd were real.".into(),
    };
    let mut more = format!(
        "respray {} ran this in the {} tier, {}.{make_up}",
        inline(&details.respray),
        record.kubernetes,
        match record.speedups_off.as_slice() {
            _ if record.stock => "with stock Ansible".to_owned(),
            [] => "with its speed-ups".to_owned(),
            off => format!("without the speed-ups {}", off.join(", ")),
        }
    );
    more += if details.worktree {
        " The checkout had uncommitted edits, which this report lacks."
    } else {
        ""
    };
    if !parts.is_empty() {
        more += &format!("\n\n{}", block("text", &parts));
    } else if record.kubernetes == Tier::Simulated {
        more += " The result vouches for no program of Kubernetes.";
    }
    more.extend(bisect.map(|answer| {
        format!(
            "\n\n{}",
            block("text", &text::shorten(&secrets.text(&terminal::bisect_finding(answer)), 3000))
        )
    }));

    let sections = |reproduction: &str, inventory: &str, commands: &str, output: &str| {
        let all = [
            ("What happened?", happened.as_str()),
            ("What did you expect to happen?", "Every step passes."),
            ("How can we reproduce it (as minimally and precisely as possible)?", reproduction),
            ("OS", &scenario.os.to_string().replace('-', " ")),
            ("Version of Ansible", &inline(&format!("ansible-core {}", versions.ansible))),
            ("Version of Python", &inline(&format!("Python {}", versions.python))),
            (
                "Version of Kubespray (commit)",
                &format!("{} ({})", inline(&record.commit), inline(&record.reference)),
            ),
            ("Network plugin used", &inline(&plugin)),
            (
                "Full inventory with variables",
                &(block("", inventory) + "\n\nThe variables are in the scenario above."),
            ),
            ("Command used to invoke ansible", &block("sh", commands)),
            ("Output of ansible run", &block("text", output)),
            ("Anything else we need to know", &more),
        ];
        all.map(|(heading, body)| format!("### {heading}\n\n{body}\n")).join("\n")
    };
    let (inventory, commands) = (
        text::shorten(&inventory, 6000),
        text::shorten(&commands.collect::<Vec<_>>().join("\n"), 2000),
    );
    let output = text::shorten(&secrets.text(&output), 12_000);
    let mut report = sections(&reproduction, &inventory, &commands, &output);
    if report.chars().count() > MAX_CHARS {
        let instead = "The scenario is too long for an issue. Attach the file from `respray report --bundle FILE`, which `respray run FILE` replays.";
        report = text::shorten(&sections(instead, &inventory, &commands, &output), MAX_CHARS - 1);
    }
    secrets.check(&report)?;
    Ok((report, secrets.replaced()))
}

/// A table of trials, for a CI job's summary. A record's secrets are found through its evidence folder.
pub fn summary(records: &[crate::trial::Record]) -> String {
    let cell = |text: &str| inline(text).replace('|', "\\|");
    let row = |record: &crate::trial::Record| {
        let why = record
            .reason
            .as_ref()
            .or(record.failure.as_ref().and_then(|failure| failure.task.as_ref()));
        let why = why.map(|why| cell(why)).unwrap_or_default();
        let (label, time) = (terminal::label(record), text::duration(record.seconds));
        let real =
            vouching::kubernetes(&record.findings).map(|text| cell(&text)).unwrap_or_default();
        let doubt = vouching::doubt(&record.findings);
        [format!(
            "| {}{} | {label} | {}{doubt} | {} | {why} | {time} | {real} |\n",
            cell(&record.name()),
            vouching::dirty(record),
            cell(&record.verdict()),
            cell(&record.expected.to_string())
        )]
    };
    format!(
        "| trial | result | outcome | expected | where | time | with |\n|{}\n{}",
        " --- |".repeat(7),
        records.iter().flat_map(|record| public::show_record(record, row)).collect::<String>()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_code() {
        assert_eq!(block("", "```\n# heading"), "````\n```\n# heading\n````");
        assert_eq!(inline("a` <b>\n@all"), "`` a` <b> @all ``");
    }
}
