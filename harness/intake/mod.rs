//! From a bug report to a scenario.

mod command;
mod dump;
mod form;
pub(crate) mod github;
mod host_vars;
mod inventory;
mod log;
mod plan;

use std::collections::BTreeSet;
use std::path::Path;

use crate::error::{Context, Result};
use crate::privacy::{Names, Secrets};
use crate::report::markdown::{FILE_LINE, RUN_LINE};
use crate::scenario::Files;
use crate::scenario::inventory::Folder;
use crate::text::{self, regex};
use form::{Form, Part};
use inventory::Pasted;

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
            if read.sources.contains(name) {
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

    fn inventory(&self) -> Pasted {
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
                    || other.hosts.is_empty() && !other.mentions("(?m)^(apiVersion|msg):")
                {
                    pasted.add(block);
                }
            }
        }
        if pasted.hosts.is_empty() && regex(r"(?m)^\[kube[_-]").is_match(self.form.get(Part::Prose))
        {
            pasted.add(self.form.get(Part::Prose));
        }
        for (group, text) in &self.group_vars {
            let mut own = Pasted::default();
            own.add(text);
            own.vars.values().flatten().for_each(|(name, yaml)| pasted.set(group, name, yaml));
        }
        self.host_vars.iter().for_each(|(host, text)| pasted.add_host_vars(host, text));
        pasted.unmask();
        pasted
    }

    pub fn draft(&self, keep_names: bool) -> Draft {
        let mut secrets = Secrets::default();
        secrets.learn(self.form.get(Part::Inventory));
        secrets.learn(self.form.get(Part::Command));
        let embedded = self.embedded().filter(|(_, files)| keep_names || files.is_empty());
        let (parts, files, gaps, pasted) = match embedded {
            Some((text, files)) => {
                (vec![plan::Piece::Private(text)], files, Vec::new(), self.inventory())
            }
            None => {
                let plan = plan::Plan::new(self);
                (plan.pieces(), Files::new(), plan.gaps(), plan.inventory)
            }
        };
        let groups: BTreeSet<_> = pasted.groups.keys().map(String::as_str).collect();
        let mut names = Names::new(pasted.hosts.iter().map(String::as_str), &groups);
        let piece = |piece| match piece {
            plan::Piece::Private(text) if !keep_names => names.replace(&secrets.replace(&text)),
            plan::Piece::Private(text) => secrets.replace(&text),
            plan::Piece::Public(text) => text,
        };
        let text = parts.into_iter().map(piece).collect();
        let files = files
            .into_iter()
            .map(|(name, content)| {
                (name, secrets.replace(&String::from_utf8_lossy(&content)).into_bytes())
            })
            .collect();
        Draft {
            text,
            files,
            gaps,
            replaced: secrets.replaced.into_iter().chain(names.replaced).collect(),
        }
    }
}
