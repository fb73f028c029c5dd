//! From a bug report to a scenario.

mod command;
mod dump;
mod form;
pub(crate) mod github;
mod host_vars;
mod inventory;
mod limits;
mod log;
mod markdown;
mod plan;

use std::collections::BTreeSet;
use std::path::Path;

use regex::regex;

use crate::error::{Context, Result};
use crate::privacy::{Names, Secrets, lists_hosts};
use crate::scenario::inventory::{Folder, is_vault};
use crate::scenario::{Definition, FILE_LINE, Files, RUN_LINE};
use crate::text::{self, regex};
use form::{Form, Part};
use inventory::Pasted;
use plan::Plan;

/// The most text that a report or a log may have.
pub(crate) const MAX_BYTES: u64 = 64 << 20;
/// What messages call a scenario that has no file yet.
pub(crate) const NAME: &str = "the new scenario";

/// What is known of a bug, before any of it is read.
#[derive(Default)]
pub struct Report {
    form: Form,
    /// Variables that belong to one group, as YAML.
    group_vars: Vec<(String, String)>,
    /// Variables that belong to one host, as YAML.
    host_vars: Vec<(String, String)>,
    /// All of the inventory's folder. Its secrets may be in the log.
    files: Files,
    pub title: Option<String>,
    pub url: Option<String>,
    /// The kubespray ref, which wins over the version in the text.
    pub reference: Option<String>,
}

pub struct Draft {
    pub text: String,
    /// The files that the scenario names, to be written beside it.
    pub files: Files,
    /// What the report lacks, and what stands in.
    pub gaps: Vec<String>,
    pub replaced: Vec<String>,
}

impl Report {
    /// `comments` fill in only what the text lacks.
    pub fn from_text(text: &str, comments: &[String]) -> Self {
        let mut form = Form::read(&text::printable(text));
        comments.iter().for_each(|comment| form.add_comment(&text::printable(comment)));
        Self { form, ..Self::default() }
    }

    pub fn from_parts(inventory: &Path, command: &str, log: &str) -> Result<Self> {
        let whole = inventory.canonicalize().usage(format_args!("read {}", inventory.display()))?;
        let read = Folder::new(whole.parent())
            .inventory(&whole.file_name().unwrap_or_default().to_string_lossy())?;
        let mut report = Self::default();
        for (name, content) in &read.files {
            let owner = name
                .split('/')
                .nth(1)
                .unwrap_or_default()
                .trim_end_matches(".yml")
                .trim_end_matches(".yaml");
            // A key or a password file has no ending either, and so passes for a list of hosts.
            let is_inventory =
                read.sources.len() == 1 || lists_hosts(name, &String::from_utf8_lossy(content));
            if read.sources.contains(name) && is_inventory {
                report.form.add(Part::Inventory, &text::decode(content, name)?);
            } else if name.starts_with("group_vars/") {
                report.group_vars.push((owner.to_owned(), text::decode(content, name)?));
            } else if name.starts_with("host_vars/") {
                report.host_vars.push((owner.to_owned(), text::decode(content, name)?));
            }
        }
        let program = if command.contains("ansible-playbook") { "" } else { "ansible-playbook " };
        report.form.add(Part::Command, &format!("{program}{command}"));
        report.form.add(Part::Output, &text::printable(log));
        report.files = read.files;
        Ok(report)
    }

    /// The scenario and its files, from a report that respray wrote.
    fn embedded(&self) -> Option<(String, Files)> {
        let section = self.form.get(Part::Reproduce);
        let marker = regex(&format!(r"(?m)^(?:{FILE_LINE} `?([^`\n]+?)`?:|{RUN_LINE})$"));
        let markers: Vec<_> = marker.captures_iter(section).collect();
        let mut files = markers.iter().zip(markers.iter().skip(1)).map(|(start, end)| {
            let body = &section[start.get_match().end()..end.get_match().start()];
            let block = markdown::code_blocks(body).into_iter().next()?;
            Some((start.get(1)?.as_str().to_owned(), format!("{}\n", block.trim_matches('\n'))))
        });
        let (_, scenario) = files.next()??;
        Some((scenario, files.flatten().map(|(name, text)| (name, text.into_bytes())).collect()))
    }

