//! Passwords, tokens, private keys, vault blocks and credentials in URLs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::regex;

const MARK: &str = "REDACTED";
/// kubeadm checks the form of these two, so their stand-ins have it.
const TOKEN: &str = "abcdef.0123456789abcdef";
const KEY: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
/// A shorter value would also match text that is no secret.
const FOLLOWED_FROM: usize = 6;
const NAME: &str = r"(?i:[\w.-]*(?:pass|passwd|password|passphrase|secret|token|credentials?|(?:private|secret|access|api|certificate|encryption|auth|client)[_-]?key(?:[_-](?:id|data))?))";

/// Each pattern's group `secret` is replaced.
static SHAPES: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let shapes = [
        (
            "a private key",
            r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[\s\S]*?-----END [A-Z ]*PRIVATE KEY-----|[\s\w+/=\\]*[\w+/=]))",
        ),
        ("a private key", r"(?P<secret>LS0tLS1CRUdJTiB(?:SU0Eg|QUklW|FQyBQ|PUEVO)[\w+/=]+)"),
        (
            "a vault block",
            r#"(?P<secret>(?:!vault \|-?\s*)?\$ANSIBLE_VAULT;[\w.;]+(?:(?:\s|\\n)+(?:[3-6][0-9a-f])+\b)+)"#,
        ),
        ("credentials in a URL", r#"\w://(?P<secret>[^\s/@:'"{}]+(?::[^\s/'"{}]*)?)@"#),
        ("a bootstrap token", r"\b(?P<secret>[a-z0-9]{6}\.[a-z0-9]{16})\b"),
        ("a token", r"\b(?:Bearer|Basic) (?P<secret>[\w.+/=-]{16,})"),
        (
            "a token",
            r"\b(?P<secret>eyJ[\w-]{8,}\.[\w-]+\.[\w-]+|gh[pousr]_\w{30,}|github_pat_\w+|glpat-[\w-]{20,}|AKIA[0-9A-Z]{16})",
        ),
        (
            "a flag's secret",
            r#"--(?:password|token|certificate-key) +(?P<secret>[^\s'"\\-][^\s'"\\]*)"#,
        ),
    ];
    shapes.into_iter().map(|(kind, pattern)| (kind, regex(pattern))).collect()
});
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#"\\"(?P<escaped>[^\n]*?)\\"|"(?P<double>(?:[^"\\\n]|\\.)*)"|'(?P<single>(?:[^'\n]|'')*)'"#;
    regex(&format!(
        r#"\b(?P<name>{NAME})\\?["']?(?::|[ \t]*=)[ \t]*(?:{quoted}|(?P<bare>[^\s'"\\]+))"#
    ))
});
static YAML_LINE: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(
        r#"^(?P<indent>\s*)(?:- )?(?P<name>{NAME}): +(?P<value>[^\s"'#].*?)(?: +#.*)?\s*$"#
    ))
});

#[derive(Default)]
pub(crate) struct Secrets {
    /// What has been replaced, without the values.
    pub replaced: BTreeSet<String>,
    known: BTreeMap<String, &'static str>,
}

/// A switch, a reference or a path says where a secret is, and is none.
fn is_secret(value: &str) -> bool {
    let word = value.trim_end_matches([',', '}']).to_lowercase();
    let harmless = [
        "", "true", "false", "yes", "no", "null", "~", "none", "[]", "|", ">", "|-", ">-", "!vault",
    ];
    !harmless.contains(&word.as_str())
        && !value.starts_with(['/', '{', '['])
        && !value.contains("{{")
        && ![MARK, TOKEN, KEY].iter().any(|mark| value.starts_with(mark))
}

impl Secrets {
    /// Knows the secrets in a scenario and its files.
    pub fn of(scenario: &crate::scenario::Scenario) -> Self {
        let mut secrets = Self::default();
        secrets.learn(&scenario.text);
        scenario
            .files
            .values()
            .for_each(|content| secrets.learn(&String::from_utf8_lossy(content)));
        secrets
    }

    /// Remembers the secrets of a text, so that they are also found where no name marks them.
    pub fn learn(&mut self, text: &str) {
        self.replace_marked(text);
    }

    pub fn replace(&mut self, text: &str) -> String {
        let mut text = self.replace_marked(text);
        let mut known: Vec<_> = self.known.iter().collect();
        known.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        for (secret, mark) in known {
            // A password such as `ansible` must not change the names that have it as a part.
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let mut rest = text.as_str();
            let mut out = String::new();
            while let Some((before, after)) = rest.split_once(secret.as_str()) {
                out += before;
                out += if out.ends_with(is_word) || after.starts_with(is_word) {
                    secret
                } else {
                    mark
                };
                rest = after;
            }
            text = out + rest;
        }
        text
    }

