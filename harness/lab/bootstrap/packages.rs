//! Chooses the packages of a base system from Debian's package list.

use std::collections::{BTreeMap, BTreeSet};

/// These join the essential packages. Each settles a choice that dependencies leave open.
const WANTED: [&str; 3] = ["apt", "mawk", "usr-is-merged"];

/// One package's fields.
type Stanza<'a> = BTreeMap<&'a str, &'a str>;

fn stanza(text: &str) -> Stanza<'_> {
    text.lines().filter_map(|line| line.split_once(": ")).collect()
}

/// The essential packages and all that they depend on.
pub(super) fn closure(index: &str) -> Vec<Stanza<'_>> {
    let by_name: BTreeMap<_, _> = index
        .split("\n\n")
        .filter_map(|text| Some((text.lines().next()?.strip_prefix("Package: ")?, text)))
        .collect();
    let essential =
        by_name.iter().filter(|(_, text)| text.contains("\nEssential: yes")).map(|(name, _)| *name);
    let mut chosen: BTreeSet<_> =
        essential.chain(WANTED).filter(|name| by_name.contains_key(name)).collect();
    let mut pending: Vec<_> = chosen.iter().copied().collect();
    while let Some(name) = pending.pop() {
        let package = stanza(by_name[name]);
        for dependency in ["Pre-Depends", "Depends"]
            .iter()
            .filter_map(|field| package.get(field))
            .flat_map(|list| list.split(','))
        {
            let choices: Vec<_> = dependency
                .split('|')
                .filter_map(|choice| choice.trim().split([' ', ':']).next())
                .collect();
            if !choices.iter().any(|choice| chosen.contains(choice))
                && let Some(choice) =
                    choices.into_iter().find(|choice| by_name.contains_key(choice))
            {
                chosen.insert(choice);
                pending.push(choice);
            }
        }
    }
    chosen.into_iter().map(|name| stanza(by_name[name])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closure_follows_dependencies_and_settles_choices() {
        let index = "Package: a\nEssential: yes\nPre-Depends: b:any (>= 1), gawk | mawk\n\n\
                     Package: b\nDepends: virtual | c\n\nPackage: c\n\nPackage: gawk\n\nPackage: mawk\n";
        let names: Vec<_> = closure(index).iter().map(|package| package["Package"]).collect();
        assert_eq!(names, ["a", "b", "c", "mawk"]);
    }
}
