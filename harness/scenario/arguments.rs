//! The words of an `ansible-playbook` command.

use regex::regex;

/// The file that a word names with `@`, as in `@vars.yml`, `-e@vars.yml` or `--limit=@hosts`.
pub(crate) fn at_file(word: &str) -> Option<&str> {
    Some(regex!(r"^(?:-[el]|--[a-z-]+=)?@(.+)$").captures(word)?.get(1)?.as_str())
}

/// The files that a command reads and that may lie beside the scenario.
pub(super) fn files(args: &[String]) -> impl Iterator<Item = &str> {
    let flag = regex!(r"^--vault-pass(?:word)?-file(?:=(.+))?$");
    args.iter().enumerate().filter_map(move |(index, word)| match flag.captures(word) {
        Some(found) => {
            found.get(1).map(|file| file.as_str()).or(args.get(index + 1).map(String::as_str))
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
