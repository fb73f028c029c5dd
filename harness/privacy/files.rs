//! Which of a scenario's files may leave the machine. A file that is not chosen here stays.

use std::collections::BTreeMap;

use regex::regex;

use super::commands::file_flags;
use super::secrets::{Common, Origin, Secrets};
use super::{naming, yaml};
use crate::scenario::{Files, Scenario, Step, arguments, inventory};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Inventory,
    Variables,
    /// A limit file, a patch for kubeadm, or a file that the scenario names.
    Needed,
    /// A password file that a replay reads. It gets a made-up content.
    Replaced,
    /// A password file or a key.
    Secret,
    Unknown,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Whether the text has this file's name as a whole word.
fn mentions(text: &str, path: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c))
        .any(|word| word == file_name(path))
}

/// Whether a path in a command ends in the file's name, or the other way round.
fn is_same(path: &str, name: &str) -> bool {
    file_name(path) == file_name(name)
}

/// What a scenario does with its files.
#[derive(Default)]
struct Uses<'a> {
    /// The files that Ansible gets as an inventory, and whether each is the only one.
    sources: BTreeMap<&'a str, bool>,
    /// The files that a command names with `@`.
    attached: Vec<&'a str>,
    passwords: Vec<&'a str>,
    /// The scenario's text, and that of its inventories and variables.
    text: String,
}

impl<'a> Uses<'a> {
    fn new(scenario: &'a Scenario, args: &'a [String]) -> Self {
        let mut uses = Self { text: scenario.text.clone(), ..Self::default() };
        let runs = || scenario.all_steps().filter_map(Step::as_run);
        for run in runs() {
            // A run names a file from the inventory's folder and a scenario from its own, so the two
            // are matched by name and content.
            for source in &run.inventory.sources {
                let content = &run.inventory.files[source];
                let own = scenario
                    .files
                    .iter()
                    .filter(|(name, own)| is_same(name, source) && *own == content);
                let is_alone = run.inventory.sources.len() == 1;
                uses.sources.extend(own.map(|(name, _)| (name.as_str(), is_alone)));
            }
        }
        for args in runs().map(|run| run.args.as_slice()).chain([args]) {
            uses.passwords.extend(file_flags(args).iter().map(|flag| flag.file));
            uses.attached.extend(args.iter().filter_map(|word| arguments::at_file(word)));
        }
        for (name, content) in &scenario.files {
            let text = String::from_utf8_lossy(content);
            if uses.is_inventory(name, &text) || uses.has_variables(name) {
                uses.text += &text;
            }
        }
        uses
    }

    /// Any file with no ending passes for an inventory in a run, though it may be a password file.
    fn is_inventory(&self, name: &str, text: &str) -> bool {
        self.sources.get(name).is_some_and(|&is_alone| is_alone || lists_hosts(name, text))
    }

    fn has_variables(&self, name: &str) -> bool {
        is_vars_file(name) || self.attached.iter().any(|path| is_same(path, name))
    }
}

pub(crate) fn lists_hosts(name: &str, text: &str) -> bool {
    regex!(r"(?m)^\s*\[[\w:.-]+\]|\b(hosts|children).?:|\sansible_\w+=").is_match(text)
        || regex!(r"(^|/)(hosts|inventory)(\.ini)?$").is_match(name)
}

fn is_vars_file(name: &str) -> bool {
    regex!(r"(^|/)(group|host)_vars/([^/]+|.+/[^./]+|.+\.(ya?ml|json))$").is_match(name)
        && !regex!(r"\.(ya?ml|json)[^/]+$|(~|\.bak|\.orig|\.old)$").is_match(name)
}

impl Secrets {
    /// The scenario's text and the files that may leave with it, without their secrets.
    ///
    /// `args` are those that the run added to each command.
    pub fn publish(&mut self, scenario: &Scenario, args: &[String]) -> (String, Files) {
        let runs = scenario.all_steps().filter_map(Step::as_run).map(|run| run.args.as_slice());
        for flag in runs.chain([args]).flat_map(file_flags).filter(|flag| flag.is_vault) {
            let mut own =
                scenario.files.iter().filter(|(name, _)| is_same(flag.file, name)).peekable();
            if own.peek().is_none() {
                self.password_from_script(scenario, flag.file);
            }
            own.for_each(|(name, content)| self.add_vault_password(name, content));
        }
        let uses = Uses::new(scenario, args);
        let file = |(name, content): (&String, &Vec<u8>)| {
            let clean = self.file(name, content, &uses);
            self.left_out.extend(clean.is_none().then(|| name.clone()));
            Some((name.clone(), clean?.into_bytes()))
        };
        let files = scenario.files.iter().filter_map(file).collect();
        (self.scenario(&scenario.text), files)
    }

