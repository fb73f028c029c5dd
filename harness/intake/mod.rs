//! From a bug report to a scenario.

mod command;
mod dump;
mod form;
pub(crate) mod github;
mod host_vars;
mod inventory;
mod limits;
mod log;
mod plan;

use std::collections::BTreeSet;
use std::path::Path;

use regex::regex;

use crate::error::{Context, Result};
use crate::privacy::{Names, Secrets, is_vault, lists_hosts};
use crate::report::markdown::{FILE_LINE, RUN_LINE};
use crate::scenario::inventory::Folder;
use crate::scenario::{Files, Scenario};
use crate::text::{self, regex};
use form::{Form, Part};
use inventory::Pasted;
use plan::{Piece, Plan};

/// The most text that a report or a log may have.
pub(crate) const MAX_BYTES: u64 = 64 << 20;

/// What is known of a bug, before any of it is read.
#[derive(Default)]
pub struct Report {
    form: Form,
    /// Variables that belong to one group, as YAML.
    group_vars: Vec<(String, String)>,
    /// The same for one host.
    host_vars: Vec<(String, String)>,
    /// All of the inventory's folder. Its secrets may be in the log.
    files: Files,
    pub title: Option<String>,
    pub url: Option<String>,
    /// Wins over the version in the text.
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
        comments.iter().for_each(|comment| form.add(Part::Prose, &text::printable(comment)));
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
            Some((
                start.get(1)?.as_str().to_owned(),
                format!("{}\n", form::blocks(body).swap_remove(0).trim_matches('\n')),
            ))
        });
        let (_, scenario) = files.next()??;
        Some((scenario, files.flatten().map(|(name, text)| (name, text.into_bytes())).collect()))
    }

    fn inventory(&self) -> Result<Pasted> {
        let mut pasted = Pasted::default();
        form::blocks(self.form.get(Part::Inventory)).iter().for_each(|block| pasted.add(block));
        for part in [Part::Reproduce, Part::Prose] {
            // Elsewhere, only a code block can be told from prose.
            let text = self.form.get(part);
            for block in form::blocks(text)
                .iter()
                .filter(|block| *block != text && log::last_failure(block).is_none())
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

    /// As `try_draft`. If that refuses, the text is empty and the one gap is the reason.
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
        let names_of = |pasted: &Pasted| {
            let groups: BTreeSet<_> = pasted.groups.keys().map(String::as_str).collect();
            Names::new(pasted.hosts.iter().map(String::as_str), &groups)
        };
        let embedded = self.embedded().filter(|(_, files)| keep_names || files.is_empty());
        let (mut names, secrets, pieces, files, gaps);
        if let Some((text, own)) = embedded {
            limits::scenario(text.len())?;
            let scenario = Scenario::parse_with("the report's scenario", &text, &own).ok();
            let publish = |secrets: &mut Secrets| match &scenario {
                Some(scenario) => secrets.publish(scenario, &[]),
                None => (secrets.scenario(&text), Files::new()),
            };
            let mut found = Secrets::gather(|secrets| drop(publish(secrets)));
            let (text, own) = publish(&mut found);
            (names, secrets, gaps) = (names_of(&pasted), found, Vec::new());
            (pieces, files) = (vec![Piece::Private(text)], own);
        } else {
            let plan = Plan::new(self, pasted)?;
            limits::scenario(plan.inventory.bytes())?;
            let clean = |secrets: &mut Secrets| -> Vec<_> {
                let all = plan.pieces(secrets).into_iter();
                all.map(|piece| match piece {
                    Piece::Private(text) => Piece::Private(secrets.scenario(&text)),
                    public => public,
                })
                .collect()
            };
            let mut found = Secrets::gather(|secrets| {
                self.learn(secrets);
                clean(secrets);
            });
            (pieces, files) = (clean(&mut found), Files::new());
            (names, secrets, gaps) = (names_of(&plan.inventory), found, plan.gaps());
        }
        let piece = |piece| match piece {
            Piece::Private(text) if !keep_names => names.replace(&text),
            Piece::Private(text) | Piece::Public(text) => text,
        };
        let text: String = pieces.into_iter().map(piece).collect();
        secrets.check(&text)?;
        for (name, content) in &files {
            secrets.check(&format!("{name}\n{}", String::from_utf8_lossy(content)))?;
        }
        let replaced = secrets.replaced().into_iter().chain(names.replaced).collect();
        Ok(Draft { text, files, gaps, replaced })
    }

    /// The error's text may show a secret from a part of the report that the scenario leaves out.
    fn learn(&self, secrets: &mut Secrets) {
        secrets.learn_files(&self.files, self.form.get(Part::Command));
        secrets.command(self.form.get(Part::Command));
        secrets.text(self.form.get(Part::Command));
        let parts = [Part::Inventory, Part::Reproduce, Part::Prose];
        let blocks = parts.into_iter().flat_map(|part| form::blocks(self.form.get(part)));
        let is_no_log = |block: &String| {
            block.len() <= limits::SCENARIO_BYTES && log::last_failure(block).is_none()
        };
        for block in blocks.filter(is_no_log) {
            secrets.learn_pasted(&block);
        }
    }
}
