//! The secrets that have been found, and their removal from any text.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use regex::regex;
use serde_json::Value;

use super::made_up::{self, KEY, MARK, SALT, TOKEN};
use super::search::{self, Search};
use super::{patterns, splice, template, vault};
use crate::error::{Error, Result};
use crate::text;

/// Where a secret was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// A value that is secret by its name, its file or its shape.
    Value,
    /// A vault, which may hold settings too. A replay needs a value of the same form.
    Vault,
    /// A pattern in a log or a script, which also matches ordinary words.
    Prose,
    /// A comment or a file that the run did not read. A sample's `password: password` is one.
    Unused,
}

struct Secret {
    /// What the list of replaced secrets calls it.
    label: String,
    origin: Origin,
    /// It is also removed where nothing marks it as a secret.
    is_searched_for: bool,
    replacement: String,
}

/// Where a secret that is also an ordinary word, such as `admin` or `1234`, is removed from a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Common {
    All,
    /// A variable may have the same value by chance, as when a user's password is their name.
    InLongerValues,
    /// The text is a name that something else refers to.
    None,
}

#[derive(Default)]
pub(crate) struct Secrets {
    known: IndexMap<String, Secret>,
    /// This is `None` while secrets are being gathered.
    search: Option<Search>,
    replacements: HashSet<String>,
    /// The variables, and the anchors as `*name`, that a secret takes its value from.
    pub(super) sources: HashSet<String>,
    /// The arguments of the lookups that a secret takes its value from.
    pub(super) lookups: BTreeSet<String>,
    pub(super) vault_passwords: IndexSet<Vec<u8>>,
    opened: HashMap<String, Option<String>>,
    /// A vault's password was used in the run and is not at hand.
    pub(super) missing_password: Option<String>,
    pub(super) left_out: BTreeSet<String>,
}

/// A switch, an empty value or a replacement holds no secret.
fn is_placeholder(value: &str) -> bool {
    regex!(r"^(?i:true|false|yes|no|on|off|null|none|basic|bearer|\[\]|\{\}|~|[[:punct:]]?|\*+)$")
        .is_match(value)
        || [TOKEN, KEY, SALT].contains(&value)
        || value.replace(MARK, "").is_empty()
        || value == "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
}

impl Secrets {
    /// Learns the secrets in all that `read` passes through them. Only then can they be removed.
    pub fn gather(read: impl Fn(&mut Self)) -> Self {
        let mut secrets = Self::default();
        let known_sources = |secrets: &Self| secrets.sources.len() + secrets.lookups.len();
        loop {
            let before = known_sources(&secrets);
            read(&mut secrets);
            // A secret may refer to a variable or a file that was read before it, so all is read
            // again until no new reference turns up.
            if known_sources(&secrets) == before {
                break;
            }
        }
        let is_searched_for =
            secrets.known.iter().enumerate().filter(|(_, (_, secret))| secret.is_searched_for);
        let search =
            Search::new(is_searched_for.map(|(number, (value, _))| (number, value.as_str())));
        for (number, (value, secret)) in secrets.known.iter_mut().enumerate() {
            let marked = (secret.origin != Origin::Vault).then(|| made_up::marked(value, number));
            let shaped = (0..20).map(|turn| made_up::same_shape(value, number + turn * 1009));
            let is_free = |new: &String| new != value && search.find(new).is_empty();
            secret.replacement =
                marked.into_iter().chain(shaped).find(is_free).unwrap_or(MARK.into());
            secrets.replacements.insert(secret.replacement.clone());
        }
        Self { search: Some(search), ..secrets }
    }

    /// What was replaced or left out, without the values.
    pub fn replaced(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.known.values().map(|secret| secret.label.clone()).collect();
        let names = names.into_iter().filter(|name| !self.left_out.contains(name));
        let files = self.left_out.iter().map(|name| format!("{name}, which is left out"));
        names.chain(files).collect()
    }

