//! The parts of kubespray's bug report form: with headings, with bold labels, or as plain text.

use std::collections::BTreeMap;

use super::markdown::{self, Kind};
use crate::text::regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// All that is under no label of interest.
    Prose,
    Reproduce,
    Os,
    Version,
    Plugin,
    Inventory,
    Command,
    Output,
    /// Ansible's and Python's versions, which must not pass for kubespray's.
    Tools,
}

impl Part {
    /// It takes a few lines, so a heading of the reporter's own is no part of it.
    fn is_short(self) -> bool {
        matches!(self, Self::Os | Self::Version | Self::Plugin | Self::Tools)
    }
}

const LABELS: [(&str, Part); 9] = [
    (
        "What happened|What did you expect to happen|Anything else (?:do )?we need to know|Environment|Cloud provider or hardware configuration",
        Part::Prose,
    ),
    ("How can we reproduce it", Part::Reproduce),
    ("OS", Part::Os),
    ("Version of Kubespray|Kubespray version", Part::Version),
    ("Network plugin used", Part::Plugin),
    ("Full inventory with variables|Copy of your inventory file", Part::Inventory),
    ("Command used to invoke ansible", Part::Command),
    ("Output of ansible run", Part::Output),
    ("Version of Ansible|Version of Python", Part::Tools),
];

#[derive(Default)]
pub(super) struct Form {
    /// All that stands under each label.
    texts: BTreeMap<Part, String>,
    /// The code blocks in those texts.
    code: BTreeMap<Part, Vec<String>>,
    /// The reporter's own account, without code blocks and without others' comments.
    pub sentences: String,
}

impl Form {
    pub fn read(text: &str) -> Self {
        let labels = LABELS.map(|(label, part)| {
            (
                regex(&format!(
                    r"^[\s#*-]*(?:{label})[\s*]*(?:\(.*?\)[\s*]*)*\??[\s*]*(?::[\s*]*(.*))?$"
                )),
                part,
            )
        });
        let (mut form, mut part) = (Self::default(), Part::Prose);
        let is_heading = |line: &str| {
            line.starts_with("### ") && labels.iter().any(|(label, _)| label.is_match(line))
        };
        let fields = markdown::cut_if_unclosed(text, is_heading);
        for (kind, written) in fields.into_iter().flat_map(markdown::split) {
            match kind {
                Kind::Comment => {}
                Kind::Code(code) => {
                    form.add(part, written.trim_end_matches('\n'));
                    form.code.entry(part).or_default().push(code);
                }
                // A report that is copied from a browser has no markup, so a label is found by its words.
                Kind::Other => {
                    for mut line in written.lines() {
                        if let Some((found, next)) = labels
                            .iter()
                            .find_map(|(label, part)| Some((label.captures(line)?, *part)))
                        {
                            (part, line) = (next, found.get(1).map_or("", |rest| rest.as_str()));
                        } else if line.starts_with("##") && part.is_short() {
                            part = Part::Prose;
                        }
                        if !["_No response_", "No response"].contains(&line.trim()) {
                            form.add(part, line);
                            if matches!(part, Part::Prose | Part::Reproduce) {
                                form.sentences += &format!("{line}\n");
                            }
                        }
                    }
                }
            }
        }
        form
    }

    /// Adds text that is not Markdown.
    pub fn add(&mut self, part: Part, text: &str) {
        let own = self.texts.entry(part).or_default();
        own.push_str(text);
        own.push('\n');
    }

    /// Adds a comment on the issue, which has no labels.
    pub fn add_comment(&mut self, text: &str) {
        self.add(Part::Prose, text);
        self.code.entry(Part::Prose).or_default().extend(markdown::code_blocks(text));
    }

    /// Adds a file that the part links to.
    pub fn add_file(&mut self, part: Part, text: &str) {
        self.add(part, text);
        self.code.entry(part).or_default().push(text.to_owned());
    }

    pub fn parts(&self) -> impl Iterator<Item = (Part, &str)> {
        self.texts.iter().map(|(part, text)| (*part, text.as_str()))
    }

    pub fn code(&self, part: Part) -> &[String] {
        self.code.get(&part).map_or(&[], Vec::as_slice)
    }

    /// The part's code blocks, or all of it if it has none.
    pub fn blocks(&self, part: Part) -> Vec<&str> {
        match self.code(part) {
            [] => vec![self.get(part)],
            code => code.iter().map(String::as_str).collect(),
        }
    }

    pub fn get(&self, part: Part) -> &str {
        self.texts.get(&part).map_or("", String::as_str)
    }

    /// The part, then those where people also put such things.
    pub fn places(&self, part: Part) -> impl Iterator<Item = &str> {
        [part, Part::Reproduce, Part::Prose, Part::Output].into_iter().map(|part| self.get(part))
    }
}
