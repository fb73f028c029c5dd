//! Secrets in text that has no structure to parse: a log, a script, a message.

use std::ops::Range;
use std::sync::LazyLock;

use leakguard::{Kind, Redactor};
use regex::{Captures, Regex, regex};

use super::{naming, template};
use crate::text::regex;

/// Where a secret stands, and what to call it in the list of what was replaced.
pub(super) type Found<'a> = (Range<usize>, &'a str);

/// A value in any quotes, or a bare word. Its text is the last group that takes part.
const VALUE: &str = r#"(?:\\"(.*?)\\"|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\n]|'')*)'|((?:\{\{[^{\n]*?\}\}|\\[^nrt"\n]|[^\s'"\\`])+))"#;

/// The tokens of well-known services.
static SERVICES: LazyLock<Redactor> = LazyLock::new(|| {
    Redactor::only(&[
        Kind::AwsAccessKey,
        Kind::AzureConnectionString,
        Kind::DiscordToken,
        Kind::GitHubToken,
        Kind::GoogleApiKey,
        Kind::Jwt,
        Kind::OpenAiKey,
        Kind::SlackToken,
        Kind::StripeKey,
        Kind::TelegramToken,
    ])
});

/// The secrets that leakguard does not know. The secret is the last group that takes part.
static SHAPES: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let command = "a password in a command";
    let shapes = [
        // A key that was cut off counts too.
        (
            "a private key",
            r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\S]*?-----END [A-Z ]*-----|[\s\w+/=\\]*[\w+/=]))",
        ),
        ("a private key", r"(LS0tLS1CRUdJTiB(?:SU0Eg|QUklW|FQyBQ|PUEVO|FTkNS|EU0Eg)[\w+/=]+)"),
        (
            "a vault block",
            r"((?:!vault \|-?\s*)?\$ANSIBLE_VAULT;[\w.;-]+(?:(?:\s|\\n)+(?:[3-6][0-9a-f]|0a)+\b)+)",
        ),
        ("a password's hash", r"(\$(?:[156y]|2[abxy]|apr1|argon2\w+)\$[\w./$=,+]{16,})"),
        ("a bootstrap token", r"(?-u:\b)([a-z0-9]{6}\.[a-z0-9]{16})(?-u:\b)"),
        ("a token", r"(?:Bearer|Basic) +([\w.~+/=-]{16,})"),
        ("a token", r#"(?i:authorization)[\\"':= \[]+[A-Za-z]+ +([\w.~+/=-]+)"#),
        ("a token", r"(?-u:\b)((?:glpat-|gldt-|hvs\.|dckr_pat_|AGE-SECRET-KEY-)[\w-]{20,})"),
        ("a token", r"hooks\.slack\.com/services/([\w/]+)"),
        ("a token", r#"[?&](?i:sig|signature|x-amz-signature|key)=([^\s&'"\\]+)"#),
        ("an IPsec key", r"rfc4106\(gcm\(aes\)\) +((?:0x)?[0-9a-fA-F]{16,})"),
        ("a BGP password", r#"(?:\d+(?:\.\d+){3}|\]):\d+:([^\s,'"]+?):(?:true|false)"#),
        (
            "credentials in a URL",
            r#"(?:^|[\s='"])[\w.-]+:([^\s/'"]+)@[\w-]+(?:(?:\.[\w-]+)+|:\d+(?:$|[\s/'"]))"#,
        ),
        (command, r"(?:-stdin|sudo +-S)OPTIONS *<<< *VALUE"),
        (command, r#"--from-literal[ =](?:'[\w.-]+=([^'\n]+)'|"[\w.-]+=([^"\n]+)"|[\w.-]+=VALUE)"#),
        (command, r"sshpass +-p *VALUE"),
        (command, r"(?m)(?:login|mongo|mongosh|subscription-manager)OPTIONS -p[ =]*VALUE"),
        (command, r"(?:mysql\w*|mariadb)OPTIONS -pVALUE"),
        (command, r"(?:redis-cliOPTIONS -a|ldap\w+OPTIONS -w|ipmitoolOPTIONS -P) +VALUE"),
        (command, r"htpasswd +-\w*n\w* +\S+ +VALUE"),
        (command, r"htpasswd +-[a-mo-zA-Z]*b[a-mo-zA-Z]* +\S+ +\S+ +VALUE"),
        (
            command,
            r#"(?:\s-[uU] *|--(?:proxy-)?user[ =]+|--auth[ =]+|-creds[ =]+)(?:'[^\s:']+:([^'\n]+)'|"[^\s:"]+:([^"\n]+)"|[^\s:'"]*[A-Za-z][^\s:'"]*:VALUE)"#,
        ),
        (
            command,
            r#"echo +(?:-n +)?(?:'[^\s:']+:([^'\n]+)'|"[^\s:"]+:([^"\n]+)"|[^\s:]+:([^\s|]+)) *\| *(?:sudo +)?chpasswd"#,
        ),
        (
            command,
            r"(?:echo(?: +-n)?|printf(?: +\S*%s\S*)?) +VALUE *\|[^\n|;&]*(?:-stdin|sudo +-S)",
        ),
    ];
    // In a command, a bare word also ends where the next command starts.
    let word = VALUE.replace('`', "`;&|)");
    shapes
        .map(|(what, pattern)| {
            (
                what,
                regex(
                    &pattern
                        .replace("VALUE", &word)
                        .replace("OPTIONS", r"(?: (?:\\\n|[^\n|;&])*?)?"),
                ),
            )
        })
        .into()
});

fn last_group<'a>(found: &Captures<'a>) -> regex::Match<'a> {
    found.iter().flatten().last().expect("the whole match is a group")
}

