//! Secrets in words that are split as a shell would: a command's, and those of an INI inventory.

use std::ops::Range;

use regex::regex;

use super::secrets::{Common, Origin, Secrets};
use super::splice;
use super::values::{Place, Role};
use crate::scenario::arguments::at_file;

/// Each word as it is written. Ansible keeps a template together, with or without quotes.
fn words(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    regex!(r#"(?s)(?:\{\{[^{\n]*?\}\}|\\.|'[^']*'|"(?:[^"\\]|\\.)*"|\S)+"#).find_iter(text)
}

fn unquoted(word: &str) -> String {
    match shlex::split(word).as_deref() {
        Some([one]) if !word.starts_with("{{") => one.clone(),
        _ => word.to_owned(),
    }
}

/// `new` as one word, in the quotes that `old` has where they will do.
fn quoted_like(old: &str, new: &str) -> String {
    match old.chars().next() {
        Some('"') if !new.contains(['"', '\\']) => format!("\"{new}\""),
        Some('{') if old.starts_with("{{") => new.to_owned(),
        Some(first) if first != '\'' && regex!(r"^[\w.,:=/@+%-]+$").is_match(new) => new.to_owned(),
        _ => format!("'{}'", new.replace('\'', r"'\''")),
    }
}

/// The flags of ansible-playbook whose value is a file with a password or a key in it.
pub(super) struct FileFlag<'a> {
    /// The flag and its value, among the arguments.
    pub words: Range<usize>,
    pub file: &'a str,
    pub is_vault: bool,
}

pub(super) fn file_flags(args: &[String]) -> Vec<FileFlag<'_>> {
    let flag = regex!(r"^--(vault-id|[a-z]+-pass(?:word)?-file|private-key|key-file)(?:=(.*))?$");
    let one = |(at, word)| {
        let found = flag.captures(word)?;
        let (file, count) = match found.get(2) {
            Some(file) => (file.as_str(), 1),
            None => (args.get(at + 1).map(String::as_str)?, 2),
        };
        let file = if &found[1] == "vault-id" { file.rsplit('@').next()? } else { file };
        Some(FileFlag { words: at..at + count, file, is_vault: found[1].starts_with("vault") })
    };
    args.iter().map(String::as_str).enumerate().filter_map(one).collect()
}

impl Secrets {
    /// The arguments of ansible-playbook, as a scenario has them.
    pub fn command(&mut self, line: &str) -> String {
        let written: Vec<_> = words(line).collect();
        let args: Vec<_> = written.iter().map(|word| unquoted(word.as_str())).collect();
        let mut edits = Vec::new();
        for ((word, old), new) in written.iter().zip(&args).zip(self.each_argument(&args)) {
            match new {
                None => {
                    edits.push((line[..word.start()].trim_end().len()..word.end(), String::new()))
                }
                Some(new) if new != *old => {
                    edits.push((word.range(), quoted_like(word.as_str(), &new)))
                }
                Some(_) => {}
            }
        }
        splice(line, edits)
    }

    pub fn arguments(&mut self, args: &[String]) -> Vec<String> {
        self.each_argument(args).into_iter().flatten().collect()
    }

    /// Gives `None` for an argument that names a password file. That file is never published, and a
    /// replay does not need it, since vaults are published as plain text.
    fn each_argument(&mut self, args: &[String]) -> Vec<Option<String>> {
        let flags = file_flags(args);
        let clean = |(at, word): (usize, &String)| {
            if flags.iter().any(|flag| flag.words.contains(&at)) {
                return None;
            }
            let follows_flag =
                at > 0 && regex!("^(-[a-zA-Z]*e|--extra[a-z-]*)$").is_match(&args[at - 1]);
            let joined =
                regex!("^(-[bvkKCD]*e=?|--extra[a-z-]*=)").find(word).map(|flag| flag.end());
            Some(match joined.or(follows_flag.then_some(0)) {
                Some(start) => word[..start].to_owned() + &self.extra_vars(&word[start..]),
                None => self.clean(word, Common::None),
            })
        };
        args.iter().enumerate().map(clean).collect()
    }

    fn extra_vars(&mut self, text: &str) -> String {
        match text.chars().next() {
            _ if at_file(text).is_some() => text.to_owned(),
            Some('{' | '[') => self.variables(text, None),
            _ if !text.contains('=') => self.text(text),
            _ => self.settings(text, None),
        }
    }

    /// Words such as `name=value`, among others.
    fn settings(&mut self, text: &str, secret: Option<Origin>) -> String {
        let mut edits = Vec::new();
        for word in words(text) {
            let Some((name, written)) = word.as_str().split_once('=') else {
                edits.push((word.range(), self.clean(word.as_str(), Common::None)));
                continue;
            };
            let old = unquoted(written);
            let new = self.setting(name.trim_start_matches(['\'', '"']), &old, secret);
            if new != old {
                edits.push((word.end() - written.len()..word.end(), quoted_like(written, &new)));
            }
        }
        splice(text, edits)
    }

    /// The value may be one of Python's literals, which YAML reads too.
    fn setting(&mut self, name: &str, value: &str, secret: Option<Origin>) -> String {
        let place = Place::new(Role::Variables, secret).below(name);
        let is_literal = regex!(r#"^(?:\[.*\]|\{\s*['"].*\}|".*"|'.*')$"#).is_match(value);
        let as_literal = is_literal.then(|| self.yaml(value, &place)).flatten();
        as_literal.unwrap_or_else(|| self.value(value, &place))
    }

    pub(super) fn ini(&mut self, text: &str, secret: Option<Origin>) -> String {
        let mut out = String::new();
        for whole in text.split_inclusive('\n') {
            let line = whole.trim_end();
            // A line such as `name = value` is never a host's, so it is taken as one setting in any
            // section. That also covers the INI files of other programs.
            if let Some(found) = regex!(r"^(\s*([^\s=#;]+)(?:\s*=\s*|:\s+))(.*)$").captures(line) {
                // Python drops a comment after a literal, and Ansible keeps one after other text.
                let value =
                    regex!(r#"^('[^']*'|"[^"]*"|\d+|\[.*\]|\{.*\})\s+#"#).captures(&found[3]);
                let value = value.as_ref().map_or(&found[3], |literal| &literal[1]);
                out += &found[1];
                out += &self.setting(&found[2], value, secret);
                out += &self.comment(
                    &found[3][value.len()..],
                    self.origin(&Place::new(Role::Variables, secret).below(&found[2])).is_some(),
                );
            } else {
                let starts_comment = |word: &regex::Match| {
                    word.as_str().starts_with('#') || line.trim_start().starts_with(';')
                };
                let end = words(line).find(starts_comment).map_or(line.len(), |word| word.start());
                out += &self.settings(&line[..end], secret);
                out += &self.comment(&line[end..], secret.is_some());
            }
            out += &whole[line.len()..];
        }
        out
    }
}
