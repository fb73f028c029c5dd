//! Spells out a range of hosts, such as `w[01:10:2]` or `db-[a:c]`.

use regex::regex;

use crate::error::{Error, Result};

/// This is far more than a lab takes, and it keeps a mistyped range from filling the memory.
const MAX_HOSTS: usize = 10_000;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Counts the hosts that the ranges of one inventory have given so far.
#[derive(Default)]
pub(super) struct Ranges(usize);

impl Ranges {
    /// A name with no range in it stands for itself.
    pub fn expand(&mut self, name: &str) -> Result<Vec<String>> {
        let range = regex!(r"\[(?:([0-9]*):([0-9]+)|([a-zA-Z]):([a-zA-Z]))(?::([1-9][0-9]*))?\]");
        let (mut names, mut done) = (vec![String::new()], 0);
        for found in range.captures_iter(name) {
            let text = |group| found.get(group).map_or("", |part| part.as_str());
            let number = |group, default| text(group).parse().unwrap_or(default);
            let step = number(5, 1);
            let items: Vec<String> = if text(3).is_empty() {
                let width = if text(1).starts_with('0') { text(1).len() } else { 0 };
                let numbers = (number(1, 0)..=number(2, usize::MAX)).step_by(step);
                numbers
                    .take(MAX_HOSTS + 1)
                    .map(|number| format!("{number:0>width$}", width = width.min(64)))
                    .collect()
            } else {
                let [first, last] = [3, 4].map(|end| LETTERS.find(text(end)).unwrap_or_default());
                (first..=last).step_by(step).map(|index| LETTERS[index..=index].into()).collect()
            };
            self.0 += names.len() * items.len();
            if self.0 > MAX_HOSTS {
                return Err(Error::Usage(format!("its ranges have more than {MAX_HOSTS} hosts")));
            }
            let between = &name[done..found.get_match().start()];
            let longer = |start: &String| {
                items.iter().map(|item| format!("{start}{between}{item}")).collect::<Vec<_>>()
            };
            names = names.iter().flat_map(longer).collect();
            done = found.get_match().end();
        }
        Ok(names.into_iter().map(|start| start + &name[done..]).collect())
    }
}
