//! A reporter's command line, without what only their machine has.

use std::path::Path;

use regex::regex;

use crate::scenario::arguments::{at_file, quote};

/// Flags that name the reporter's own files.
const LOCAL: [&str; 8] = [
    "-i",
    "--inventory",
    "--inventory-file",
    "--private-key",
    "--key-file",
    "--vault-password-file",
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
    /// What was guessed or left out.
    pub gaps: Vec<String>,
}

/// Every `ansible-playbook` command in the text.
pub(super) fn find(text: &str) -> Vec<Command> {
    let joined = regex!(r"\\[ \t]*\n")
        .replace_all(text, " ")
        .replace(['“', '”'], "\"")
        .replace(['‘', '’'], "'");
    let line = regex!(r"ansible-playbook[ \t]+([^`\n]+)");
    let is_playbook = regex!(r"^[^@=]*\.ya?ml$|^kubernetes_sigs\.kubespray\.");
    let parse = |rest: &str| {
        let words = shlex::split(rest)
            .unwrap_or_else(|| rest.split_whitespace().map(str::to_owned).collect());
        let mut words = words
            .into_iter()
            .take_while(|word| !word.starts_with(['|', '>', '&', ';']) && !word.starts_with("2>"));
        let mut command = Command::default();
        while let Some(word) = words.next() {
            if word.starts_with('-') {
                command.add_flag(&word, &mut words);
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

    fn add_flag(&mut self, word: &str, rest: &mut impl Iterator<Item = String>) {
        let takes_value = |flag: &str| LOCAL.contains(&flag) || WITH_VALUE.contains(&flag);
        let (flag, value) = match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((flag, value)) => (flag, Some(value.to_owned())),
            None if takes_value(word) => (word, rest.next()),
            None if word.get(..2).is_some_and(takes_value) => {
                (&word[..2], Some(word[2..].trim_start_matches('=').to_owned()))
            }
            None => (word, None),
        };
        if value.as_deref().and_then(at_file).is_some() {
            self.gaps
                .push(format!("the command has `{flag} @FILE`, and the report lacks that file"));
        } else if !LOCAL.contains(&flag)
            && !regex!("^(-v+|--verbose|--ask-vault-pass(word)?)$").is_match(flag)
        {
            self.flags.push((flag.to_owned(), value));
        }
    }

    pub fn limit(&self) -> Vec<&str> {
        let limit = self
            .flags
            .iter()
            .rfind(|(flag, _)| flag == "-l" || flag == "--limit")
            .and_then(|(_, value)| value.as_deref());
        limit.map(|limit| limit.split([',', ':']).map(str::trim).collect()).unwrap_or_default()
    }

    pub fn is_root(&self) -> bool {
        let short_flags = regex!("^-[a-zA-Z]*b[a-zA-Z]*$");
        self.flags.iter().any(|(flag, value)| {
            flag == "--become"
                || short_flags.is_match(flag)
                || (value.as_deref() == Some("root") && ["-u", "--user"].contains(&flag.as_str()))
        })
    }

    /// The command that builds the cluster for this one.
    pub fn cluster_command(&self) -> Self {
        let flags = self.flags.iter().filter(|(flag, _)| {
            LOGIN.contains(&flag.as_str()) || regex!("^-[bKkv]+$").is_match(flag)
        });
        Self { playbook: "cluster.yml", flags: flags.cloned().collect(), ..Self::default() }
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
    #[case("ansible-playbook [core 2.16.3]", "")]
    fn the_reporters_paths_go(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(find(text).iter().map(Command::line).collect::<Vec<_>>().join("; "), expected);
    }
}
