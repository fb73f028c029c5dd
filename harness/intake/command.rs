//! A reporter's command line, without what only their machine has.

use std::path::Path;

use regex::{Captures, Regex, regex};

use super::inventory::Pasted;
use crate::scenario::arguments::{at_file, quote};

/// Flags that name the reporter's own files.
const LOCAL: [&str; 9] = [
    "-i",
    "--inventory",
    "--inventory-file",
    "--private-key",
    "--key-file",
    "--vault-password-file",
    "--vault-pass-file",
    "--vault-id",
    "--become-password-file",
];
const WITH_VALUE: [&str; 17] = [
    "-u",
    "--user",
    "-e",
    "--extra-vars",
    "-l",
    "--limit",
    "-t",
    "--tags",
    "--skip-tags",
    "-f",
    "--forks",
    "-T",
    "--timeout",
    "--become-user",
    "--become-method",
    "--start-at-task",
    "--ssh-extra-args",
];
/// The flags for logging in, which a `setup` step needs too.
const LOGIN: [&str; 8] = [
    "-u",
    "--user",
    "-b",
    "--become",
    "--become-user",
    "--become-method",
    "-K",
    "--ask-become-pass",
];
/// A reporter's own playbook mostly imports one of these, and a word in its name tells which.
const PLAYBOOKS: [(&str, &str); 7] = [
    ("scale", "scale.yml"),
    ("upgrade", "upgrade-cluster.yml"),
    ("remove", "remove-node.yml"),
    ("recover", "recover-control-plane.yml"),
    ("reset", "reset.yml"),
    ("facts", "playbooks/facts.yml"),
    ("", "cluster.yml"),
];

#[derive(Debug, Default)]
pub(super) struct Command {
    pub playbook: &'static str,
    /// Each flag, with its value if it has one.
    pub flags: Vec<(String, Option<String>)>,
    pub collection: bool,
    /// Its limit was a placeholder.
    pub has_blank_limit: bool,
    /// What was guessed or left out.
    pub gaps: Vec<String>,
}

/// What a command does with a file that it names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileUse {
    Variables,
    Limit,
    /// It opens a vault.
    Password,
}

/// Gives the value that a flag has in place of a file's path, or `None` if the file is not at hand.
type Locate<'a> = &'a mut dyn FnMut(FileUse, &str) -> Option<String>;

/// Every `ansible-playbook` command in a report's text, without its files and its placeholders.
pub(super) fn find(text: &str) -> Vec<Command> {
    let text = regex!(r"<\w[\w ,.-]*>").replace_all(text, "<value>");
    let mut commands = find_with(&text, &mut |_, _| None);
    for command in &mut commands {
        for (flag, value) in std::mem::take(&mut command.flags) {
            command.add_without_placeholders(&flag, value);
        }
    }
    commands
}

/// The same for the form's own field, where an alias or a wrapper may stand for `ansible-playbook`.
pub(super) fn find_by_any_name(field: &str) -> Vec<Command> {
    let program = regex!(r"(?m)^[`$# \t]*[\w./-]+(?: run)?( +(?:-|\S+\.ya?ml +-))");
    find(&program.replace_all(field, "ansible-playbook$1"))
}

/// The files that those commands name, but for inventories and SSH keys.
pub(super) fn files(text: &str) -> Vec<(FileUse, String)> {
    let mut files = Vec::new();
    find_with(text, &mut |usage, path| {
        files.push((usage, path.to_owned()));
        None
    });
    files
}

