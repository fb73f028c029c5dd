//! From a bug report to a scenario.

mod command;
mod conditions;
mod dump;
mod form;
pub(crate) mod github;
mod in_place;
mod inventory;
mod limits;
mod log;
mod markdown;
mod plan;
mod prose;
mod site;
mod stand_in;
mod version;

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexMap;
use regex::regex;

use crate::error::Result;
use crate::privacy::{Names, Secrets};
use crate::scenario::definition::Inventory;
use crate::scenario::tree::Tree;
use crate::scenario::{Definition, FILE_LINE, Files, RUN_LINE};
use crate::text::{self, regex};
use form::{Form, Part};
use inventory::Pasted;
use plan::Plan;
use site::Site;

/// The most text that a report or a log may have.
pub(crate) const MAX_BYTES: u64 = 64 << 20;
const MAX_GISTS: usize = 5;
/// What messages call a scenario that has no file yet.
pub(crate) const NAME: &str = "the new scenario";

/// What is known of a bug, before any of it is read.
#[derive(Default)]
pub struct Report {
    form: Form,
    /// The inventory, if it is on this machine and not in the text.
    site: Option<Site>,
    /// The commit that is said to be broken.
    pub(crate) tree: Option<Tree>,
    /// The folder beside the scenario for any files of the site that it needs.
    pub(crate) folder: Option<String>,
    /// Why a file that the text links to is missing.
    unread: Vec<String>,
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
        let mut report = Self::default();
        let program = if command.contains("ansible-playbook") { "" } else { "ansible-playbook " };
        report.form.add(Part::Command, &format!("{program}{command}"));
        report.form.add(Part::Output, &text::printable(log));
        report.site = Some(Site::read(inventory, report.command())?);
        Ok(report)
    }

    /// Fetches each gist that the text links to, as a part of the section that has the link.
    pub(crate) fn follow_gists(&mut self) {
        let links = self
            .form
            .parts()
            .flat_map(|(part, text)| github::gists_in(text).map(move |id| (id.to_owned(), part)));
        for (id, part) in links.collect::<IndexMap<_, _>>().into_iter().take(MAX_GISTS) {
            match github::gist(&id) {
                Ok(files) => {
                    for file in files {
                        let file = text::printable(file.trim_start_matches('\u{feff}'));
                        // People put the log and the inventory into one gist.
                        let part = match (log::last_failure(&file), part) {
                            (Some(_), _) => Part::Output,
                            (None, Part::Inventory) => Part::Inventory,
                            (None, _) => Part::Prose,
                        };
                        self.form.add_file(part, &file);
                    }
                }
                Err(error) => self.unread.push(format!("a linked gist is left out: {error}")),
            }
        }
    }

    /// Whether the commit's sample or its tasks would make the draft better.
    pub(crate) fn needs_tree(&self) -> bool {
        match &self.site {
            Some(site) => site.files.keys().any(|name| name.starts_with("group_vars/")),
            None => {
                let task = self.failure().and_then(|failure| failure.task);
                let is_told = || !prose::on_failing_tasks(&self.sentences()).is_empty();
                task.map_or_else(is_told, |task| task.contains(" : ")) && self.embedded().is_none()
            }
        }
    }

    fn failure(&self) -> Option<log::Logged> {
        let places = || self.form.places(Part::Output);
        let mut anywhere = places().chain(self.form.parts().map(|(_, text)| text));
        anywhere.find_map(log::last_failure).or_else(|| places().find_map(log::bare_failure))
    }

    /// The ref that the report says is broken, or the one that stands in.
    pub(crate) fn broken_ref(&self) -> Result<String> {
        Ok(Plan::new(self, self.inventory()?, Vec::new())?.reference)
    }

    /// Nobody has said that anything fails.
    fn is_rehearsal(&self) -> bool {
        self.site.is_some() && self.form.get(Part::Output).trim().is_empty()
    }

    fn command(&self) -> &str {
        self.form.get(Part::Command)
    }

    fn sentences(&self) -> String {
        format!("{}\n\n{}", self.title.as_deref().unwrap_or_default(), self.form.sentences)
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
        if let Some(site) = &self.site {
            return site.outline();
        }
        let mut pasted = Pasted { gaps: self.unread.clone(), ..Pasted::default() };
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
        limits::hosts(pasted.hosts.iter().map(String::as_str))?;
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
        let (mut draft, secrets) =
            match self.embedded().filter(|(_, files)| keep_names || files.is_empty()) {
                Some((text, files)) => {
                    let hosts = Vec::from_iter(pasted.hosts.iter().cloned());
                    draft_of_scenario(&text, files, names_in(&pasted, &hosts, keep_names))?
                }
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
        let folder = self.folder.as_deref().unwrap_or("scenario.files");
        let commands = match &self.site {
            Some(site) => site.commands(self.command(), folder),
            None => {
                let mut found = self.form.places(Part::Command).map(command::find);
                let found = found.find(|commands| !commands.is_empty());
                found.unwrap_or_else(|| command::find_by_any_name(self.command()))
            }
        };
        let mut plan = Plan::new(self, pasted, commands)?;
        limits::scenario(plan.inventory.bytes())?;
        let mut secrets = Secrets::gather(|secrets| {
            self.learn(secrets);
            // The same call below reports any error.
            drop(self.without_secrets(&plan, folder, secrets));
        });
        let mut definition = self.without_secrets(&plan, folder, &mut secrets)?;
        if let Some(site) = &self.site {
            plan.add_inventory_gaps(site.fold(&mut definition, folder, self.tree.as_ref())?);
        }
        let mut names = names_in(&plan.inventory, &plan.reporters_hosts(), keep_names);
        if let Some(names) = &mut names {
            self.tree.iter().flat_map(Tree::code).for_each(|text| names.keep_those_in(text));
            names.replace_in(&mut definition);
        }
        plan.add_public_parts(&mut definition);
        let replaced = names.into_iter().flat_map(|names| names.replaced).collect();
        let text = definition.to_yaml();
        Ok((Draft { text, files: definition.files, gaps: plan.gaps(), replaced }, secrets))
    }

    /// The parts of the scenario that come from the reporter's site.
    fn without_secrets(
        &self,
        plan: &Plan,
        folder: &str,
        secrets: &mut Secrets,
    ) -> Result<Definition> {
        let lines = plan.inventory.text.trim().lines();
        let hosts = lines.map(|line| format!("{}\n", line.trim_end())).collect();
        let mut definition = plan.definition(Inventory::Text(hosts), secrets);
        let (text, files) = match &self.site {
            Some(site) => {
                site.attach_to(&mut definition, folder);
                secrets.publish(&definition.check()?, &[])
            }
            None => {
                definition.vars = plan.inventory.variables()?;
                (secrets.scenario(&definition.to_yaml()), Files::new())
            }
        };
        Definition::parse(NAME, &text, files)
    }

    /// The error's text may show a secret from a part of the report that the scenario leaves out.
    fn learn(&self, secrets: &mut Secrets) {
        self.site.iter().for_each(|site| secrets.learn_files(&site.files, self.command()));
        secrets.command(self.command());
        secrets.text(self.command());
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
fn names_in(pasted: &Pasted, hosts: &[String], keep_names: bool) -> Option<Names> {
    let groups: BTreeSet<_> = pasted.groups.keys().map(String::as_str).collect();
    (!keep_names).then(|| Names::new(hosts.iter().map(String::as_str), &groups))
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