    /// Refuses a finished output that still has a secret in it.
    pub fn check(&self, output: &str) -> Result<()> {
        if let Some(file) =
            self.missing_password.as_ref().filter(|_| self.opened.values().any(Option::is_none))
        {
            return Err(Error::Usage(format!(
                "nothing was written: the vault password file {file} is not beside the scenario, so \
                 respray cannot tell which values to remove; copy it there and run the scenario again"
            )));
        }
        // A common secret cannot be told from the same word in respray's own sentences.
        let mut hits = self.search.iter().flat_map(|search| search.find(output));
        match hits.find(|hit| !hit.is_common) {
            None => Ok(()),
            Some(hit) => Err(Error::Usage(format!(
                "nothing was written: the secret in `{}` would still be in the output, where it \
                 cannot be replaced, as in a file's name; change one of the two and try again",
                self.known[hit.secret].label
            ))),
        }
    }

    /// A text with no structure, such as a log or a message, without its secrets.
    pub fn text(&mut self, text: &str) -> String {
        self.clean(text, Common::All)
    }

    /// Removes the secrets and the control characters from each text in a JSON value.
    pub fn json(&mut self, value: &mut Value) {
        self.json_with(value, &mut HashMap::new());
    }

    /// A timeline repeats a few texts many thousands of times, so `done` keeps each result.
    fn json_with(&mut self, value: &mut Value, done: &mut HashMap<String, String>) {
        match value {
            Value::String(old) => {
                let new =
                    done.entry(old.clone()).or_insert_with(|| self.text(&text::printable(old)));
                old.clone_from(new);
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.json_with(item, done)),
            Value::Object(fields) => {
                for (key, mut field) in std::mem::take(fields) {
                    self.json_with(&mut field, done);
                    fields.insert(splice(&key, self.known_in(&key, Common::None)), field);
                }
            }
            _ => {}
        }
    }

    pub(super) fn clean(&mut self, text: &str, common: Common) -> String {
        // What a pattern matches in a variable's value is a setting, so it is surely a secret.
        let origin = if common == Common::InLongerValues { Origin::Value } else { Origin::Prose };
        self.clean_as(text, common, origin)
    }

    pub(super) fn clean_as(&mut self, text: &str, common: Common, origin: Origin) -> String {
        let mut edits = Vec::new();
        for (range, label) in patterns::find(text) {
            let value = &text[range.clone()];

            let new = self.redact_template(label, value, origin);
            edits.extend((new != value).then_some((range, new)));
        }
        edits.extend(self.known_in(text, common));
        splice(text, edits)
    }

    fn known_in(&self, text: &str, common: Common) -> Vec<(Range<usize>, String)> {
        let is_removed = |hit: &search::Hit| match common {
            _ if !hit.is_common => true,
            Common::All => true,
            Common::InLongerValues => {
                hit.range.len() < text.trim().len()
                    && !text.starts_with('/')
                    && !template::expressions(text).any(|within| within.contains(&hit.range.start))
            }
            Common::None => false,
        };
        let hits = self.search.iter().flat_map(|search| search.find(text)).filter(is_removed);
        hits.map(|hit| (hit.range, self.known[hit.secret].replacement.clone())).collect()
    }

    /// Replaces what is written out in a secret value, and keeps the template around it.
    pub(super) fn redact_template(&mut self, label: &str, value: &str, origin: Origin) -> String {
        let parts = template::parts(value);
        // Secrets are often built from these, which every log shows.
        let is_public =
            regex!(r"^(cluster_name|inventory_\w+|ansible_(host|user|hostname)|ip|item|\w+_dir)$");
        if matches!(origin, Origin::Value | Origin::Prose) {
            let variables = parts.variables.into_iter().filter(|name| !is_public.is_match(name));
            self.sources.extend(variables.map(str::to_owned));
        }
        let mut edits = Vec::new();
        for lookup in parts.lookups {
            self.lookups.insert(lookup.to_owned());
            let start = lookup.as_ptr().addr() - value.as_ptr().addr();
            edits.push((start..start + lookup.len(), self.clean(lookup, Common::None)));
        }
        let is_path = regex!(r"^(?:~|\.\.?)?(?:/[\w.-]+)*/(?:[a-z_-]+/[\w.-]+|[\w-]+\.[a-z]+)$");
        let may_be_path = origin != Origin::Vault && !label.to_lowercase().contains("pass");
        for range in parts.literals {
            let literal = &value[range.clone()];
            if !(may_be_path && is_path.is_match(literal)) {
                edits.push((range, self.redact(label, literal, origin)));
            }
        }
        splice(value, edits)
    }