    /// Learns from an inventory's folder, none of which leaves as a file.
    pub fn learn_files(&mut self, files: &Files, command: &str) {
        let args = shlex::split(command).unwrap_or_default();
        let flags = file_flags(&args);
        for (name, content) in files {
            if flags.iter().any(|flag| flag.is_vault && is_same(flag.file, name)) {
                self.add_vault_password(name, content);
            }
        }
        let texts = files.iter().map(|(name, content)| (name, String::from_utf8_lossy(content)));
        let uses = Uses {
            passwords: flags.iter().map(|flag| flag.file).collect(),
            text: texts
                .filter(|(name, text)| is_vars_file(name) || lists_hosts(name, text))
                .map(|(_, text)| text)
                .collect(),
            ..Uses::default()
        };
        for (name, content) in files {
            self.file(name, content, &uses);
        }
    }

    fn add_vault_password(&mut self, name: &str, content: &[u8]) {
        self.vault_passwords.insert(content.trim_ascii().to_vec());
        self.redact(name, &String::from_utf8_lossy(content), Origin::Value);
    }

    /// A shell step may write the password file, as in `echo WORD > FILE`.
    fn password_from_script(&mut self, scenario: &Scenario, file: &str) {
        self.missing_password = Some(file.to_owned());
        let scripts = scenario.all_steps().filter_map(|step| match step {
            Step::Shell(shell) => Some(shell.script.as_str()),
            _ => None,
        });
        let writes = regex!(r"(?:echo|printf) +([^\n>]+)> *([^\s;&]+)");
        for found in scripts.flat_map(|script| writes.captures_iter(script)) {
            let password = shlex::split(&found[1]).and_then(|mut words| words.pop());
            if let Some(password) = password.filter(|_| mentions(&found[2], file)) {
                self.add_vault_password(file, password.as_bytes());
            }
        }
    }

    fn kind(&self, name: &str, text: &str, uses: &Uses) -> Kind {
        let is_key =
            regex!(r"^\s*(-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File)").is_match(text);
        let is_looked_up = self.lookups.iter().any(|lookup| mentions(lookup, name));
        let is_named = mentions(&uses.text, name);
        let is_one_word = text.split_whitespace().count() == 1;
        let is_attached = uses.attached.iter().any(|path| is_same(path, name));
        match name {
            _ if uses.passwords.iter().any(|path| is_same(path, name)) => Kind::Secret,
            _ if is_key && !is_looked_up => Kind::Secret,
            _ if uses.has_variables(name) && yaml::is_mapping(text) => Kind::Variables,
            _ if is_vars_file(name) => Kind::Unknown,
            _ if name.ends_with(".creds") => Kind::Secret,
            _ if is_looked_up => Kind::Replaced,
            _ if regex!("(^|/)credentials/").is_match(name) => Kind::Secret,
            _ if uses.is_inventory(name, text) => Kind::Inventory,
            _ if naming::is_secret_file(name) => {
                if is_named {
                    Kind::Replaced
                } else {
                    Kind::Secret
                }
            }
            _ if is_attached => Kind::Needed,
            _ if is_named && is_one_word => Kind::Replaced,
            _ if is_one_word && !uses.text.contains(text.trim()) => Kind::Secret,
            _ if is_named || regex!(r"(^|/)patches/.+\.(ya?ml|json)$").is_match(name) => {
                Kind::Needed
            }
            _ => Kind::Unknown,
        }
    }

    /// `None` if the file stays behind. Its secrets are learnt all the same, as a log may show them.
    fn file(&mut self, name: &str, content: &[u8], uses: &Uses) -> Option<String> {
        let text = std::str::from_utf8(content).ok()?;
        let is_vault = inventory::is_vault(text);
        let text = if is_vault { self.open(text)? } else { text.to_owned() };
        let all = match file_name(name) {
            _ if is_vault => Some(Origin::Vault),
            name => regex!(r"(?i)^(vault|secrets?|passwords?|credentials)\.")
                .is_match(name)
                .then_some(Origin::Vault),
        };
        let is_document = yaml::is_mapping(&text) && !text.trim().is_empty();
        match self.kind(name, &text, uses) {
            Kind::Inventory => Some(self.inventory(&text, all)),
            Kind::Variables => Some(self.variables(&text, all)),
            Kind::Needed if is_document => Some(self.variables(&text, all)),
            Kind::Needed if !is_vault => Some(self.clean(&text, Common::None)),
            Kind::Needed | Kind::Replaced => {
                Some(self.redact(name, &text, all.unwrap_or(Origin::Value)))
            }
            Kind::Secret => {
                self.redact(name, &text, Origin::Value);
                self.learn_pasted(&text);
                None
            }
            Kind::Unknown if regex!("(?m)^steps:").is_match(&text) => {
                self.scenario(&text);
                None
            }
            Kind::Unknown if is_document || !is_vault => {
                if is_document {
                    self.variables(&text, all)
                } else {
                    self.clean_as(&text, Common::None, Origin::Unused)
                };
                None
            }
            Kind::Unknown => {
                self.redact(name, &text, Origin::Value);
                None
            }
        }
    }
}
