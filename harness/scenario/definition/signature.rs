//! A known error's signature, made from a failure.

use super::Signature;
use crate::text;

impl Signature {
    /// Matches this failure, on any machine and any day.
    pub fn of_failure(task: Option<&str>, host: Option<&str>, message: &str) -> Self {
        Self {
            task: task.map(str::to_owned),
            host: host.map(str::to_owned),
            message: Some(stable_part(message)).filter(|part| !part.is_empty()),
            ..Self::default()
        }
    }
}

/// What Ansible says of any command or loop, before the cause.
const PREFACES: [&str; 2] = ["non-zero return code", "One or more items failed"];

/// The part of a failure's text that is the same on every machine and every day.
fn stable_part(message: &str) -> String {
    let message = text::printable(message);
    // Ansible's wording around an undefined variable changes between versions.
    let undefined = text::regex(r"has no attribute '[^']+'|'[^'\s]+' is undefined");
    let own = message.split("The error appears to be in").next().unwrap_or_default();
    if let Some(found) = undefined.find_iter(own).last() {
        return found.as_str().to_owned();
    }
    let changing = text::regex(concat!(
        r"\n|\S*/\S+|\S*\d+:\d\d\S*|\S*\d{4}\S*|\bline:? \d+|\bcolumn \d+|\b\d[\d.]*m?s\b|\d+(\.\d+){3}\S*",
        // The ending of a name that Kubernetes has generated.
        r"|-[bcdfghjklmnpqrstvwxz24-9]{5}\b\S*",
    ));
    // Ansible wraps a template's error once for each variable that led to it.
    let errors = errors_among(own.rsplit("original message: ").next().unwrap_or(own));
    let parts = changing
        .split(&errors)
        .map(text::fold)
        .filter(|part| !PREFACES.contains(&part.as_str()) || own.trim() == part);
    let longest = parts.min_by_key(|part| std::cmp::Reverse(part.len())).unwrap_or_default();
    longest.chars().take(160).collect::<String>().trim().to_owned()
}

/// A program's warnings are often longer than its error, and come in runs that pass too.
fn errors_among(message: &str) -> String {
    let is_aside = text::regex(
        r#"^\s*(?:[WI]\d{4} |\[?(?i:warn|deprecat)|To see the stack trace)|level"?[=:]"?(?:warn|info)"#,
    );
    let is_error = text::regex(r"(?i)(?:error|fatal)\b");
    // kubeadm puts the same lines around every check that fails.
    let is_check = text::regex(r"^\s*\[ERROR [^\]]+\]");
    let mut lines: Vec<_> = message.lines().collect();
    for (sign, is_wanted) in [(is_aside, false), (is_error, true), (is_check, true)] {
        let keeps = |line: &&str| sign.is_match(line) == is_wanted;
        if lines.iter().any(|line| keeps(line) && !line.trim().is_empty()) {
            lines.retain(keeps);
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        "The error was: 'dict object' has no attribute 'cp2'\n\nThe error appears to be in '/a/b.yml': line 3",
        "has no attribute 'cp2'"
    )]
    #[case("{{ x }}: 'x' is undefined. 'x' is undefined", "'x' is undefined")]
    #[case(
        "Could not find or access 'openssl.conf'\nSearched in:\n\t/home/me/files",
        "Could not find or access 'openssl.conf'"
    )]
    #[case("non-zero return code\n12:01:59 no such node in /etc/x", "no such node in")]
    #[case("One or more items failed\nsrc does not exist", "src does not exist")]
    #[case(
        "while templating '{{ a }}', original message: while '{{ b }}', original message: bad type",
        "bad type"
    )]
    #[case("W0101 10:00:00.1 7 a.go:6] an error that is only a warning\nerror: no", "error: no")]
    #[case("\t[WARNING Swap]: swap is on, and that is not good\nit broke", "it broke")]
    #[case("a long line that tells of the work so far\nError: it broke", "Error: it broke")]
    #[case(
        "[preflight] Some fatal errors occurred:\n\t[ERROR Mem]: too little\n[preflight] A check can be made non-fatal with a flag",
        "[ERROR Mem]: too little"
    )]
    #[case("timed out on the pod \"dns-x7k2q\" again", "timed out on the pod \"dns")]
    fn the_stable_part_has_no_path_line_or_time(#[case] message: &str, #[case] expected: &str) {
        assert_eq!(stable_part(message), expected);
    }
}
