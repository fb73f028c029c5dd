//! Questions about how commits relate.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Repository, Revision};
use crate::error::{Error, Result};
use crate::scenario::Expected;
use crate::text;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Summary {
    pub commit: String,
    pub subject: String,
    pub pull_request: Option<u32>,
}

impl Repository {
    pub(crate) async fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        self.git.holds(&["merge-base", "--is-ancestor", older, newer]).await
    }

    /// The revision's own entry, or that of the nearest entry it descends from, or success.
    pub async fn expectation(
        &self,
        entries: &IndexMap<String, Expected>,
        revision: &Revision,
    ) -> Result<Expected> {
        if let Some(own) = entries.get(&revision.reference) {
            return Ok(own.clone());
        }
        let mut nearest = (u64::MAX, Expected::Success);
        for (reference, expected) in entries {
            let entry = match self.resolve(reference).await {
                Ok(entry) => entry.commit,
                // A clone of one branch lacks the others' tags, and descends from none of them.
                Err(Error::Usage(_)) => continue,
                Err(other) => return Err(other),
            };
            if self.is_ancestor(&entry, &revision.commit).await? {
                let range = format!("{entry}..{}", revision.commit);
                let distance = self
                    .git
                    .text(&["rev-list", "--count", &range])
                    .await?
                    .parse()
                    .unwrap_or(u64::MAX);
                if distance < nearest.0 {
                    nearest = (distance, expected.clone());
                }
            }
        }
        Ok(nearest.1)
    }

    pub(crate) async fn merge_bases(&self, one: &str, other: &str) -> Result<Vec<String>> {
        let bases =
            self.git.try_text(&["merge-base", "--all", one, other]).await?.unwrap_or_default();
        Ok(bases.lines().map(str::to_owned).collect())
    }

    /// The release tags that `newer` has and `older` lacks, oldest first.
    pub(crate) async fn releases_between(&self, older: &str, newer: &str) -> Result<Vec<String>> {
        let args = ["tag", "--sort=v:refname", "--no-merged", older, "--merged", newer, "-l", "v*"];
        Ok(self.git.text(&args).await?.split_whitespace().map(str::to_owned).collect())
    }

    /// The commits that `newer` has and `older` lacks, each with its parents, parents first.
    pub(crate) async fn between(
        &self,
        older: &str,
        newer: &str,
    ) -> Result<Vec<(String, Vec<String>)>> {
        let range = format!("{older}..{newer}");
        let lines =
            self.git.text(&["rev-list", "--parents", "--topo-order", "--reverse", &range]).await?;
        let parse = |line: &str| {
            let mut hashes = line.split(' ').map(str::to_owned);
            Some((hashes.next()?, hashes.collect()))
        };
        Ok(lines.lines().filter_map(parse).collect())
    }

    /// For each commit of `between`, the files that differ from its first parent, and the patch.
    pub(crate) async fn changes(
        &self,
        range: &[(String, Vec<String>)],
    ) -> Result<Vec<(BTreeSet<String>, String)>> {
        let pair = |(commit, parents): &(String, Vec<String>)| match parents.first() {
            Some(parent) => format!("{commit} {parent}\n"),
            None => format!("{commit}\n"),
        };
        let args =
            ["diff-tree", "--stdin", "--always", "-r", "--no-renames", "--raw", "--patch", "-U4"];
        let pairs: String = range.iter().map(pair).collect();
        let diffs = self.git.bytes(&args, pairs.as_bytes()).await?;
        let mut changes: Vec<(BTreeSet<String>, String)> = Vec::new();
        for line in String::from_utf8_lossy(&diffs).lines() {
            if range.get(changes.len()).is_some_and(|(next, _)| line == next) {
                changes.push(Default::default());
            } else if let Some((paths, patch)) = changes.last_mut() {
                match line.split_once('\t').filter(|_| line.starts_with(':')) {
                    Some((_, path)) => paths.extend([path.to_owned()]),
                    None => patch.extend([line, "\n"]),
                }
            }
        }
        Ok(changes)
    }

    pub async fn summary(&self, commit: &str) -> Result<Summary> {
        let subject =
            self.git.text(&["log", "-1", "--no-show-signature", "--format=%s", commit]).await?;
        let number = text::regex(r"\(#(\d+)\)$|^Merge pull request #(\d+)");
        let number_in = |subject: &str| {
            number
                .captures(subject)
                .and_then(|found| found.get(1).or(found.get(2))?.as_str().parse().ok())
        };
        let mut pull_request = number_in(&subject);
        if pull_request.is_none() {
            // A commit of a merged branch has its number in the merge.
            let range = format!("{commit}..HEAD");
            let merges = self
                .git
                .try_text(&[
                    "log",
                    "--ancestry-path",
                    "--merges",
                    "--reverse",
                    "--format=%P %s",
                    &range,
                ])
                .await?;
            for line in merges.unwrap_or_default().lines().take(10) {
                let mut words = line.splitn(3, ' ');
                if let (Some(first_parent), Some(subject)) = (words.next(), words.nth(1))
                    && !self.is_ancestor(commit, first_parent).await?
                {
                    pull_request = pull_request.or(number_in(subject));
                }
            }
        }
        Ok(Summary { commit: commit.to_owned(), subject, pull_request })
    }

    /// When a file last changed, up to a commit, in RFC 3339.
    pub(super) async fn last_change(&self, commit: &str, paths: &str) -> Result<String> {
        self.git
            .text(&["log", "-1", "--no-show-signature", "--format=%cI", commit, "--", paths])
            .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cache::Cache;
    use crate::progress::Progress;

    #[tokio::test]
    async fn each_commit_gets_its_own_changes() {
        let (folder, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let git = super::super::Git::new(folder.path().to_owned());
        let author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        let commit = async |name: &str, text: &str| {
            std::fs::write(folder.path().join(name), text).unwrap();
            git.text(&["add", "--all"]).await.unwrap();
            let words = ["commit", "--allow-empty", "--no-gpg-sign", "--message", name];
            git.text(&[&author[..], &words].concat()).await.unwrap();
            git.text(&["rev-parse", "HEAD"]).await.unwrap()
        };
        git.text(&["init"]).await.unwrap();
        let first = commit("a.yml", "one\n").await;
        commit("größe 2.yml", ":looks\tlike a path\n").await;
        commit("a.yml", "one\n").await;
        let last = commit("a.yml", "two\n").await;

        let (location, cache) = (folder.path().to_str().unwrap(), Cache::at(store.path()).unwrap());
        let repository = Repository::open(location, &cache, &Progress::silent()).await.unwrap();
        let range = repository.between(&first, &last).await.unwrap();
        let changes = repository.changes(&range).await.unwrap();
        let paths: Vec<Vec<_>> = changes.iter().map(|(paths, _)| paths.iter().collect()).collect();
        assert_eq!(paths, [vec!["größe 2.yml"], vec![], vec!["a.yml"]]);
        assert!(changes[2].1.ends_with("-one\n+two\n"), "{changes:?}");
    }
}