    /// Notes a secret, and returns its replacement.
    pub(super) fn redact(&mut self, label: &str, value: &str, origin: Origin) -> String {
        let secret = value.trim();
        let is_shell_expansion =
            origin == Origin::Prose && regex!(r"^\$([A-Z_]+$|\{\w+\}?$|\()").is_match(secret);
        if is_shell_expansion || is_placeholder(secret) || self.replacements.contains(secret) {
            return value.to_owned();
        }
        if let Some(scheme) = regex!(r"^(?:Basic|Bearer) +").find(secret) {
            return format!(
                "{}{}",
                scheme.as_str(),
                self.redact(label, &secret[scheme.end()..], origin)
            );
        }
        if self.search.is_none() {
            self.learn(label, secret, origin);
        }
        let replacement = self.known.get(secret).map_or(MARK, |secret| &secret.replacement);
        value.replacen(secret, if replacement.is_empty() { MARK } else { replacement }, 1)
    }

    fn learn(&mut self, label: &str, value: &str, origin: Origin) {
        let is_searched_for = match origin {
            Origin::Value => true,
            Origin::Unused => !search::is_common(value),
            Origin::Vault => {
                value.len() > 3 || super::naming::is_secret(label.trim_start_matches("vault_"))
            }
            Origin::Prose => {
                !search::is_common(value)
                    || label.contains(' ')
                    || label.to_lowercase().contains("pass")
            }
        };
        let is_new = !self.known.contains_key(value);
        let new =
            Secret { label: label.to_owned(), origin, is_searched_for, replacement: String::new() };
        let secret = self.known.entry(value.to_owned()).or_insert(new);
        secret.is_searched_for |= is_searched_for;
        if origin == Origin::Vault {
            secret.origin = origin;
        }
        if !is_new {
            return;
        }
        // Programs also print a secret decoded, one line of it, or the password without its user.
        let mut parts = Vec::from_iter(made_up::decoded(value));
        parts.extend(percent_encoding::percent_decode_str(value).decode_utf8().map(String::from));
        let login = regex!(r"^[\w.@%\\$+-]+:([^/\n].*)$").captures(value);
        parts.extend(login.map(|found| found[1].to_owned()).filter(|part| !part.starts_with(' ')));
        // A program may cut a secret at `#`, as an INI file does, or at `&`, as a URL does.
        parts.extend(
            value
                .split(['#', '&'])
                .next()
                .filter(|start| !search::is_common(start))
                .map(str::to_owned),
        );
        let is_data =
            |line: &&str| line.len() >= 8 && !regex!(r"^-----|:$|: | = |^\$ANSIBLE").is_match(line);
        parts.extend(value.lines().map(str::trim).filter(is_data).map(str::to_owned));
        if value.contains(['\n', '{']) || origin == Origin::Vault {
            parts.extend(
                patterns::find(value).into_iter().map(|(range, _)| value[range].to_owned()),
            );
        }
        for part in parts.iter().map(|part| part.trim()).filter(|part| *part != value) {
            if !is_placeholder(part) && !self.known.contains_key(part) {
                self.learn(
                    label,
                    part,
                    if origin == Origin::Vault { Origin::Value } else { origin },
                );
            }
        }
    }

    /// A vault's plain text, if one of the run's passwords opens it.
    pub(super) fn open(&mut self, ciphertext: &str) -> Option<String> {
        let passwords = &self.vault_passwords;
        let open = || passwords.iter().find_map(|password| vault::decrypt(ciphertext, password));
        self.opened.entry(ciphertext.trim().to_owned()).or_insert_with(open).clone()
    }
}