    fn hide(&mut self, what: &str, secret: &str) -> &'static str {
        let mark = match secret.len() {
            23 if secret.as_bytes()[6] == b'.' => TOKEN,
            64 if secret.chars().all(|c| c.is_ascii_hexdigit()) => KEY,
            _ => MARK,
        };
        self.replaced.insert(what.to_owned());
        // A plain word may be a user's or a host's name too.
        for part in [secret, secret.rsplit(':').next().unwrap_or_default()] {
            if part.len() >= FOLLOWED_FROM
                && !part.chars().all(|c| c.is_ascii_lowercase())
                && self.known.len() < 1000
            {
                self.known.insert(part.to_owned(), mark);
            }
        }
        mark
    }

    fn within(&mut self, found: &Captures, what: &str, groups: &[&str]) -> String {
        let (whole, secret) = (
            found.get_match(),
            groups.iter().find_map(|group| found.name(group)).expect("one group takes part"),
        );
        let text = whole.as_str();
        let value = if secret.as_str().contains(char::is_whitespace) {
            secret.as_str()
        } else {
            secret.as_str().trim_end_matches([',', '}'])
        };
        if !is_secret(value) {
            return text.to_owned();
        }
        let start = secret.start() - whole.start();
        format!("{}{}{}", &text[..start], self.hide(what, value), &text[start + value.len()..])
    }

    fn replace_marked(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for (kind, shape) in SHAPES.iter() {
            text = shape
                .replace_all(&text, |found: &Captures| self.within(found, kind, &["secret"]))
                .into_owned();
        }
        // YAML's plain values run to the end of the line, and its blocks over several.
        let mut block: Option<(usize, String, bool)> = None;
        let mut out = String::new();
        for line in text.split_inclusive('\n') {
            let indent = line.len() - line.trim_start().len();
            if let Some((_, name, written)) =
                block.as_mut().filter(|(depth, ..)| indent > *depth && is_secret(line.trim()))
            {
                let mark = self.hide(name, line.trim());
                if !std::mem::replace(written, true) {
                    out += &format!("{}{mark}\n", &line[..indent]);
                }
                continue;
            }
            block = None;
            let Some(found) = YAML_LINE.captures(line) else {
                out += &SETTING.replace_all(line, |found: &Captures| {
                    self.within(found, &found["name"], &["escaped", "double", "single", "bare"])
                });
                continue;
            };
            if found["value"].starts_with(['|', '>']) {
                block = Some((found["indent"].len(), found["name"].to_owned(), false));
            }
            out += &self.within(&found, &found["name"], &["value"]);
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("a ansible_password=hunter2 ip=1", "a ansible_password=REDACTED ip=1")]
    #[case("a ansible_become_pass='two words'", "a ansible_become_pass='REDACTED'")]
    #[case("  vsphere_password: two words # why\n", "  vsphere_password: REDACTED # why\n")]
    #[case(r#"{"api_key": "a\"b", "x": 1}"#, r#"{"api_key": "REDACTED", "x": 1}"#)]
    #[case("{ansible_password: hunter2, ip: 1}", "{ansible_password: REDACTED, ip: 1}")]
    #[case("secret: |\n  one\n  two\nnext: 1", "secret: |\n  REDACTED\nnext: 1")]
    #[case("http://me:p@ss@proxy:3128/a@b", "http://REDACTED@proxy:3128/a@b")]
    #[case("x: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3132\n  33\nbe: 1", "x: REDACTED\nbe: 1")]
    #[case(
        "k: |\n  -----BEGIN RSA PRIVATE KEY-----\n  MII\n  -----END RSA PRIVATE KEY-----\n",
        "k: |\n  REDACTED\n"
    )]
    #[case("join --token 9a08jv.c0izixklcxtmnze7", "join --token abcdef.0123456789abcdef")]
    #[case(
        "password=S3cret! and later S3cret! again",
        "password=REDACTED and later REDACTED again"
    )]
    #[case(
        "kube_token_auth: true\nuse_token: false\nkubeadm_token: '{{ x }}'",
        "kube_token_auth: true\nuse_token: false\nkubeadm_token: '{{ x }}'"
    )]
    #[case(
        "ansible_user=ansible ansible_password=ansible",
        "ansible_user=ansible ansible_password=REDACTED"
    )]
    fn a_secret_goes_and_its_variable_stays(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(Secrets::default().replace(text), expected);
        assert_eq!(Secrets::default().replace(expected), expected);
    }
}
