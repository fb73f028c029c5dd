//! Writing a scenario: its files, and its pieces with any text in them kept as text.

use std::io::Write;
use std::path::Path;

use super::{Files, inventory};
use crate::error::{Context, Error, Result};
use crate::text;

/// Writes files below a folder. If one would land outside it or is there already, writes none.
pub(crate) fn files(folder: &Path, files: &Files) -> Result<()> {
    for name in files.keys() {
        let through_link = Path::new(name)
            .ancestors()
            .skip(1)
            .any(|parent| parent != Path::new("") && folder.join(parent).is_symlink());
        if !inventory::stays_below(Path::new(name)) || through_link {
            return Err(Error::Usage(format!("{name} would be written outside its folder")));
        }
        if folder.join(name).symlink_metadata().is_ok() {
            return Err(Error::Usage(format!(
                "{} is there already, and respray overwrites nothing",
                folder.join(name).display()
            )));
        }
    }
    for (name, content) in files {
        let path = folder.join(name);
        let write = || {
            path.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::File::create_new(&path)?.write_all(content)
        };
        write().usage(format_args!("write {}", path.display()))?;
    }
    Ok(())
}

/// A YAML scalar that reads back as this text under both YAML 1.1 and 1.2.
pub(crate) fn scalar(value: &str) -> String {
    let plain = text::regex(r"^[A-Za-z][\w./-]*( [\w./=,@-]+)*$").is_match(value)
        && !text::regex("^(?i)(y|n|yes|no|on|off|true|false|null)$").is_match(value);
    if plain { value.to_owned() } else { serde_json::Value::from(value).to_string() }
}

/// The part of a failure's text that is the same on every machine and every day.
pub(crate) fn stable_part(message: &str) -> String {
    let message = text::printable(message);
    // Ansible's wording around an undefined variable changes between versions.
    let undefined = text::regex(r"has no attribute '[^']+'|'[^'\s]+' is undefined");
    let own = message.split("The error appears to be in").next().unwrap_or_default();
    if let Some(found) = undefined.find_iter(own).last() {
        return found.as_str().to_owned();
    }
    let changing = text::regex(
        r#"\n|\S*/\S+|\S*\d+:\d\d\S*|\S*\d{4}\S*|\bline:? \d+|\bcolumn \d+|\b\d[\d.]*m?s\b|\d+(\.\d+){3}\S*"#,
    );
    let parts = changing
        .split(own)
        .map(text::fold)
        .filter(|part| part != "non-zero return code" || own.trim() == part);
    let longest = parts.min_by_key(|part| std::cmp::Reverse(part.len())).unwrap_or_default();
    longest.chars().take(160).collect::<String>().trim().to_owned()
}

pub(crate) fn errors_block(
    name: &str,
    task: Option<&str>,
    host: Option<&str>,
    message: &str,
) -> String {
    let message = Some(stable_part(message)).filter(|part| !part.is_empty());
    let fields = [("task", task), ("host", host), ("message", message.as_deref())];
    let lines = fields
        .iter()
        .filter_map(|(key, value)| Some(format!("    {key}: {}\n", scalar((*value)?))));
    format!("errors:\n  {name}:\n{}", lines.collect::<String>())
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
    fn the_stable_part_has_no_path_line_or_time(#[case] message: &str, #[case] expected: &str) {
        assert_eq!(stable_part(message), expected);
    }

    proptest::proptest! {
        #[test]
        fn any_text_reads_back(value in "[ -~\n\té]*|yes|1e3|null") {
            let read: serde_yaml::Value = serde_yaml::from_str(&scalar(&value)).unwrap();
            assert_eq!(read.as_str(), Some(value.as_str()));
        }
    }
}