/// The commands as they were typed, with their files where `locate` puts them.
pub(super) fn find_with(text: &str, locate: Locate) -> Vec<Command> {
    let joined = regex!(r"\\[ \t]*\n")
        .replace_all(text, " ")
        .replace(['“', '”'], "\"")
        .replace(['‘', '’'], "'");
    let line = regex!(r"ansible-playbook[ \t]+([^`\n]+)");
    let is_playbook = regex!(r"^[^@=]*\.ya?ml$|^kubernetes_sigs\.kubespray\.");
    let mut parse = |rest: &str| {
        // A line that is copied out of a script's string has all its quotes escaped.
        let is_escaped = !regex!(r#"(^|[^\\])["']"#).is_match(rest);
        let rest = if is_escaped { rest.replace("\\\"", "\"") } else { rest.to_owned() };
        let words = shlex::split(&rest)
            .unwrap_or_else(|| rest.split_whitespace().map(str::to_owned).collect());
        let mut words = words
            .into_iter()
            .take_while(|word| !word.starts_with(['|', '>', '&', ';']) && !word.starts_with("2>"));
        let mut command = Command::default();
        while let Some(word) = words.next() {
            if word.starts_with('-') {
                command.add_flag(&word, &mut words, locate);
            } else if is_playbook.is_match(&word) {
                command.set_playbook(&word);
            }
        }
        Some(command).filter(|command| !command.playbook.is_empty())
    };
    joined
        .split("&&")
        .flat_map(|part| line.captures_iter(part))
        .filter_map(|found| parse(&found[1]))
        .collect()
}

fn is_limit(flag: &str) -> bool {
    flag == "-l" || flag == "--limit"
}

fn is_extra_vars(flag: &str) -> bool {
    flag == "-e" || flag == "--extra-vars"
}

/// Whether the text has `<a name>` or a shell's variable where the reporter had a value.
fn has_placeholder(text: &str) -> bool {
    regex!(r"<value>|(^|[=,:])\$(\{\w+\}|[A-Z_]+)($|[,:])").is_match(text)
}

fn is_vault_flag(flag: &str) -> bool {
    regex!("^--vault-(id|pass(word)?-file)$").is_match(flag)
}

impl Command {
    fn set_playbook(&mut self, word: &str) {
        self.collection = word.starts_with("kubernetes_sigs.");
        let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
        self.playbook = PLAYBOOKS
            .iter()
            .find(|(sign, _)| name.contains(sign))
            .map_or("", |(_, playbook)| playbook);
        if !self.collection && !self.playbook.ends_with(&name.replace('_', "-")) {
            self.gaps.push(format!(
                "the reporter ran a playbook of their own; {} stands in",
                self.playbook
            ));
        }
    }

    fn add_flag(&mut self, word: &str, rest: &mut impl Iterator<Item = String>, locate: Locate) {
        let takes_value = |flag: &str| LOCAL.contains(&flag) || WITH_VALUE.contains(&flag);
        let mended = regex!(r"^-([a-z]{3,}-[a-z-]+)$").replace(word, "--$1");
        let word = if word.get(..2).is_some_and(takes_value) { word } else { &mended };
        let (flag, value) = match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((flag, value)) => (flag, Some(value.to_owned())),
            None if takes_value(word) => (word, rest.next()),
            None if word.get(..2).is_some_and(takes_value) => {
                (&word[..2], Some(word[2..].trim_start_matches('=').to_owned()))
            }
            None => (word, None),
        };
        if let Some(path) = value.as_deref().and_then(at_file) {
            let usage = if is_limit(flag) { FileUse::Limit } else { FileUse::Variables };
            match locate(usage, path) {
                Some(value) => self.flags.push((flag.to_owned(), Some(value))),
                None => self.gaps.push(format!(
                    "the command has `{flag} @FILE`, and the report lacks that file"
                )),
            }
        } else if let Some(path) = value.as_deref().filter(|_| is_vault_flag(flag)) {
            // `--vault-id` may have a label before its file.
            let path =
                path.split_once('@').filter(|_| flag == "--vault-id").map_or(path, |id| id.1);
            let place = locate(FileUse::Password, path);
            self.flags.extend(place.map(|place| ("--vault-password-file".into(), Some(place))));
        } else if !LOCAL.contains(&flag)
            && !regex!("^(-v+|--verbose|--ask-vault-pass(word)?)$").is_match(flag)
        {
            self.flags.push((flag.to_owned(), value));
        }
    }

    fn add_without_placeholders(&mut self, flag: &str, value: Option<String>) {
        let words = value.iter().flat_map(|value| value.split_whitespace());
        let (blanks, given): (Vec<_>, Vec<_>) = words.partition(|word| has_placeholder(word));
        if blanks.is_empty() {
            self.flags.push((flag.to_owned(), value));
        } else if is_limit(flag) {
            self.has_blank_limit = true;
        } else {
            self.gaps.push(format!("`{flag}` has a placeholder for a value, which is left out"));
            let are_pairs = is_extra_vars(flag) && given.iter().all(|word| word.contains('='));
            if are_pairs && !given.is_empty() {
                self.flags.push((flag.to_owned(), Some(given.join(" "))));
            }
        }
    }

    pub fn limit(&self) -> Vec<&str> {
        let limit = self
            .flags
            .iter()
            .rfind(|(flag, _)| is_limit(flag))
            .and_then(|(_, value)| value.as_deref());
        limit.map(|limit| limit.split([',', ':']).map(str::trim).collect()).unwrap_or_default()
    }

    /// Spells out each pattern in the limit that matches hosts and no group, since it would not
    /// match them under new names.
    pub fn spell_out_limit(&mut self, inventory: &Pasted) {
        let spell = |term: &Captures| {
            let (sign, pattern) = (&term[1], &term[2]);
            let pattern = match pattern.strip_prefix('~') {
                Some(regex) => format!("^(?:{regex})"),
                None if pattern.contains(['*', '?']) => {
                    format!("^{}$", regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", "."))
                }
                None => return None,
            };
            let pattern = Regex::new(&pattern).ok()?;
            let hosts = inventory.hosts.iter().filter(|host| pattern.is_match(host));
            let hosts: Vec<_> = hosts.map(|host| format!("{sign}{host}")).collect();
            let has_group = inventory.groups.keys().any(|group| pattern.is_match(group));
            (!hosts.is_empty() && !has_group).then(|| hosts.join(","))
        };
        let limits = self.flags.iter_mut().filter(|(flag, _)| is_limit(flag));
        for limit in limits.filter_map(|(_, value)| value.as_mut()) {
            let each = |term: &Captures| spell(term).unwrap_or_else(|| term[0].to_owned());
            *limit = regex!(r"(!?)([^,:\s]+)").replace_all(limit, each).into_owned();
        }
    }

    /// The value of a variable that is given as `-e name=value`.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let given = self.flags.iter().filter(|(flag, _)| is_extra_vars(flag));
        let mut words =
            given.filter_map(|(_, value)| value.as_deref()).flat_map(str::split_whitespace);
        words.find_map(|word| {
            Some(word.strip_prefix(name)?.strip_prefix('=')?.trim_matches(['"', '\'']))
        })
    }

    /// The hosts and groups that it limits the run to, or removes.
    pub fn subjects(&self) -> Vec<&str> {
        let removed = self.variable("node").into_iter().flat_map(|list| list.split(','));
        self.limit().into_iter().chain(removed).collect()
    }

    pub fn is_dry_run(&self) -> bool {
        self.flags.iter().any(|(flag, _)| flag == "--check" || flag == "-C")
    }

    pub fn is_root(&self) -> bool {
        let short_flags = regex!("^-[a-zA-Z]*b[a-zA-Z]*$");
        self.flags.iter().any(|(flag, value)| {
            flag == "--become"
                || short_flags.is_match(flag)
                || (value.as_deref() == Some("root") && ["-u", "--user"].contains(&flag.as_str()))
        })
    }

    /// Another playbook, run with this one's login and its files of variables.
    pub fn like(&self, playbook: &'static str) -> Self {
        let flags = self.flags.iter().filter(|(flag, value)| {
            let has_variables = !is_limit(flag) && value.as_deref().and_then(at_file).is_some();
            LOGIN.contains(&flag.as_str())
                || regex!("^-[bKkv]+$").is_match(flag)
                || is_vault_flag(flag)
                || has_variables
        });
        Self { playbook, flags: flags.cloned().collect(), ..Self::default() }
    }

    pub fn line(&self) -> String {
        let flag = |(flag, value): &(String, Option<String>)| match value {
            Some(value) => format!(
                " {}{}{}",
                quote(flag),
                if flag.starts_with("--") { '=' } else { ' ' },
                quote(value)
            ),
            None => format!(" {}", quote(flag)),
        };
        format!("{}{}", self.playbook, self.flags.iter().map(flag).collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        "$ A=1 ansible-playbook -i inv/hosts.yml \\\n -b -vvv /home/me/kubespray/scale.yml --limit w1 2>&1 | tee log",
        "scale.yml -b --limit=w1"
    )]
    #[case(
        "`ansible-playbook -iinv --private-key=~/.ssh/id -ume kubernetes_sigs.kubespray.upgrade_cluster`",
        "upgrade-cluster.yml -u me"
    )]
    #[case(
        "ansible-playbook facts.yml && ansible-playbook cluster.yml -e @mine.yml",
        "playbooks/facts.yml; cluster.yml"
    )]
    #[case(r#"ansible-playbook reset.yml -e "a=1 b=$(id)'s""#, r"reset.yml -e 'a=1 b=$(id)'\''s'")]
    #[case("ansible-playbook -ask-pass -umy-name reset.yml", "reset.yml --ask-pass -u my-name")]
    #[case("ansible-playbook reset.yml -u <my user> -e 'a=<x> b=2' -e c=${C}", "reset.yml -e b=2")]
    #[case("ansible-playbook reset.yml -e 'key=a$B' -l $HOST", "reset.yml -e 'key=a$B'")]
    #[case(r#"ansible-playbook reset.yml -e \"a=1 b=2\""#, "reset.yml -e 'a=1 b=2'")]
    #[case("ansible-playbook [core 2.16.3]", "")]
    fn the_reporters_paths_go(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(find(text).iter().map(Command::line).collect::<Vec<_>>().join("; "), expected);
    }

    #[test]
    fn a_command_that_the_user_types_has_no_placeholders() {
        let typed = "reset.yml -e 'motd=<b> path=$HOME'";
        let found = find_with(&format!("ansible-playbook {typed}"), &mut |_, _| None);
        assert_eq!(found[0].line(), typed);
    }

    #[rstest]
    #[case("gpu-*", "gpu-1,gpu-2")]
    #[case("kube_node:!gpu-?", "kube_node:!gpu-1,!gpu-2")]
    #[case("~gpu-[2-9]", "gpu-2")]
    #[case("kube_*,none*", "kube_*,none*")]
    fn a_pattern_for_hosts_is_spelled_out(#[case] limit: &str, #[case] expected: &str) {
        let mut inventory = Pasted::default();
        inventory.add("[kube_node]\ngpu-1\ngpu-2\nkube_3");
        let mut command = find(&format!("ansible-playbook scale.yml -l '{limit}'")).remove(0);
        command.spell_out_limit(&inventory);
        assert_eq!(command.flags[0].1.as_deref(), Some(expected));
    }
}