pub(super) fn find(text: &str) -> Vec<Found<'_>> {
    let mut all: Vec<Found> =
        SERVICES.find(text).iter().map(|found| (found.start..found.end, "a token")).collect();
    for (what, shape) in SHAPES.iter() {
        all.extend(shape.captures_iter(text).map(|found| (last_group(&found).range(), *what)));
    }
    // A kubeconfig names its context `USER@CLUSTER`, and Kubernetes's own users have a colon.
    let is_kubernetes_user =
        regex!(r"^(?:kube-(?:controller-manager|scheduler|proxy)|node:[\w.-]+)$");
    all.retain(|(at, _)| {
        !(text[..at.start].ends_with("system:") && is_kubernetes_user.is_match(&text[at.clone()]))
    });
    all.extend(urls(text).map(|range| (range, "credentials in a URL")));
    let is_hashed = |at: &Range<usize>| text[at.clone()].contains("password_hash");
    all.extend(template::expressions(text).filter(is_hashed).map(|at| (at, "a hashed password")));
    all.extend(settings(text));
    all
}

/// What follows a secret's name: `name=…`, `"name": …`, `--name …` or `name | default(…)`.
fn settings(text: &str) -> Vec<Found<'_>> {
    static FIRST_VALUE: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"^\[?{VALUE}")));
    let name = regex!(
        r#"(?x)(--[A-Za-z][\w-]*)\x20+
        |([A-Za-z_][\w-]*)(?:[\\'"\])]*\s*\|\s*(?:default|d)\(\s*|\\?['"]?(?::(?:\x20+(?:!!\w+|!unsafe|!vault|&\w+)\x20)*|[\x20\t]*=)[\x20\t]*)"#
    );
    let mut all = Vec::new();
    for found in name.captures_iter(text) {
        let (whole, name) = (found.get_match(), last_group(&found).as_str());
        if !naming::is_secret(name) || regex!("^--(private-key|.*-auth)$").is_match(name) {
            continue;
        }
        let rest = &text[whole.end()..];
        let Some(value) = FIRST_VALUE.captures(rest) else { continue };
        let (bare, mut range) = (value.get(4).is_some(), last_group(&value).range());
        if bare {
            let line = rest.lines().next().unwrap_or_default();
            let before = text[..whole.start()].trim_end_matches([' ', '-', '#']);
            let is_pair = whole.as_str().ends_with(' ') && whole.as_str().contains(':');
            let word = &rest[range.clone()];
            let is_password = name.to_lowercase().contains("pass") && name != "passwd";
            let is_sentence = regex!(r"^[A-Za-z][a-z]*( [A-Za-z'\x22\\]|$)").is_match(line);
            let starts_line = before.is_empty() || before.ends_with('\n');
            let is_indented = before.len() < whole.start();
            if is_pair && starts_line && (is_password || is_indented || !is_sentence) {
                // YAML's plain values run to the end of the line, and its blocks over several.
                range = match regex!(r"^[|>][-+\d]*$").is_match(line.trim_end()) {
                    true => block(rest, line.len()),
                    false => 0..line.split(" #").next().unwrap_or_default().trim_end().len(),
                };
            } else if whole.as_str().contains('(')
                || name.starts_with("--") && word.starts_with('-')
                || is_pair && is_sentence && !(is_password && line == word)
            {
                // These are a variable, the next flag and a sentence: `no token: connection refused`.
                continue;
            } else if !word.ends_with("}}") {
                range.end = range.start + word.trim_end_matches([',', '}', ']', ';']).len();
            }
        }
        all.push((whole.end() + range.start..whole.end() + range.end, name));
    }
    all
}

/// The lines after `from` that are indented as far as the first of them.
fn block(text: &str, from: usize) -> Range<usize> {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let lines = || text[from..].split_inclusive('\n').skip(1);
    let depth = lines().next().map_or(0, indent).max(1);
    let length: usize = lines().take_while(|line| indent(line) >= depth).map(str::len).sum();
    if length == 0 {
        0..0
    } else {
        from + 1 + depth..text[..from + 1 + length].trim_end().len().max(from + 1 + depth)
    }
}

/// The user and password of each URL. People do not escape `@`, `/` or `#` in a password.
fn urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_one_url =
        regex!(r"^\w+://[^\s/@]+:[^\n@]*@\S+$").is_match(text) && text.matches("://").count() == 1;
    text.match_indices("://").filter_map(move |(at, _)| {
        let rest = &text[at + 3..];
        let rest = &rest[..rest.find("://").unwrap_or(rest.len())];
        let word = regex!(r"^(?:\{\{[^{\n]*?\}\}|\S)*").find(rest)?.as_str();
        let word =
            if is_one_url { rest } else { regex!(r#"["'][,:]["'\\]"#).split(word).next()? };
        // An image's digest and a path may have an `@` too.
        let word = word.split("@sha256:").next()?;
        let is_path = regex!(
            r"^(?:(?:\{\{[^{\n]*?\}\}|[^:@/])*/|(?:[\w-]+(?:\.[\w-]+)+|\[.*\]|localhost):\d+/)"
        );
        if is_path.is_match(word) {
            return None;
        }
        let ends = || word.match_indices('@').map(|(end, _)| end).rev();
        let is_host = |end: &usize| regex!(r"^@(?:[\w-]+[.:][\w-]|\{\{)").is_match(&word[*end..]);
        let end = ends().find(is_host).or_else(|| ends().next())?;
        (!["git", "root"].contains(&&word[..end])).then_some(at + 3..at + 3 + end)
    })
}

/// Whether a value looks as if it came from a random generator, whatever its name.
pub(super) fn looks_random(value: &str) -> bool {
    let class = |c: &u8| (c.is_ascii_lowercase(), c.is_ascii_uppercase(), c.is_ascii_digit());
    let bytes = value.as_bytes();
    let changes = bytes.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    regex!(r"^[!-z|~]{16,200}$").is_match(value)
        && !regex!(r"^[/~-]|://|=.*,").is_match(value)
        && [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit]
            .iter()
            .all(|is| bytes.iter().filter(|byte| is(byte)).count() >= 2)
        && changes * 2 >= bytes.len()
}