    fn inventory(&self) -> Result<Pasted> {
        let mut pasted = Pasted::default();
        self.form.blocks(Part::Inventory).iter().for_each(|block| pasted.add(block));
        for part in [Part::Reproduce, Part::Prose] {
            // Outside the inventory's own section, only a code block can be told from prose.
            for block in
                self.form.code(part).iter().filter(|block| log::last_failure(block).is_none())
            {
                let mut other = Pasted::default();
                other.add(block);
                if pasted.hosts.is_empty() && !other.hosts.is_empty()
                    || other.hosts.is_empty() && !other.mentions(regex!("(?m)^(apiVersion|msg):"))
                {
                    pasted.add(block);
                }
            }
        }
        if pasted.hosts.is_empty()
            && regex!(r"(?m)^\[kube[_-]").is_match(self.form.get(Part::Prose))
        {
            pasted.add(self.form.get(Part::Prose));
        }
        for (group, text) in &self.group_vars {
            let mut own = Pasted::default();
            own.add(text);
            own.vars.values().flatten().for_each(|(name, yaml)| pasted.set(group, name, yaml));
        }
        self.host_vars.iter().for_each(|(host, text)| pasted.add_host_vars(host, text));
        limits::hosts(pasted.hosts.iter().map(String::as_str))?;
        for (name, _) in
            self.files.iter().filter(|(_, content)| is_vault(&String::from_utf8_lossy(content)))
        {
            pasted.gaps.push(format!(
                "{} is encrypted, so its variables are left out",
                name.rsplit('/').next().unwrap_or(name)
            ));
        }
        pasted.unmask();
        Ok(pasted)
    }

    /// Like [`Report::try_draft`], but a refusal gives an empty text, with the reason as its one gap.
    pub fn draft(&self, keep_names: bool) -> Draft {
        self.try_draft(keep_names).unwrap_or_else(|error| Draft {
            text: String::new(),
            files: Files::new(),
            gaps: vec![error.to_string()],
            replaced: Vec::new(),
        })
    }

    /// Refuses a report that is past a limit, or whose secrets cannot all be removed.
    pub fn try_draft(&self, keep_names: bool) -> Result<Draft> {
        let pasted = self.inventory()?;
        let (mut draft, secrets) = match self
            .embedded()
            .filter(|(_, files)| keep_names || files.is_empty())
        {
            Some((text, files)) => draft_of_scenario(&text, files, names_in(&pasted, keep_names))?,
            None => self.draft_of_plan(pasted, keep_names)?,
        };
        secrets.check(&draft.text)?;
        for (name, content) in &draft.files {
            secrets.check(&format!("{name}\n{}", String::from_utf8_lossy(content)))?;
        }
        draft.replaced.splice(..0, secrets.replaced());
        Ok(draft)
    }

    fn draft_of_plan(&self, pasted: Pasted, keep_names: bool) -> Result<(Draft, Secrets)> {
        let plan = Plan::new(self, pasted)?;
        limits::scenario(plan.inventory.bytes())?;
        let mut secrets = Secrets::gather(|secrets| {
            self.learn(secrets);
            // The same call below reports any error.
            drop(plan.private_parts(secrets));
        });
        let mut definition = plan.private_parts(&mut secrets)?;
        let mut names = names_in(&plan.inventory, keep_names);
        names.iter_mut().for_each(|names| names.replace_in(&mut definition));
        plan.add_public_parts(&mut definition);
        let replaced = names.into_iter().flat_map(|names| names.replaced).collect();
        let text = definition.to_yaml();
        Ok((Draft { text, files: definition.files, gaps: plan.gaps(), replaced }, secrets))
    }

    /// The error's text may show a secret from a part of the report that the scenario leaves out.
    fn learn(&self, secrets: &mut Secrets) {
        secrets.learn_files(&self.files, self.form.get(Part::Command));
        secrets.command(self.form.get(Part::Command));
        secrets.text(self.form.get(Part::Command));
        let parts = [Part::Inventory, Part::Reproduce, Part::Prose];
        let blocks = parts.into_iter().flat_map(|part| self.form.blocks(part));
        let is_no_log = |block: &&str| {
            block.len() <= limits::SCENARIO_BYTES && log::last_failure(block).is_none()
        };
        for block in blocks.filter(is_no_log) {
            secrets.learn_pasted(block);
        }
    }
}

/// The reporter's names, unless they are to be kept.
fn names_in(pasted: &Pasted, keep_names: bool) -> Option<Names> {
    let groups: BTreeSet<_> = pasted.groups.keys().map(String::as_str).collect();
    (!keep_names).then(|| Names::new(pasted.hosts.iter().map(String::as_str), &groups))
}

/// The draft for a report that has a scenario in it.
///
/// That is cleaned as text, since someone may have broken it and its comments may have names too.
fn draft_of_scenario(
    text: &str,
    files: Files,
    mut names: Option<Names>,
) -> Result<(Draft, Secrets)> {
    limits::scenario(text.len())?;
    let scenario = Definition::parse(NAME, text, files).and_then(|read| read.check()).ok();
    let publish = |secrets: &mut Secrets| match &scenario {
        Some(scenario) => secrets.publish(scenario, &[]),
        None => (secrets.scenario(text), Files::new()),
    };
    let mut secrets = Secrets::gather(|secrets| drop(publish(secrets)));
    let (mut text, files) = publish(&mut secrets);
    if let Some(names) = &mut names {
        text = names.replace(&text);
    }
    let replaced = names.into_iter().flat_map(|names| names.replaced).collect();
    Ok((Draft { text, files, gaps: Vec::new(), replaced }, secrets))
}
