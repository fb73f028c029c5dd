//! The words of an `ansible-playbook` command.

use std::sync::LazyLock;

use regex::{Regex, regex};

/// A word that names a file, which is the second group. The controller gets these patterns too.
pub(crate) const AT_FILE: &str = r"^((?:-[el]|--[a-z-]+=)?@)(.+)$";
/// Without a second group, the file is the next word.
pub(crate) const PASSWORD_FILE: &str = r"^(--vault-pass(?:word)?-file)(?:=(.+))?$";

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is a constant")
}

/// The file that a word names with `@`, as in `@vars.yml`, `-e@vars.yml` or `--limit=@hosts`.
pub(crate) fn at_file(word: &str) -> Option<&str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compiled(AT_FILE));
    Some(PATTERN.captures(word)?.get(2)?.as_str())
}

/// The files that a command reads and that may lie beside the scenario.
pub(crate) fn files(args: &[String]) -> impl Iterator<Item = &str> {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| compiled(PASSWORD_FILE));
    args.iter().enumerate().filter_map(move |(index, word)| match FLAG.captures(word) {
        Some(found) => {
            found.get(2).map(|file| file.as_str()).or(args.get(index + 1).map(String::as_str))
        }
        None => at_file(word),
    })
}

/// A word as a shell reads it. shlex would also put quotes around every `--flag=value`.
pub(crate) fn quote(word: &str) -> String {
    if regex!(r"^[\w.,:=/@+-]+$").is_match(word) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_name_a_file_is_found() {
        let command = "a.yml -e @1 -e@2 --limit=@3 --vault-pass-file 4 --vault-password-file=5 -u a@b -e x=@y";
        let args = shlex::split(command).unwrap();
        assert_eq!(files(&args).collect::<String>(), "12345");
    }
}
