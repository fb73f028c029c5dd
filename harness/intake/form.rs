//! The parts of kubespray's bug report form: with headings, with bold labels, or as plain text.

use std::collections::BTreeMap;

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
pub(super) struct Form(BTreeMap<Part, String>);

/// Follows Markdown's code fences, line by line.
#[derive(Default)]
struct Fence(Option<String>);

impl Fence {
    /// Whether the line opens or closes a block.
    fn turns_at(&mut self, line: &str) -> bool {
        let line = line.trim();
        let run: String = line.chars().take_while(|&c| c == '`' || c == '~').collect();
        let turns = match &self.0 {
            Some(open) => run.starts_with(open.as_str()) && run.len() == line.len(),
            None => run.len() >= 3 && !line[run.len()..].contains('`'),
        };
        if turns {
            self.0 = self.0.is_none().then_some(run);
        }
        turns
    }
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
        let (mut form, mut fence, mut part, mut in_comment) =
            (Self::default(), Fence::default(), Part::Prose, false);
        for mut line in text.lines() {
            if !fence.turns_at(line) && fence.0.is_none() {
                if in_comment || line.trim_start().starts_with("<!--") {
                    in_comment = !line.contains("-->");
                    continue;
                }
                if let Some((found, next)) =
                    labels.iter().find_map(|(label, part)| Some((label.captures(line)?, *part)))
                {
                    (part, line) = (next, found.get(1).map_or("", |rest| rest.as_str()));
                }
            }
            if !["_No response_", "No response"].contains(&line.trim()) {
                form.add(part, line);
            }
        }
        form
    }

    pub fn add(&mut self, part: Part, text: &str) {
        let own = self.0.entry(part).or_default();
        own.push_str(text);
        own.push('\n');
    }

    pub fn get(&self, part: Part) -> &str {
        self.0.get(&part).map_or("", String::as_str)
    }

    /// The part, then those where people also put such things.
    pub fn places(&self, part: Part) -> impl Iterator<Item = &str> {
        [part, Part::Reproduce, Part::Prose, Part::Output].into_iter().map(|part| self.get(part))
    }
}

/// The text's code blocks, or all of it if it has none.
pub(super) fn blocks(text: &str) -> Vec<String> {
    let (mut found, mut fence) = (Vec::new(), Fence::default());
    for line in text.lines() {
        match (fence.turns_at(line), &fence.0) {
            (true, Some(_)) => found.push(String::new()),
            (false, Some(_)) => {
                found.last_mut().into_iter().for_each(|block| *block += &format!("{line}\n"))
            }
            _ => {}
        }
    }
    if found.is_empty() { vec![text.to_owned()] } else { found }
}
